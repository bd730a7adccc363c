"""The `spatialkit` command. Each subcommand imports what it needs, so that `--help` is instant."""

import signal
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from spatialkit import __version__
from spatialkit.core.errors import InputError, SpatialkitError

# A traceback with locals could show a key.
app = typer.Typer(
    help="Test whether language and vision models understand space.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Seeds = Annotated[
    str | None,
    typer.Option(help="Such as 0-24, 1,5,9 or train:500. By default a fair sample.", metavar="SEEDS"),
]
Options = Annotated[
    list[str] | None, typer.Option("--set", help="An option of the suite. Repeatable.", metavar="NAME=VALUE")
]
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", help="Your own suite, question type or task. Repeatable.", metavar="FILE_OR_MODULE"
    ),
]


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


def _value(text: str, source: str) -> Any:
    """A number, true, false, null, a [list] or a {mapping}. Anything else, such as a path, stays text."""
    from spatialkit.core.plain_yaml import parse_yaml

    text = text.strip()
    is_yaml = text.startswith(("[", "{")) or text.lstrip("+-").replace(".", "", 1).isalnum()
    return parse_yaml(text, source) if is_yaml else text


def _pairs(items: list[str] | None, flag: str, listed: bool = False) -> dict[str, Any]:
    pairs = {}
    for item in items or ():
        name, equals, text = (part.strip() for part in item.partition("="))
        if not (name and equals and text):
            raise InputError(f"{flag} {item}: needs NAME=VALUE")
        if name in pairs:
            raise InputError(f"{flag} {name}: given twice")
        if listed and not text.startswith("["):
            pairs[name] = [_value(part, f"{flag} {name}") for part in text.split(",")]
        else:
            pairs[name] = _value(text, f"{flag} {name}")
    return pairs


def _print_table(table: Any) -> None:
    print(table.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))


@app.command()
def run(
    experiment: Annotated[
        str, typer.Argument(help="A suite's name, an experiment file in YAML, or a run's folder.")
    ],
    agent: Annotated[
        list[str] | None,
        typer.Option(help="A name, or '{name: NAME, SETTING: VALUE}'. Repeatable.", metavar="AGENT"),
    ] = None,
    seeds: Seeds = None,
    options: Options = None,
    vary: Annotated[
        list[str] | None, typer.Option(help="An option or setting to sweep. Repeatable.", metavar="NAME=A,B")
    ] = None,
    adapt: Annotated[
        str | None, typer.Option(help="Find each agent's limit in this whole-number option.", metavar="NAME")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder.", metavar="DIR")] = None,
    repeats: Annotated[int | None, typer.Option(help="Episodes for each seed. By default 1.")] = None,
    concurrency: Annotated[int | None, typer.Option(help="Episodes, and calls, at once.")] = None,
    max_cost: Annotated[float | None, typer.Option(help="US dollars for the run's folder.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler.", metavar="ADDRESS")] = None,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Keep the episodes of code that has changed.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Forecast calls, tokens and cost.")] = False,
    progress: Annotated[bool, typer.Option(help="Show a progress bar.")] = True,
    plugins: Plugins = None,
) -> None:
    """Play a sweep, or resume it. Exits with 3 if episodes are left unfinished."""
    from spatialkit.results.run import load
    from spatialkit.sweep.api import plan_for
    from spatialkit.sweep.sweep import Sweep

    agents: list[Any] = []
    for text in agent or ():
        agents += [_value(text, "--agent")] if text.lstrip().startswith("{") else text.split(",")
    flags = {"agents": agents or None, "seeds": seeds, "vary": _pairs(vary, "--vary", listed=True) or None}
    limits = {"repeats": repeats, "concurrency": concurrency, "max_cost": max_cost, "scheduler": scheduler}
    others = {"adapt": adapt, "out": out, "plugins": plugins, "reuse": reuse or None}
    given = {name: value for name, value in (flags | limits | others).items() if value is not None}
    plan = plan_for(experiment, _pairs(options, "--set") | given)
    if dry_run:
        from spatialkit.sweep.forecast import forecast, in_words

        table = forecast(plan, progress)
        _print_table(table)
        print(in_words(table, plan.arguments.max_cost))
        return
    sweep = Sweep(plan, progress)
    try:
        sweep.run()
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    result = load(plan.folder, progress=progress)
    _print_table(result.summary())
    print("Give --out to keep the records." if plan.is_temporary else f"The records are in {plan.folder}")
    episodes = result.episodes
    if not {job.episode for job in plan.jobs} <= set(episodes["episode"][episodes["status"] == "done"]):
        raise typer.Exit(3)


@app.command()
def export(
    source: Annotated[
        str, typer.Argument(help="A suite; or with --format chat, a run.", metavar="SUITE_OR_RUN")
    ],
    seeds: Annotated[
        str | None, typer.Option(help="Such as train:500. By default, only training seeds.", metavar="SEEDS")
    ] = None,
    options: Options = None,
    out: Annotated[Path | None, typer.Option(help="By default, standard output.", metavar="FILE")] = None,
    form: Annotated[str, typer.Option("--format", help="problems or chat.", metavar="FORMAT")] = "problems",
    agent: Annotated[list[str] | None, typer.Option(help="Chat: only this agent. Repeatable.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Chat: act, probe or question. Repeatable.")] = None,
    min_score: Annotated[float | None, typer.Option(help="Chat: the least score of an episode.")] = None,
    privileged: Annotated[
        bool, typer.Option("--privileged", help="Chat: include privileged agents.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Write a suite's single-turn problems, or a run's conversations, as JSON Lines."""
    import json

    from spatialkit.core.plugins import load_plugins
    from spatialkit.records.folder import write_whole

    load_plugins(plugins)
    if form == "chat":
        from spatialkit.results.run import load
        from spatialkit.training.chat import chat_samples

        if options:
            raise InputError("--set chooses a suite's problems, so leave it out with --format chat")
        samples = chat_samples(load(source), seeds, agent or (), kind or (), min_score, privileged)
    elif form == "problems":
        from spatialkit.sweep.rerun import is_run_folder
        from spatialkit.training.problems import problems

        if agent or kind or privileged or min_score is not None or is_run_folder(source):
            raise InputError("To export a run's conversations, give --format chat")
        samples = problems(source, seeds, _pairs(options, "--set"))
    else:
        raise InputError(f"--format: needs problems or chat, not {form!r}")
    lines = (json.dumps(sample) + "\n" for sample in samples)
    if out is None:
        sys.stdout.writelines(lines)
    else:
        write_whole(out.expanduser().resolve(), (line.encode() for line in lines))


@app.command()
def serve(
    suite: Annotated[str, typer.Argument(help="A suite's name.")],
    out: Annotated[Path, typer.Option(help="The run's folder.", metavar="DIR", file_okay=False)],
    seeds: Seeds = None,
    options: Options = None,
    label: Annotated[str, typer.Option(help="The assistant's name in the tables.")] = "assistant",
    plugins: Plugins = None,
) -> None:
    """Let an assistant play, or resume, through an MCP server on standard input and output."""
    from spatialkit.adapters.mcp import serve as serve_episodes
    from spatialkit.training.planning import plan_episodes

    planned = plan_episodes(suite, seeds, _pairs(options, "--set"), plugins=plugins)
    serve_episodes(planned, out.expanduser().resolve(), label)


@app.command()
def report(
    folders: Annotated[list[Path], typer.Argument(help="One run or more.", metavar="DIR")],
    out: Annotated[
        Path | None, typer.Option(help="By default, report.html in the first folder.", metavar="FILE")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Write a run as one self-contained HTML file."""
    from spatialkit.results.run import load
    from spatialkit.viz.widgets.report import write_report

    print(write_report(load(folders, plugins=plugins), out or folders[0] / "report.html"))


@app.command()
def figures(
    runs: Annotated[
        list[Path] | None,
        typer.Option("--run", help="By default, the scripted baselines are run. Repeatable.", metavar="DIR"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="By default figures/, in the first run's folder if there is one.", metavar="DIR"),
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Execute the figure notebooks."""
    from spatialkit.viz.figures.command import make_figures

    make_figures(runs or [], out or (runs[0] if runs else Path()) / "figures", plugins or [])


@app.command()
def doctor(
    tdw: Annotated[
        Path | None,
        typer.Option(help="Also start the ThreeDWorld build, and save its pictures here.", metavar="DIR"),
    ] = None,
) -> None:
    """Check rendering, keys and TDW, and say how to fix each."""
    from spatialkit.doctor import doctor as check

    if not check(tdw):
        raise typer.Exit(1)


def main() -> None:
    # A batch system's notice gets the same orderly stop as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A folder's name may hold what a Windows pipe cannot show.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"\nWarning: {message}\n"
    try:
        app()
    except SpatialkitError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
