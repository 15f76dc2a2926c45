"""Elements with offsets, and the zip files that hold them."""
