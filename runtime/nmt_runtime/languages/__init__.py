"""What is true of each language, as data: tags, scripts and detection."""
