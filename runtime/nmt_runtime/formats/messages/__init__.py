"""Programs' messages, in PO and JSON files."""
