"""Small runs of each suite, for the tests of viz and of the browser."""

import json

import spatialkit as sk

SAMPLES = {
    "board": {"agents": [{"name": "forgetful", "skip": 0.3}, "oracle"], "probe_every": 1, "world": "both"},
    "rooms": {"agents": ["forgetful", "scout"], "probes": ["global"], "questions": 1},
    "tabletop": {"agents": ["oracle", "random"], "task": "four_pin_insertion", "max_steps": 4},
}
MARKUP = "$x^$ </script><img src=x onerror='window.ran=1'> <b>bold</b> &amp;"


def sample(suite, folder):
    """Two agents on one scene."""
    return sk.run(suite, seeds=[1], out=folder, progress=False, concurrency=1, **SAMPLES[suite])


def markup_sample(folder):
    """An agent whose name, replies and invented object are all markup, with half a character thrown in."""

    def reply(messages):
        if "JSON" in messages[-1]["content"]:
            return json.dumps({MARKUP: {"position": [1, 1]}})
        return f"{MARKUP}\ud800\nFINAL ANSWER: Observe()"

    reply.__name__ = MARKUP
    options = {"max_turns": 1, "probes": ["global"], "questions": 0}
    return sk.run("rooms", [reply], [0], out=folder, progress=False, **options)
