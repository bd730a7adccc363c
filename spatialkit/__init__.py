"""Test whether language and vision models understand space."""
