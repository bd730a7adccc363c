"""Drawing rooms in ThreeDWorld, whose Unity build runs as a process of its own."""
