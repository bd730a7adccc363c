"""`spatialkit figures` on a small run and on a larger one, as a user waits for it."""

import subprocess
import sys
import tempfile
import time

import spatialkit as sk

TARGET_SECONDS = 8  # for one episode


def main() -> None:
    for episodes in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            sk.run("rooms", "forgetful", range(episodes), out=folder, progress=False)
            start = time.perf_counter()
            command = [sys.executable, "-m", "spatialkit", "figures", "--run", folder]
            subprocess.run(command, check=True, capture_output=True)
            seconds = time.perf_counter() - start
        line = f"{f'figures: a run of {episodes} in rooms':<58} {seconds:>10.1f} s   wall"
        if episodes == 1:
            line += f"  target {TARGET_SECONDS} s  {'met' if seconds <= TARGET_SECONDS else 'MISSED'}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
