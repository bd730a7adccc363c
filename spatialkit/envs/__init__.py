"""Worlds: no models and no plots."""
