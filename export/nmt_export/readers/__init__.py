"""Reads each kind of checkpoint into one description."""
