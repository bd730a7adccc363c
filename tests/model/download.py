"""Copies a model from the hub's cache to a folder. It runs in the server's environment."""

import json
import shutil
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

repository, folder = sys.argv[1:]
cached = snapshot_download(
    repository, allow_patterns=["*.json", "*.txt", "*.jinja", "*.safetensors"], ignore_patterns=["*/*"]
)
shutil.copytree(cached, folder, copy_function=shutil.copyfile)

# As shipped, the vision model cuts each picture into 17 tiles, which is too slow for a CPU.
settings = Path(folder, "preprocessor_config.json")
if settings.exists():
    one_tile = {"do_image_splitting": False, "size": {"longest_edge": 512}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | one_tile))
