# The easiest setting of the tabletop: one turn to copy, and two steps for it. It needs a vision model.
suite: tabletop
agents:
  - &plain
    name: hf/HuggingFaceTB/SmolVLM-256M-Instruct
    label: VLM-256M
    max_tokens: 96
    dtype: bfloat16 # slow on a CPU that lacks instructions for it
    processor_kwargs: {do_image_splitting: false}
  - {<<: *plain, label: VLM-256M+fewshot, method: {name: fewshot, n: 1}}
seeds: 0-9
task: rotation_transfer
aid: both
max_steps: 2
out: runs/small-models-vision
