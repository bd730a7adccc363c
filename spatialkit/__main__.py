from spatialkit.cli import main

main()
