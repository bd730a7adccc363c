# Every task, on ten seeds.
suite: tabletop
agents: [blind, oracle]
seeds: 0-9
out: runs/tabletop
