# An agent's limit on each of the ten atoms tasks, in 300 calls. Forecast it, then play it:
#   spatialkit run data/experiments/atoms.yaml --agent openai/MODEL --dry-run
#   spatialkit run data/experiments/atoms.yaml --agent openai/MODEL --max-cost 30
#   spatialkit figures --run runs/atoms
# For the text control, add `--vary world=vision,text`, which takes 300 more calls.
suite: atoms
agents: [limited]
seeds: 0-29
adapt: size
out: runs/atoms
