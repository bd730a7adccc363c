"""Running a model's Python in pydantic-monty, an interpreter that has no files, network or environment.

Each run starts afresh, with 100 MB of memory and 10,000 bytes of output. The interpreter lacks NumPy,
`fractions`, `heapq`, `yield` and `del`. The method `coder` tells the model so, and allows one more run if a
run fails on something else that is lacking.
"""

import asyncio
import sys
from importlib.util import find_spec

from spatialkit.core.errors import InputError

MAX_MEMORY_BYTES = 100_000_000
MAX_OUTPUT_BYTES = 10_000
_MAX_ERROR_CHARS = 2000
LACKS = (
    "This interpreter lacks parts of Python, such as cmp_to_key, OrderedDict and decorators on methods. "
    "It makes all items of a generator expression at once, so use a loop for an endless one."
)
_TOO_LONG = f"Error: the output is longer than {MAX_OUTPUT_BYTES:,} bytes."


def require_sandbox() -> None:
    if find_spec("pydantic_monty") is None:
        raise InputError("Running a model's code needs a sandbox: pip install pydantic-monty")


async def run_python(code: str, seconds: float = 5) -> str:
    """What the code prints, and its last value or its error. Passing a limit is an error like any other."""
    require_sandbox()
    # Monty's own async interface can abort the process as Python exits.
    return await asyncio.to_thread(_run, code, seconds)


def _run(code: str, seconds: float, is_second_try: bool = False) -> str:
    import pydantic_monty as monty

    printed = monty.CollectString(MAX_OUTPUT_BYTES)
    limits = monty.ResourceLimits(
        max_feed_duration_secs=seconds, max_memory=MAX_MEMORY_BYTES, max_total_sleep_secs=0
    )
    # By CPU time where that can be had, so that a busy machine does not change a score.
    pool = monty.Monty(
        execution_clock="cpu" if sys.platform == "linux" else "wall", request_timeout=60 + 20 * seconds
    )
    with pool, pool.checkout(limits=limits) as session:
        try:
            value = session.feed_run(code, print_callback=printed)
            ending = "" if value is None else repr(value)
        except (monty.MontyError, ValueError, RecursionError) as error:  # the last two from `repr`
            # Ctrl-C reaches the interpreter's process too, and that is no fault of the code.
            if isinstance(error, monty.MontyCrashedError) and not (error.timed_out or is_second_try):
                return _run(code, seconds, is_second_try=True)
            ending = _worded(error, seconds)
            may_be_eager = ending.startswith("MemoryError") and " for " in code
            if may_be_eager or str(error).startswith(("ImportError", "NotImplementedError")):
                ending += f"\n{LACKS}"
    output = printed.output
    if ending == _TOO_LONG or len(output) + len(ending) > MAX_OUTPUT_BYTES:
        output, ending = output[:_MAX_ERROR_CHARS], _TOO_LONG
    return "\n".join(filter(None, (output.rstrip(), ending))) or "Nothing was printed."


def _worded(error: Exception, seconds: float) -> str:
    """An error as the model is shown it, without the measurements that differ from run to run."""
    text = str(error)
    if text.startswith("TimeoutError: feed") or getattr(error, "timed_out", False):
        return f"TimeoutError: the code ran for more than {seconds:g} seconds."
    if text.startswith("MemoryError"):
        is_output = text.endswith(f"> {MAX_OUTPUT_BYTES} bytes")
        return _TOO_LONG if is_output else f"MemoryError: the limit is {MAX_MEMORY_BYTES // 10**6} MB."
    shown = error.display() if hasattr(error, "display") else f"{type(error).__name__}: {text}"
    return str(shown)[-_MAX_ERROR_CHARS:]
