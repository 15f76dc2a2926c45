"""Figures, with their signs, multipliers, units and dates."""
