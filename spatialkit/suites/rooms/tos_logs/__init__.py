"""Importing the logs that the Theory of Space authors' code writes.

Actions are replayed, and maps and fog probes are scored again from the raw replies. Where the authors' rules
gave another outcome than ours, the log wins: `turns.log` is `same`, `followed`, or `mismatch` if no reading
of the reply gives the logged state. A passive log has no maps.

Questions keep their logged scores, and `rescored` has ours. One that can be rebuilt from its text also gets a
floor, a ceiling and an `error_kind`. The `RotDual` and image-clue tasks are left out. Each ablation file is a
further episode: `prompt_cogmap`, `use_gt_cogmap` and `use_model_cogmap` have the `scaffold` values
`map_first`, `true_map` and `own_map`.

Imported episodes have `protocol` 0. Their tables are cached under `spatialkit/imported` in the user's cache
folder, and nothing is written beside the logs.
"""
