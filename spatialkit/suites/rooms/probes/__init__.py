"""The probes that are asked beside the task: maps, and the fog."""
