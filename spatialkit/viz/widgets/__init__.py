"""The notebook widgets and the report."""
