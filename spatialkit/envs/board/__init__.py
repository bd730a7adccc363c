"""A board that moves and turns, carrying particles that move and turn on it."""
