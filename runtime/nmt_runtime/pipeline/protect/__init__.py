"""Hides what is not prose behind placeholders."""
