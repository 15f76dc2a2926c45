"""The data and the weights that a run begins with."""
