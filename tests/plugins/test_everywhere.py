"""A plug-in works wherever a built-in does."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.core import plugins, registry
from spatialkit.sweep import processes
from tests.plugins.conftest import EXAMPLES, edit, forget_plugins
from tests.support.sweeps import assert_same_tables, finish, start

USES = {
    "my_suite.py": ("turning", {}),
    "my_question.py": ("rooms", {"tasks": "closer"}),
    "my_task.py": ("tabletop", {"task": "stack"}),
}


def play(file, agents="oracle", seeds=range(2), out="out", **more):
    suite, options = USES[file]
    return sk.run(suite, agents, seeds, out=out, plugins=[file], progress=False, **options | more)


@pytest.mark.parametrize("file", USES)
def test_an_example_scores_1_from_the_command_line_and_has_a_report_and_figures(file, gl):
    imports = re.findall(r"^(?:from|import) (spatialkit.*)", (EXAMPLES / file).read_text(), re.M)
    assert all(line.startswith(("spatialkit import extend", "spatialkit.extend import")) for line in imports)
    suite, options = USES[file]
    flags = [f"--set={name}={value}" for name, value in options.items()]
    finish(start("run", suite, "--plugin", file, "--agent=oracle", "--seeds=0-3", "--out=out", *flags))
    finish(start("report", "out", "--plugin", file))
    run = sk.load("out", plugins=file)
    assert run.episodes["score"].tolist() == [1] * 4
    assert sk.plot.paper_figure("mean_scores", run).table["value"].tolist() == [1]
    assert sk.plot.gif(run[0], "replay.gif").stat().st_size


@pytest.mark.slow
def test_the_figures_command_takes_a_plugin():
    play("my_suite.py")
    assert "Wrote mean_scores" in finish(start("figures", "--run=out", "--plugin=my_suite.py"))


def test_a_question_type_gets_floor_ceiling_and_from_map_and_changes_no_scene():
    before = sk.run("rooms", "blind", [0], probes=[], progress=False)[0].header
    agents = ["blind", "oracle", "scout"]
    run = play(
        "my_question.py", agents, range(3), tasks=["closer", "direction"], probes="global", questions=9
    )
    closer = run.answers.query("task == 'closer'").groupby("agent")[["score", "floor", "ceiling", "from_map"]]
    means = closer.mean()
    assert 0.2 < means.loc["blind", "score"] < 0.8
    assert means.loc["blind", "floor"] == means.loc["blind", "ceiling"] == pytest.approx(0.5, abs=0.1)
    assert means.loc["oracle", "from_map"] == 1 and means.loc["scout", "ceiling"] > 0.85
    table = sk.plot.paper_figure("scores_by_task", run).table
    assert "closer" in set(table["task"]) and "published" not in set(table["source"])
    assert sk.run("rooms", "blind", [0], probes=[], progress=False)[0].header == before
    assert run[0].header.scene_id == before.scene_id


def test_a_registered_task_is_not_in_the_default_sweep():
    plugins.load_plugins("my_task.py")
    assert "stack" not in set(sk.run("tabletop", "blind", [0], images=False, progress=False).episodes["task"])


def test_a_suite_resumes_is_played_by_a_person_and_is_a_gymnasium_environment():
    asked = []
    agent = {"name": lambda messages: asked.append(1) or "Pardon?", "label": "lost"}
    play("my_suite.py", agent, [0])
    assert play("my_suite.py", agent, [0, 1]).summary()["unparsable"].tolist() == [2] == [len(asked)]
    truth = sk.load("out")[0].header.setup["truth"]
    widget = sk.play("turning", 0, out=None, plugins="my_suite.py")
    widget.reply(truth)
    assert widget.episode.status == "done"
    env = sk.make("turning")
    assert "Face north" in env.reset(seed=0)[0]["text"]
    assert env.step(truth)[1:3] == (1, True)


def test_an_experiment_file_names_plugins_beside_itself(tmp_path, monkeypatch):
    Path("study.yaml").write_text("suite: turning\nplugins: [my_suite.py]\nagents: [oracle]\nseeds: 0\n")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert sk.run(tmp_path / "study.yaml", progress=False).episodes["score"].tolist() == [1]


def test_an_installed_package_is_found_through_its_entry_point(tmp_path):
    info = tmp_path / "mine-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[spatialkit.plugins]\nturning = my_suite\nbroken = not_there\n")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    said = finish(start("run", "turning", "--agent=oracle", env=os.environ | {"PYTHONPATH": paths}))
    assert "1.000" in said and "not_there cannot be loaded" in said


def in_a_cell(file, more=""):
    """As in a notebook, the classes are in `__main__` and have no file."""
    code = f"{Path(file).read_text()}\nimport spatialkit as sk\n{more}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0 and "one core" not in done.stderr, done.stderr
    return done.stdout


NOTE_PROCESS = """
import os, time
from spatialkit.sweep import processes
processes.cores, processes.START_AFTER_SECONDS = lambda: 2, 0

class Noting(Turning):
    name, options_type = "noting", Options

    class Heavy(extend.Needs):
        uses_processes = True

    needs = Heavy()

    def play(self, header, journal):
        yield from super().play(header, journal)
        if header.agent != "trial" and header.seed:  # the helper is started once play has begun
            open(f"pid-{os.getpid()}", "w").close()
            for _ in range(1200):
                time.sleep(0.05 * (sum(name.startswith("pid-") for name in os.listdir()) < 2))
"""


def test_a_class_from_a_cell_is_played_in_other_processes():
    more = 'sk.register(Noting)\nprint(sk.run("noting", "oracle", range(4), length=5).summary()["score"][0])'
    assert in_a_cell("my_suite.py", NOTE_PROCESS + more).strip() == "1.0"
    assert len(list(Path().glob("pid-*"))) == 2


def test_a_file_is_played_in_other_processes(monkeypatch):
    monkeypatch.setattr(processes, "cores", processes.cores)
    monkeypatch.setattr(processes, "START_AFTER_SECONDS", 0)
    Path("my_suite.py").write_text(Path("my_suite.py").read_text() + NOTE_PROCESS)
    run = sk.run("noting", "oracle", range(4), plugins="my_suite.py", progress=False)
    assert run.episodes["score"].tolist() == [1] * 4 and len(list(Path().glob("pid-*"))) == 2


@pytest.mark.slow
def test_dask_workers_get_files_and_cells():
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        assert_same_tables(
            play("my_question.py", out="a", scheduler=address), play("my_question.py", out="b")
        )
        more = f"""sk.register(Stack)
run = sk.run("tabletop", "oracle", [0], task="stack", images=False, out="c", scheduler={address!r})
print(run.episodes["score"][0])"""
        assert in_a_cell("my_task.py", more).strip() == "1.0"


HALVED = {
    "my_suite.py": ('"score": score', '"score": score / 2'),
    "my_question.py": ("    def guesses", "    def score(self, *_):\n        return 0.5\n\n    def guesses"),
    "my_task.py": ("return float(", "return 0.5 * float("),
}


@pytest.mark.parametrize("file", USES)
def test_an_edited_scorer_rescores_only_when_asked(file):
    play(file, **{"images": False} if file == "my_task.py" else {})
    assert sk.load("out").episodes["score"].tolist() == [1, 1]
    edit(file, *HALVED[file])
    assert sk.load("out", plugins=file, reuse=True).episodes["score"].tolist() == [0.5, 0.5]
    with pytest.warns(UserWarning, match="(?s)plug-in has been edited.*reuse=True"):
        assert sk.load("out").episodes["score"].isna().all()


def test_a_scorer_that_reads_a_file_follows_that_file():
    edit("my_suite.py", '"floor": 0.25', '"floor": float(open("floor.txt").read())')
    Path("floor.txt").write_text("0.25")
    assert play("my_suite.py").episodes["floor"].tolist() == [0.25, 0.25]
    Path("floor.txt").write_text("0.5")
    assert sk.load("out").episodes["floor"].tolist() == [0.5, 0.5]


def test_an_edited_plugin_is_refused_until_the_edit_is_called_harmless():
    play("my_suite.py")
    edit("my_suite.py", "class Options(", "# A comment, and a blank line.\n\nclass Options(")
    play("my_suite.py")
    edit("my_suite.py", '"floor": 0.25', '"floor": 0.2')
    with pytest.raises(sk.InputError, match=r"the plug-in suite/turning has changed .* reuse=True"):
        play("my_suite.py", {"name": "oracle", "label": "another"})
    play("my_suite.py", seeds=range(3), reuse=True)
    assert play("my_suite.py", seeds=range(4)).summary()[["scenes", "floor"]].values.tolist() == [[4, 0.2]]


def test_unparsable_replies_to_a_plugin_are_warned_of_early():
    with pytest.warns(UserWarning, match="replies are unparsable"):
        play("my_suite.py", lambda messages: "Pardon?", range(15))


def test_a_cell_that_is_run_again_rescores():
    more = """sk.register(Turning)
sk.run("turning", "oracle", [0], out="out").episodes
class Turning(Turning):
    name = "turning"
    def rows(self, episode):
        return extend.Rows({"score": 0.5})
sk.register(Turning)
print(sk.load("out", reuse=True).episodes["score"][0])"""
    assert in_a_cell("my_suite.py", more).strip() == "0.5"


@pytest.mark.parametrize("file", ["my_suite.py", "my_question.py"])
def test_a_record_without_its_plugin_says_what_to_pass_and_imports_nothing(file):
    play(file)
    forget_plugins()
    for name in ("turning", "closer"):
        Path(f"{name}.py").write_text("raise SystemExit('imported')")
    with pytest.warns(UserWarning, match="(?s)are sound.*--plugin") as said:
        assert sk.load("out").episodes["score"].isna().all()
    assert not re.search(r"damaged|[Mm]ove\b", str(said[0].message)) and not registry.REGISTERED
    assert sk.load("out", plugins=file).episodes["score"].tolist() == [1, 1]


def test_a_batch_forecast_halves_only_the_requests_that_hold_nothing_up(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    model = {"name": "openai/test", "price": {"input": 1, "cache_read": 1, "cache_write": 1, "output": 1}}

    def ratio():
        agents = [model, model | {"batch": True, "label": "batched"}]
        live, batched = sk.forecast("turning", agents, [0], plugins="my_suite.py")["cost_usd"]
        return batched / live

    assert ratio() == 1
    edit("my_suite.py", "asked, context", "asked, wait=False, context")
    assert ratio() == 0.5


def test_an_old_pickle_does_not_undo_an_edit_of_the_scorer():
    saved = pickle.dumps(sk.rollout("turning", 0, plugins="my_suite.py"))
    play("my_suite.py")
    edit("my_suite.py", *HALVED["my_suite.py"])
    forget_plugins()
    pickle.loads(saved)
    assert sk.load("out", reuse=True).episodes["score"].tolist() == [0.5, 0.5]
