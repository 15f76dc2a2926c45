"""Fakes, mock servers and toy models that several tests share."""
