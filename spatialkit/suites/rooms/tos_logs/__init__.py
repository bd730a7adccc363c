"""Importing the logs that the Theory of Space authors' code writes."""
