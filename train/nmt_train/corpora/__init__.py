"""Parallel text: reading, cleaning, splitting and describing it."""
