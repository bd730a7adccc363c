"""Pure functions from beliefs and answers to numbers."""
