"""Who answers: scripted baselines, hosted models and callables."""
