"""A run, and the tables that are derived from its records."""
