"""Drawing rooms in ThreeDWorld, whose Unity build runs as a process of its own.

Install the extra `tdw`, and unpack the build of the same version under `~/tdw_build`, or name its executable
in `SPATIALKIT_TDW_BUILD`. `SPATIALKIT_TDW_TIMEOUT` sets the seconds to wait for it. The build needs a
display, and downloads its assets. Each worker process starts a build, so `concurrency=1` keeps it to one.

`spatialkit doctor --tdw DIR` checks where the calibration posts fall, and writes sheets of every kind of
object. Look at them: an object that is shown twice should face you, and then face left. Fourteen kinds are
models from ThreeDWorld's free library, and the others are our own shapes.
"""
