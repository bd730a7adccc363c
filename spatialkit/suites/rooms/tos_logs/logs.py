"""One of the authors' episode folders as an ordinary episode."""

import json
import re
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from string import ascii_uppercase

from spatialkit.core.episode import Call, Episode, Fact, Header, Json
from spatialkit.core.errors import InputError, RecordError
from spatialkit.core.headers import upgrade
from spatialkit.core.messages import Conversation, Message, Reply
from spatialkit.core.notices import warn
from spatialkit.core.options import as_given, unchecked
from spatialkit.core.parts import Importer
from spatialkit.core.reading.labels import final_answer
from spatialkit.suites.rooms import prompts
from spatialkit.suites.rooms.levels import PAPER_QUESTIONS, PAPER_RULES
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.play import kind_of
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.guessing import blind_answer
from spatialkit.suites.rooms.tos_logs.files import LoggedMessage, LoggedQuestion, LoggedTurn, State, read_log
from spatialkit.suites.rooms.tos_logs.following import follow
from spatialkit.suites.rooms.tos_logs.questions import rebuild
from spatialkit.suites.rooms.world.exploration import Exploration
from spatialkit.suites.rooms.world.generate import Layout
from spatialkit.suites.rooms.world.scene import Scene

STATE, EXPLORING = "history_state.json", "exploration_turn_logs.json"
REVISING, QUESTIONS = "false_belief_turn_logs.json", "evaluation_turn_logs.json"
MESSAGES = "messages.json"
ABLATIONS = {
    "evaluation_turn_logs_prompt_cogmap.json": "map_first",
    "evaluation_turn_logs_use_gt_cogmap.json": "true_map",
    "evaluation_turn_logs_use_model_cogmap.json": "own_map",
}
FULL_SET = 27
AUTHORS_PROTOCOL = 0  # their prompts and rules; ours count from 1
# The image-clue variants and RotDual are left out, as they are from the published averages.
TASK_NAMES = {
    "Direction": "direction",
    "Pov": "persp.take",
    "BackwardPovText": "perc.dec",
    "Action2View": "act2view",
    "View2ActionText": "view2act",
    "AlloMapping": "alloc.map",
    "Rot": "ment.rot",
    **dict.fromkeys(("Location2View", "Action2Location"), "loc2view"),
    **dict.fromkeys(("View2LocationText", "Location2Action", "Location2ActionText"), "view2loc"),
}
_NO_PROMPT = Conversation(Message("user", "(imported without its prompt)"))


class AuthorsLogs(Importer):
    """The reader of the logs that the Theory of Space code writes."""

    def find(self, folder: Path) -> list[Path]:
        """Episodes' folders, and the files of their ablations.

        A folder that has lost its state file is listed too, so that it is reported and not passed over.
        """
        files = list(folder.rglob("*.json"))
        folders = {path.parent for path in files if path.name in (STATE, EXPLORING, QUESTIONS)}
        return sorted([*folders, *(path for path in files if path.name in ABLATIONS)])

    def read(self, path: Path) -> Episode:
        """Read an episode. An ablation is the same exploring with other questions, and no revision phase."""
        try:
            return _episode(path.parent, path.name) if path.name in ABLATIONS else _episode(path, QUESTIONS)
        except InputError as fault:
            raise RecordError(str(fault)) from None

    def add_pictures(self, episode: Episode, scenes: Path) -> None:
        from spatialkit.suites.rooms.tos_logs.pictures import add_pictures

        add_pictures(episode, scenes)


def _turns(path: Path) -> list[LoggedTurn]:
    logged = read_log(path, missing=[])
    if not isinstance(logged, list):
        raise InputError(f"{path}: needs a list of turns")
    return [LoggedTurn.parse(turn, f"{path}: turn {number}") for number, turn in enumerate(logged, 1)]


def _route(path: Path, state: State) -> list[LoggedTurn]:
    """The proxy's turns, which a passive log has only in its first message."""
    logged = read_log(path, missing=[])
    if not isinstance(logged, list):
        raise InputError(f"{path}: needs a list of messages")
    text = "\n".join(LoggedMessage.parse(message, str(path)).content for message in logged)
    steps = re.findall(r"(?m)^\d+\. Actions: (\[.*?\])", text)
    turns = [LoggedTurn(assistant_raw_message=step, is_last_exp=step == "[Term()]") for step in steps]
    if len(turns) > 1 and turns[-1].is_last:  # the one pose that is logged checks the whole route
        turns[-2] = turns[-2].model_copy(update={"agent_state": state.agent_dict})
    return turns


def _episode(folder: Path, questions: str) -> Episode:
    raw = read_log(folder / STATE)
    state = State.parse(raw, str(folder / STATE))
    scene = state.room_dict.scene(state.agent_dict, folder / STATE)
    passive, scaffold = state.observation_config.exp_type == "passive", ABLATIONS.get(questions, "none")
    exploring = _route(folder / MESSAGES, state) if passive else _turns(folder / EXPLORING)
    revising = [] if passive or questions != QUESTIONS else _turns(folder / REVISING)
    if revising and not revising[-1].is_last:
        warn(f"{folder / REVISING} is unfinished, so that phase is left out.")
        revising = []
    room = next(filter(None, (turn.false_belief_log.room_state for turn in revising)), None)
    changed = room.scene(state.agent_dict, folder / REVISING) if room else None
    if revising and (changed is None or changed.entities.keys() != scene.entities.keys()):
        raise InputError(
            f"{folder / REVISING}: room_state: the changed scene is missing, or has other objects"
        )
    setup: Json = {"scene": scene.to_dict(), "scenario": None, "changed": changed and changed.to_dict()}
    episode = Episode(_header(folder, raw, state, scaffold, setup | {"questions": []}), status="done")
    in_words = "These are the Theory of Space authors' logs. What the model was shown is given in our words."
    episode.facts["briefing"] = Fact({"text": in_words})
    if not exploring:
        episode.header.setup["final_pose"] = state.agent_dict.pose.to_dict()
    world = Exploration(scene)
    lengths = _context_lengths([*exploring, *revising])
    _replay(episode, world, exploring, None if passive else lengths)
    if changed:
        world.revise(changed)
        _replay(episode, world, revising, lengths)
    if exploring and not exploring[-1].is_last:
        episode.status = "stopped"
    _add_questions(episode, folder / questions, scene)
    if 0 < (logged := len(episode.header.setup["questions"])) < FULL_SET:
        warn(
            f"{folder / questions} logs {logged} of the paper's {FULL_SET} questions. Its score is the "
            "mean of those, and cannot be read beside the published ones."
        )
    if 0 < (lost := sum("blind" not in each for each in episode.header.setup["questions"])) < logged:
        warn(
            f"{folder / questions}: {lost} of {logged} questions could not be rebuilt, so the episode has no "
            "floor, ceiling or split of its loss. The table `answers` has those of the other questions."
        )
    return episode


def _header(folder: Path, raw: Json, state: State, scaffold: str, setup: Json) -> Header:
    condition = state.observation_config
    passive, rooms = condition.exp_type == "passive", len(Scene.from_dict(setup["scene"]).floor)
    model = raw.get("model_config")
    name = model.get("model_name") if isinstance(model, dict) else None
    if not isinstance(name, str):
        raise InputError(f"{folder / STATE}: model_config.model_name: is missing")
    # Two folders may hold one model with other settings, so the folder's name is the better label.
    parts = folder.resolve().parts
    world_at = next((i for i in range(len(parts) - 1, 1, -1) if parts[i] == condition.render_mode), None)
    label = parts[world_at - 2] if world_at and re.fullmatch(r"[0-9a-f]{8,}", parts[world_at - 1]) else name
    label += "" if condition.prompt_config.enable_think else " (nothink)"
    given: Json = {"world": condition.render_mode, "mode": condition.exp_type, "scaffold": scaffold}
    given |= {"proxy": condition.proxy_agent if passive else None, "rooms": None if rooms == 3 else rooms}
    options = as_given(RoomsOptions.parse(given, str(folder / STATE)))
    options["revision"] = None  # not a condition there: it is run later, and perhaps on some scenes only
    if condition.render_mode == "vision":
        options["renderer"] = "dataset"
    header = upgrade(Header("", "rooms", AUTHORS_PROTOCOL, label, "model", state.seed, options, setup))
    words = (
        label,
        condition.render_mode,
        condition.exp_type,
        options["proxy"],
        None if scaffold == "none" else scaffold,
        f"seed{state.seed}",
        header.scene_id[:6],
    )
    return replace(header, episode="-".join(("authors", *filter(None, words))))


def _add(episode: Episode, asked: str, number: int, text: str | None) -> None:
    if text is not None:
        episode.calls[f"{asked}/{number}"] = Call(kind_of(asked), _NO_PROMPT, Reply(text))


def _context_lengths(turns: list[LoggedTurn]) -> list[int | None]:
    """The characters of the history after each turn. A turn's feedback is logged with the next."""
    if not turns or not turns[0].user_message:
        return [None] * len(turns)
    feedback = [*(len(turn.user_message) for turn in turns[1:]), 0]
    added = (len(turn.assistant_raw_message) + shown for turn, shown in zip(turns, feedback, strict=True))
    return [len(turns[0].user_message) + length for length in accumulate(added)]


def _replay(
    episode: Episode, world: Exploration, turns: list[LoggedTurn], lengths: list[int | None] | None
) -> None:
    """Add logged turns to an episode. A proxy's have no `lengths`, and are not the model's replies."""
    for logged in turns:
        turn, flag = follow(world, logged)
        number = world.commit(turn).number
        shown = {**turn.to_dict(), "text": prompts.feedback(turn, PAPER_RULES), "log": flag}
        episode.facts[f"turn/{number}"] = Fact(shown)
        if lengths is None:
            continue
        if length := lengths[number - 1]:
            shown["context_chars"] = length
        _add(episode, "act", number, logged.assistant_raw_message)
        revised_map = logged.false_belief_log.cogmap_log.original_response
        _add(episode, "global", number, logged.probe("global") if revised_map is None else revised_map)
        _add(episode, "local", number, logged.probe("local"))
        log = logged.exploration_log
        letters = dict(zip(ascii_uppercase, log.all_candidate_coords, strict=False))
        if unseen := [letter for letter, cell in letters.items() if cell in log.all_correct_coords]:
            cells = {letter: list(cell) for letter, cell in letters.items()}
            episode.facts[f"fog/{number}"] = Fact({"letters": cells, "unseen": unseen})
            _add(episode, "fog", number, logged.probe("fog_probe"))


def _add_questions(episode: Episode, path: Path, scene: Scene) -> None:
    truth, layout = BeliefMap.of(scene), unchecked(Layout, {"rooms": len(scene.floor)})
    by_class, questions = read_log(path, missing={}), episode.header.setup["questions"]
    if not isinstance(by_class, dict):
        raise InputError(f"{path}: needs questions by task")
    for name, items in by_class.items():
        if not (task := TASK_NAMES.get(name.removesuffix("EvaluationTask"))):
            continue
        if not isinstance(items, dict):
            raise InputError(f"{path}: {name}: needs questions by id")
        for key, item in items.items():
            log = LoggedQuestion.parse(item, f"{path}: {name}.{key}").evaluation_log
            if log.score is None:
                continue
            _add(episode, "question", len(questions), log.user_answer)
            text, stored = log.evaluation_data.question, log.evaluation_data.answer
            if question := rebuild(task, text, stored, truth):
                question["blind"] = blind_answer(
                    question_type(task), question, truth, layout, PAPER_QUESTIONS
                )
            else:
                answer = final_answer(log.user_answer) or None
                question = {"task": task, "truth": _truth_in_words(stored), "answer": answer}
            questions.append(question | {"text": text or None, "recorded": float(log.score)})


def _truth_in_words(answer: object) -> str | None:
    if isinstance(answer, dict):
        answer = next((answer[key] for key in ("answer", "coord", "minimal_plan") if key in answer), None)
    return answer if answer is None or isinstance(answer, str) else json.dumps(answer)
