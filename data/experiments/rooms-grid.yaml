# The 108 scenarios of the `grid` preset, from 4 to 16 rooms. These episodes are long, so probes are few.
suite: rooms
agents: [scout]
seeds: 0-107
preset: grid
probes: [global]
probe_every: 10
out: runs/rooms-grid
