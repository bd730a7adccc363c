"""What is asked on the side: maps, fog and questions."""
