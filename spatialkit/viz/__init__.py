"""Plots, widgets and the report."""
