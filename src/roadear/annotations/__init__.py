"""Event tables, read and written."""
