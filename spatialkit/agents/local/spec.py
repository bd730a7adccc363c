"""The description of an `hf/` model: its settings, and exactly which weights it has. It imports no torch."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, PositiveInt

from spatialkit.agents.prices import Price
from spatialkit.agents.spec import AgentSpec, CommonSettings
from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.fingerprint import Fingerprint
from spatialkit.core.seeding import content_hash

_PACKAGES = ("torch", "transformers", "accelerate")
_MODEL_FILES = (".safetensors", ".json", ".jinja", ".txt", ".model")  # and not an optimiser's state


class LocalSettings(CommonSettings):
    """The settings of an `hf/` model.

    Attributes:
        max_tokens: A reply that reaches this, or the end of the context, is `truncated`.
        temperature: At 0, decoding is greedy, whatever the model's own files suggest. Above 0, a sample
            follows from the seed, the repeat and the request.
        top_p: The share of probability to sample from.
        dtype: By default `float32` on a CPU, and otherwise the checkpoint's. With 16 bits, rounding can make
            a reply depend on its batch.
        chat_template_kwargs: Passed to transformers, as in `{enable_thinking: false}`.
        processor_kwargs: Passed to transformers, as in `{do_image_splitting: false}`.
        batch_size: The number of replies that are written together. Lower it if memory runs out.
    """

    max_tokens: PositiveInt = 4096
    temperature: float = Field(0.0, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    chat_template_kwargs: dict[str, JsonValue] | None = None
    processor_kwargs: dict[str, JsonValue] | None = None
    batch_size: PositiveInt = 16


@dataclass(frozen=True)
class Checkpoint:
    """A model on the Hub at one commit, or a folder with the hash of its files."""

    place: str
    revision: str
    is_folder: bool = False


@dataclass(frozen=True)
class LocalSpec(AgentSpec[LocalSettings]):
    """The description of a model that runs in this process."""

    kind = "model"
    stays_in_process = True
    checkpoint: Checkpoint

    def take_fingerprint(self) -> Fingerprint:
        return super().take_fingerprint() | {"checkpoint": f"sha:{self.checkpoint.revision}"}


def is_local(name: object) -> bool:
    return isinstance(name, str) and name.partition("/")[0].strip().lower() == "hf"


def parse_local(given: str, fields: Json, source: str, beside: Path | None) -> LocalSpec:
    """Check `hf/OWNER/MODEL`, which may end in `@REVISION`, or `hf/FOLDER`. No weights are loaded."""
    model = given.partition("/")[2].strip()
    source = f"{source}: hf/{model}"
    settings = LocalSettings.parse(fields, source)
    if not model:
        raise InputError(f"{source}: needs a model's name or a folder after the slash")
    if missing := [package for package in _PACKAGES if find_spec(package) is None]:
        raise InputError(f"{source}: needs more packages: pip install {' '.join(missing)}")
    path = Path(model).expanduser()
    if folder := next((each for each in ((beside or Path()) / path, path) if each.is_dir()), None):
        if not (folder / "config.json").is_file():
            raise InputError(
                f"{source}: {folder} has no config.json. Name a folder that save_pretrained wrote, and "
                "merge an adapter into its model first."
            )
        checkpoint = folder_checkpoint(folder)
    elif model.startswith((".", "~")) or path.is_absolute():
        raise InputError(f"{source}: there is no folder {path.resolve()}")
    else:
        checkpoint = _hub_checkpoint(model, source)
    return LocalSpec(f"hf/{model}", settings, settings.price or Price.model_validate(0), checkpoint)


def folder_checkpoint(folder: Path) -> Checkpoint:
    """The folder's model as it is now."""
    files = [file for file in folder.resolve().iterdir() if file.suffix in _MODEL_FILES and file.is_file()]
    hashes = {file.name: _file_hash(file, file.stat().st_mtime_ns, file.stat().st_ctime_ns) for file in files}
    return Checkpoint(str(folder.resolve()), content_hash(hashes), is_folder=True)


@cache
def _file_hash(file: Path, *changed_at: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _hub_checkpoint(model: str, source: str) -> Checkpoint:
    from huggingface_hub import hf_hub_download

    name, _, revision = model.partition("@")
    try:
        # This works offline too, for a model that is in the cache.
        config = hf_hub_download(name, "config.json", revision=revision or None)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source}: is no folder, and the Hugging Face Hub gives no such model. Check the name and the "
            f"connection, and for a gated model run `hf auth login`. {str(error).splitlines()[0]}"
        ) from None
    return Checkpoint(name, Path(config).parent.name)  # the cache names each snapshot after its commit
