"""Small episodes of every built-in suite, and scripted replies to them."""

from spatialkit.core.options import swept_options
from spatialkit.core.registry import built_in_suites, get_suite

SUITES = built_in_suites()
_SMALL = {
    "rooms": {"rooms": 1, "max_turns": 3, "questions": 1, "world": "both", "image_size": 128},
    "board": {"actions": 6, "probe_every": 3, "world": "both"},
    "tabletop": {"task": "rotation_transfer", "max_steps": 3},
}


def small_options(suite):
    swept = swept_options(get_suite(suite).options_type)
    return {name: values[0] for name, values in swept.items()} | _SMALL.get(suite, {})


def oracle_reply(episode):
    header = episode._episode.header
    return get_suite(header.suite).baselines["oracle"]().reply(episode._driver.request, header.seed, 0)


def played(episode, half_wrong=False):
    """Finish a rollout with the oracle's replies. Gives each request's messages, its reply and its info."""
    steps = []
    while not episode.done:
        messages, text = episode.messages, oracle_reply(episode)
        if half_wrong and (len(steps) + episode._episode.header.seed) % 2:
            text = "I cannot tell."
        episode.reply(text)
        steps.append((messages, text, episode.info))
    return steps
