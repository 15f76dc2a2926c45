"""Exact matches that outrank the model."""
