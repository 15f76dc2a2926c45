"""Repairs for the quirks of particular models."""
