"""Episodes drawn with matplotlib."""
