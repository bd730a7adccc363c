"""Agents that err at random. docs/generated/confusion.md shows what their mistakes are called."""

import sys
from collections import Counter
from functools import cache
from itertools import product

import pandas as pd

from spatialkit.core.agent import Baseline
from spatialkit.core.messages import Request
from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.core.seeding import stream
from spatialkit.results.causes import with_ties_settled
from spatialkit.results.diagnosis import _shares
from spatialkit.suites.board.baselines import Asked, Mistaken, Random
from spatialkit.suites.board.causes import IGNORED, SKIPPED, UNEXPLAINED, Accounts, named
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.queries import CHOICES, answer_to, spell, truth_of
from spatialkit.suites.board.relevance import answers_without_each
from spatialkit.suites.board.suite import SUITE
from spatialkit.suites.board.world import BOARD, simulate, sizes_of, tile_centre
from spatialkit.suites.board.wrong_rules import WRONG_RULES

CAUSES = WRONG_RULES | {"skip_one": SKIPPED, "ignore_all": IGNORED}
GUESSERS = ["random", "uniform", "near"]


class Uniform(Baseline):
    """Each answer that the board's size allows is as likely."""

    def reply(self, request, seed, repeat):
        problem, rng = request.context.problem, stream(seed, "uniform", repeat)
        query, size = problem["query"], problem["size"]
        if query["kind"] != "relative_location":
            return Random().reply(request, seed, repeat + 1000)
        width = size if BOARD in (query["of"], query["relative_to"]) else 2 * size - 1
        place = tuple(tile_centre(index, width) for index in rng.integers(width, size=2).tolist())
        return f"{ANSWER_LABEL} {spell(place)}"


class Near(Baseline):
    """Any facing, or a place or tile within two cells of the truth each way."""

    def reply(self, request, seed, repeat):
        problem, rng = request.context.problem, stream(seed, "near", repeat)
        query, state, sizes = problem["query"], simulate(problem), sizes_of(problem)
        if query["kind"] in CHOICES:
            return f"{ANSWER_LABEL} {rng.choice(CHOICES[query['kind']])}"
        pose = state[query["of"]]
        while True:
            dx, dy = rng.integers(-2, 3, size=2).tolist()
            state[query["of"]] = astray = pose._replace(x=pose.x + dx, y=pose.y + dy)
            if query["kind"] != "tile" or max(map(abs, state[pose.on].sees(astray))) < sizes[pose.on] / 2:
                return f"{ANSWER_LABEL} {spell(answer_to(query, state, sizes))}"


@cache
def agents():
    mistaken = {rule: Mistaken(rule=rule) for rule in CAUSES}
    return mistaken | {"random": Random(), "uniform": Uniform(), "near": Near()}


@cache
def _scene(seed, options):
    problem = problem_for(SUITE.options(dict(options)), seed)
    request = Request("question/0", "question", None, Asked(problem, len(problem["actions"]), ""))
    return request, Accounts(problem, truth_of(problem), answers_without_each(problem))


def verdicts(agent, seeds, repeats=1, **options):
    """`sk.diagnose`'s table, and the count of each `error_kind`. Each scene is worked out only once."""
    rows, kinds = [], Counter()
    for seed, repeat in product(seeds, range(repeats)):
        request, accounts = _scene(seed, tuple(options.items()))
        problem = request.context.problem
        answer = read_answer(agents()[agent].reply(request, seed, repeat), problem["query"]["kind"])
        if answer != accounts.truth:
            causes = accounts.causes_of(answer)
            rows += [cause | {"episode": f"{seed}/{repeat}"} for cause in causes]
            kinds[named(causes)["error_kind"]] += 1
    if not rows:
        return None, kinds
    episodes = [(f"{seed}/{repeat}", seed) for seed, repeat in product(seeds, range(repeats))]
    causes = pd.DataFrame(with_ties_settled(rows), columns=["episode", "cause", "lost", "chance", "turn"])
    return _shares(causes, pd.DataFrame(episodes, columns=["episode", "scene_id"])).set_index("cause"), kinds


if __name__ == "__main__":
    for level, name in product(map(int, sys.argv[1:] or "0123"), agents()):
        seeds, cause = range(330 if level == 0 else 100), CAUSES.get(name, UNEXPLAINED)
        table, kinds = verdicts(name, seeds, 1 if name in CAUSES else 5, level=level)
        if kinds:
            share = "{share:.2f} [{low:.2f}, {high:.2f}]".format(**table.loc[cause])
            print(level, name, share, f"{kinds[cause]} of {kinds.total()}", dict(kinds), flush=True)
