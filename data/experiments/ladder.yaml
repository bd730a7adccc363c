# Every level of every suite, in one folder and under one cap. Forecast it, then play it:
#   spatialkit run data/experiments/ladder.yaml --agent openai/MODEL --dry-run
#   spatialkit run data/experiments/ladder.yaml --agent openai/MODEL --max-cost 100
#   spatialkit figures --run runs/ladder --out paper
agents: [blind, oracle]
vary:
  level: [0, 1, 2, 3, 4, 5]
suites:
  - {suite: rooms, seeds: 0-24, probes: [global], probe_every: 10}
  - {suite: board, seeds: 0-54}
  - {suite: tabletop, seeds: 0-2} # of each of the twelve tasks
  - {suite: atoms, seeds: 0-4} # of each of the ten tasks
out: runs/ladder
