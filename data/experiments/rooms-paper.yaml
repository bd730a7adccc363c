# The whole main table, on 100 scenes of the `paper` preset: passive and active scores, stability and
# inertia, in text and in vision. `--set world=text` leaves vision out.
#   spatialkit run data/experiments/rooms-paper.yaml --agent openai/MODEL --dry-run
#   spatialkit figures --run runs/rooms-paper --out paper
suites:
  - {suite: rooms, mode: active, revision: true}
  - {suite: rooms, mode: passive, probes: []}
agents: [random, scout, strategist]
seeds: 0-99
vary:
  world: [text, vision]
out: runs/rooms-paper
