"""Judges a translation against its source."""
