"""PyTorch networks, whose weights have the names and shapes that the exporter expects."""
