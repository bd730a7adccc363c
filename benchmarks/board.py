"""Generating and scoring board problems."""

from functools import partial

from benchmarks.measure import cpu_seconds, report
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Header
from spatialkit.core.messages import Reply
from spatialkit.suites.board.baselines import Oracle
from spatialkit.suites.board.suite import SUITE


def generate_and_score(seeds: range, **given: object) -> None:
    """Everything but the disk: the problem, its prompt, the oracle's reply, and the table rows."""
    options, oracle = SUITE.options(given), Oracle()
    for seed in seeds:
        setup = SUITE.setup(options, seed)
        header = Header("", "board", SUITE.protocol, "oracle", "scripted", seed, options.model_dump(), setup)
        driver = Driver.start(header)
        while driver.request:
            driver.answer(driver.request.key, Reply(oracle.reply(driver.request, seed, 0)))
        assert SUITE.rows(driver.journal.episode).episode["score"] == 1


def main() -> None:
    generate_and_score(range(1))
    report(
        "board: generate, answer and score the 330", cpu_seconds(partial(generate_and_score, range(330))), 1
    )
    for actions in (100, 1000, 10_000):
        count = 50_000 // actions
        seconds = cpu_seconds(partial(generate_and_score, range(count), actions=actions))
        report(f"board: 1,000 actions, in problems of {actions:,}", seconds / 50)
    for level in range(1, 6):
        options = SUITE.options({"level": level})
        slowest = max(cpu_seconds(partial(SUITE.setup, options, seed)) for seed in range(20))
        report(f"board: generate a level-{level} problem, slowest of 20", slowest, 1)


if __name__ == "__main__":
    main()
