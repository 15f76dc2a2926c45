"""Running text and its inline markup, as every format hands it over and takes it back."""
