"""Explore unknown rooms, after Theory of Space. Start reading at `suite` and `play`."""
