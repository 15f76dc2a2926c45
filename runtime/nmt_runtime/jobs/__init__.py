"""Translation jobs: which files go where, read in windows, journalled and reported."""
