"""Unknown rooms to explore, after Theory of Space."""
