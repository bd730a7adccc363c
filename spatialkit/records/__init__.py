"""The record's format, and a run's folder."""
