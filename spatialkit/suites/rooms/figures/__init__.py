"""The paper figures of the rooms suite."""
