"""The paper figures: each is a tidy table of estimates, and a drawing of that table."""
