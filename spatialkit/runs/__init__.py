"""Experiments, their records and their tables."""
