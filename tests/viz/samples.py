"""Small runs of each suite, for the tests of viz and of the browser."""

import json
import warnings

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


RAMBLE = "Let me think about where each object stands, and which way I am facing now.\n" * 265
NO_ANSWER = "I would rather not say."


def rambling_sample(folder):
    """Replies of 20,000 characters, alone and under a method. Only the actions and the maps can be read."""

    def rambler(messages):
        asked = messages[-1]["content"]
        asked = asked if isinstance(asked, str) else " ".join(part.get("text", "") for part in asked)
        if "JSON in global coordinates" in asked[-400:]:
            return RAMBLE + "FINAL ANSWER: " + json.dumps({name: {"position": [90, 2]} for name in names})
        is_probed = any(sign in asked[-2500:] for sign in ("Set your task aside", *questions))
        return RAMBLE + (NO_ANSWER if is_probed else "FINAL ANSWER: rotate(90), observe()")

    options = {"max_turns": 3, "questions": 1, "world": "both", "progress": False, "concurrency": 1}
    scouted = sk.run("rooms", ["scout"], [1], out=folder, **options)
    names, questions = set(scouted.beliefs["entity"]), list(scouted.answers["question"])
    voter = {"name": rambler, "method": {"name": "vote", "n": 2}, "label": "voter"}
    with warnings.catch_warnings(action="ignore"):  # of the unparsable replies
        sk.run("rooms", [rambler, voter], [1], out=folder, **options)
        return sk.load(folder)
