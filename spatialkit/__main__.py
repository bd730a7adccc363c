"""`python -m spatialkit`."""

from spatialkit.cli import main

main()
