"""inspect-ai's CPU time for a conversation with an instant model. `benchmarks/sweep.py` runs this."""

import json
import sys
import tempfile
import time
from importlib.metadata import version

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

script = json.load(sys.stdin)


def instant(*_):
    output = ModelOutput.from_content("mockllm", script["reply"])
    output.usage = ModelUsage()  # or the mock would count tokens
    return output


@solver
def converse():
    async def solve(state, generate):
        for turn in range(script["turns"]):
            if turn:
                state.messages.append(ChatMessageUser(content=f"{turn}. {script['feedback']}"))
            state = await generate(state)
        return state

    return solve


def cpu_seconds(episodes):
    samples = [Sample(f"{seed}. {script['briefing']}", target="Observe") for seed in range(episodes)]
    model = get_model("mockllm/model", custom_outputs=instant)
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        [log] = eval(
            Task(samples, solver=converse(), scorer=includes()), model, log_dir=folder, display="none"
        )
        spent = time.process_time() - start
    assert log.status == "success" and log.results.completed_samples == episodes
    return spent


cpu_seconds(2)
print(json.dumps({"version": version("inspect-ai"), "seconds": cpu_seconds(script["episodes"])}))
