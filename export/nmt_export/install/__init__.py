"""Downloads models, checks them and puts them into the store."""
