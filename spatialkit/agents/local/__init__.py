"""Models named `hf/MODEL`, which run in this process through transformers."""
