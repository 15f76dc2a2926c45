"""File formats: each finds the prose in a file and puts translations in its place."""
