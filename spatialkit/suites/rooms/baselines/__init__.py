"""The scripted agents of the rooms suite."""
