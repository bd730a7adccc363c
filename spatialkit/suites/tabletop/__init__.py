"""Physics tasks solved from camera images, after SRE-0.1. Lengths are in metres, except in text."""
