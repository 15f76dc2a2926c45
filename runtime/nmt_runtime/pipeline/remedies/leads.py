"""Shown as a line of dialogue or a list, a sentence looks less like the noisy text that taught inventing."""

from nmt_runtime.languages import Pattern

LEADS = ("- ", "X0: ")
LEAD = Pattern(r"^\s*(?:[-–—]|X0\s?:)\s*")  # a minus sign that goes with it fails the check of numbers
