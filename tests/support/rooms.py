"""Playing rooms episodes in memory, with no record on disk."""

import json

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Header
from spatialkit.core.messages import Reply
from spatialkit.suites.rooms.suite import SUITE


def play(agent, seed=0, repeat=0, **given):
    """`agent` is a baseline, its name, or a function from a request to text or a Reply."""
    options = SUITE.options(given)
    setup = json.loads(json.dumps(SUITE.setup(options, seed)))
    header = Header("e", "rooms", 1, "agent", "scripted", seed, options.model_dump(mode="json"), setup)
    driver = Driver.start(header)
    agent = SUITE.baselines[agent]() if isinstance(agent, str) else agent
    while request := driver.request:
        reply = agent(request) if callable(agent) else agent.reply(request, seed, repeat)
        driver.answer(driver.request.key, Reply(reply) if isinstance(reply, str) else reply)
    return driver.journal.episode


def rows(agent, seed=0, **given):
    return SUITE.rows(play(agent, seed, **given))


def except_for(name, seed=0, **replies):
    """A baseline, but with other replies to what is asked: act=, local=, question= or a whole key."""
    baseline = SUITE.baselines[name]()

    def agent(request):
        reply = replies.get(request.key, replies.get(request.context.asked))
        if reply is None:
            return baseline.reply(request, seed, 0)
        return reply(request) if callable(reply) else reply

    return agent
