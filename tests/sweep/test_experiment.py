"""Experiment files and arguments: the same sweep however it is written, or a message that names the fault."""

from pathlib import Path

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.core.seeding import parse_seeds
from spatialkit.sweep.experiment import parse_experiments
from spatialkit.sweep.jobs import plan_jobs
from tests.support.sweeps import run

SHIPPED = sorted((Path(__file__).parents[2] / "data" / "experiments").glob("*.yaml"))
PLAIN = """# Été
suite: board
agents:
  - oracle
  - {name: forgetful, skip: 0.1, label: Zoé}
seeds: 0-2
vary:
  world: [text, both]
max_cost: 2.5
out: résultats du jour
"""


def planned(content):
    path = Path("mes expériences", "one.yaml")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    [experiment] = parse_experiments(path, {})
    return plan_jobs(experiment, None, []), experiment.arguments.out, experiment.arguments


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(": ", ":\xa0"),
        PLAIN.replace("suite: board", "Suite: Board").replace("oracle", "ORACLE").replace("both", "Both"),
        PLAIN.replace("Zoé", "Zoe\u0301"),
        PLAIN.replace("max_cost", "Max-Cost"),
        *(PLAIN.replace("0-2", seeds) for seeds in ("[0, 1, 2]", "0, 1, 2", "[0-1, 2]", "0 - 2", "'0-2'")),
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_save_it_gives_the_same_sweep(content):
    jobs, out, limits = planned(content)
    assert (jobs, out, limits) == planned(PLAIN)
    assert (len(jobs), out.name, limits.max_cost) == (12, "résultats du jour", 2.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.encode("cp1252"), "line 1 is not UTF-8"),
        ("", "needs names with values"),
        (PLAIN.replace("suite: board\n", ""), "needs a line such as `suite: rooms`"),
        (PLAIN.replace("board", "bord"), "suite: Unknown suite 'bord'. Did you mean 'board'"),
        (PLAIN.replace("seeds", "seed"), "no option 'seed'. Did you mean 'seeds'"),
        (PLAIN.replace("0-2", "2-0"), "seeds: '2-0' is not a seed"),
        (PLAIN.replace("0-2", "0-99999999999"), "seeds: more than the limit"),
        (PLAIN.replace("oracle", "orakle"), "agents: the suite has no agent 'orakle'. Did you mean 'oracle'"),
        (PLAIN.replace("skip", "skips"), "forgetful: unknown field 'skips'"),
        (PLAIN.replace("both", "bath"), "world: 'bath' is not valid. Did you mean 'both'"),
        (PLAIN.replace("[text, both]", "text"), "vary: world: needs a list"),
        (PLAIN.replace("2.5", "2,5"), "max_cost: .*2,5"),
        (PLAIN.replace("  world", "\tworld"), "line 8: YAML allows no tabs"),
        (PLAIN + "seeds: 5", "line 11: 'seeds' is given twice"),
        (PLAIN + "world: text", "world: is both set and varied"),
        (PLAIN + "repeats: 0", "repeats: "),
        (PLAIN + "size: !!python/object/apply:os.getcwd []", "line 11: could not determine a constructor"),
        (PLAIN + "size: " + "[" * 5000, "nested too deeply"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "more than"),
        (PLAIN + "#" * 1_000_000, "larger than the limit of 1 MB"),
    ],
    ids=lambda _: "",
)
def test_a_fault_is_named_with_its_file(content, message):
    with pytest.raises(sk.InputError, match=f"one.yaml: .*{message}"):
        planned(content)


def test_arguments_override_the_file():
    planned(PLAIN)
    result = sk.run("mes expériences/one.yaml", "oracle", [7], world="text", progress=False)
    assert result.episodes[["agent", "seed", "world"]].values.tolist() == [["oracle", 7, "text"]]
    assert result.folders == [Path("résultats du jour").resolve()]


def test_seeds():
    assert parse_seeds(np.arange(3)) == parse_seeds("0,1;2 2") == parse_seeds(range(3)) == [0, 1, 2]
    assert parse_seeds(5) == [5]
    for bad in (-1, 1.5, True, [], "", "1,000", "0..3", 2**63):
        with pytest.raises(sk.InputError, match="seeds: "):
            parse_seeds(bad)


def test_labels_are_unique_and_last_when_a_run_is_extended():
    agents = [{"name": "forgetful", "skip": skip} for skip in (0.1, 0.2)]
    labels = ["forgetful(skip=0.1)", "forgetful(skip=0.2)"]
    assert run(agents, [0], "out").episodes["agent"].tolist() == labels
    assert run(agents[1], [0], "out").episodes["agent"].tolist() == labels
    with pytest.raises(sk.InputError, match="2 agents would be called 'oracle'"):
        run(["oracle", "oracle"], [0], "out")


def test_names_that_differ_only_in_case_or_signs_get_files_of_their_own():
    labels = ["a b", "a_b", "A_b", "../a_b", "地图", "图地"]
    result = run([{"name": "oracle", "label": label} for label in labels], [0], "out")
    assert len({name.lower() for name in result.episodes["episode"]}) == len(labels)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_shipped_experiments_are_valid(path):
    # Real models need PyTorch, so tests/model checks those files with their own agents.
    agents = {"agents": ["blind", "random", "oracle"], "repeats": 2} if "hf/" in path.read_text() else {}
    assert sum(len(plan_jobs(part, None, [])) for part in parse_experiments(path, agents)) >= 50
