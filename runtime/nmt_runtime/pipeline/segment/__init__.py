"""Cuts a passage into segments, and joins their translations."""
