# Active against passive exploration in the text world, on 100 scenes of the `paper` preset.
# To run a model: spatialkit run data/experiments/rooms-paper.yaml --agent openai/MODEL --dry-run
suite: rooms
agents: [random, scout, strategist]
seeds: 0-99
vary:
  mode: [active, passive]
out: runs/rooms-paper
