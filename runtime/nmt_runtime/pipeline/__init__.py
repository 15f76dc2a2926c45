"""What happens to prose on its way to and from a model."""
