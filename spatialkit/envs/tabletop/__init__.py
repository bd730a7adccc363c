"""Physics tasks on a table, solved from camera images alone. Lengths are in metres, except in text."""

BUDGET = 100
