"""Puts inline tags on the right words of a translation."""
