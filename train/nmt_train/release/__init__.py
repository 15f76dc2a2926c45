"""From trained weights to a checked and described model folder."""
