# The easiest settings of the board and of rooms. small-models-vision.yaml has the tabletop.
# data/small-models holds what these agents played. For a model of your own:
#   spatialkit run data/experiments/small-models.yaml --agent '{name: hf/OWNER/MODEL, max_tokens: 96}'
# bfloat16 is slow on a CPU that lacks instructions for it. Leave it out there.
agents:
  - &plain {name: hf/HuggingFaceTB/SmolLM2-360M-Instruct, label: 360M, max_tokens: 96, dtype: bfloat16}
  - &fewshot {name: hf/HuggingFaceTB/SmolLM2-360M-Instruct, label: 360M+fewshot, max_tokens: 96, dtype: bfloat16, method: fewshot}
  - {name: hf/HuggingFaceTB/SmolLM2-135M-Instruct, label: 135M, max_tokens: 96, dtype: bfloat16}
  - {name: hf/HuggingFaceTB/SmolLM2-135M-Instruct, label: 135M+fewshot, max_tokens: 96, dtype: bfloat16, method: fewshot}
suites:
  # How many moves can it follow? With none it has only to read the start, so there the floor is 1.
  - suite: board
    agents: [*plain, *fewshot]
    seeds: 0-19
    size: 5
    particles: 1
    action_kinds: [particle_move]
    queries: [particle_location]
    vary: {actions: [0, 1, 2, 4]}
  # Where does it think everything is after each action?
  - suite: board
    agents: [*plain, *fewshot]
    seeds: 0-19
    size: 3
    particles: 1
    action_kinds: [particle_move, particle_rotate]
    queries: [particle_location]
    actions: 8
    probe_every: 1
  # Can it look round one room, and draw it?
  - suite: rooms
    seeds: 0-9
    rooms: 1
    objects_per_room: 3
    max_turns: 4
    probes: [global]
    probe_every: 4
    tasks: [direction]
    questions: 2
concurrency: 64 # more episodes in play give fuller batches
out: runs/small-models
