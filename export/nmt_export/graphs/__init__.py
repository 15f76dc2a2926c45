"""Writes ONNX graphs from a description."""
