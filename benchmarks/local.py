"""An `hf/` model on short board problems, in batches and one at a time. It needs the extra `local`."""

import tempfile
from functools import partial

import spatialkit as sk
from benchmarks.measure import cpu_seconds, report

MODEL = {"name": "hf/HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 64}
PROBLEMS = 32


def play(problems: int, **settings: object) -> None:
    with tempfile.TemporaryDirectory() as out:
        options = {"size": 5, "particles": 1, "actions": 4, "probe_every": 4}
        sk.run("board", MODEL | settings, range(problems), out=out, progress=False, **options)


def main() -> None:
    play(1)  # loads the weights
    alone, batched = (cpu_seconds(partial(play, PROBLEMS, batch_size=size)) for size in (1, 16))
    report(f"hf: {PROBLEMS} problems with a probe each, one call at a time", alone)
    report(f"hf: the same in batches of 16, {alone / batched:.1f} times as fast", batched)


if __name__ == "__main__":
    main()
