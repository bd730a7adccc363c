"""Track a moving board and its particles, after SnorkelSpatial. Start reading at `suite`."""
