"""Brings text into the form that a model was trained on."""
