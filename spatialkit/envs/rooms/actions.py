"""Reading a turn's actions out of a reply."""

import re
from dataclasses import dataclass

from spatialkit.core.errors import suggest
from spatialkit.core.parsing import final_answer, name_key, read_calls, words

MOTIONS = ("JumpTo", "Rotate")
FINALS = ("Observe", "Query", "Term")
MAX_ACTIONS = 200
_VERBS = {verb.lower(): verb for verb in MOTIONS + FINALS} | {"goto": "JumpTo", "terminate": "Term"}
_BARE_FINAL = re.compile(r"(?:^|(?<=[,\[\n])) {0,9}(observe|term)(?=[\s\]]{0,9}$)", re.I)
_LISTED_VERB = re.compile(
    r"(?:^|[,\[\n]) {0,9}(jump_?to|go_?to|rotate|query)\b(?! {0,3}\([^()]{0,2000}\))", re.I
)
_ARGUMENT_NAME = re.compile(r"^\w{1,20} ?= ?")
_CHANGE_KINDS = {
    **dict.fromkeys(("position", "pos", "moved", "move", "location"), "position"),
    **dict.fromkeys(("orientation", "ori", "rotated", "rotation", "facing", "turned"), "orientation"),
}


@dataclass(frozen=True, slots=True)
class Action:
    verb: str
    argument: str = ""

    def __str__(self) -> str:
        return f"{self.verb}({self.argument})"


@dataclass(frozen=True, slots=True)
class Plan:
    """Motions and then one final action; or no actions, and what is wrong with the reply."""

    actions: tuple[Action, ...] = ()
    fault: str | None = None


def read_actions(answer: str) -> Plan:
    """The actions in an answer, in any order. Whatever looks like an action but is none is a fault."""
    if broken := _LISTED_VERB.search(answer):
        return Plan(fault=f"{broken[1]} needs its argument in round brackets.")
    actions = []
    for name, argument in read_calls(answer):
        verb = _VERBS.get(name_key(name))
        if verb:
            actions.append(Action(verb, _ARGUMENT_NAME.sub("", argument).strip("\"' ") if argument else ""))
        elif f"{name}(" in answer:  # with a space before the bracket it is prose
            return Plan(fault=f"There is no action {name}. {suggest(name, MOTIONS + FINALS)}")
    if not answer.endswith(")") and (bare := _BARE_FINAL.search(answer)):
        actions.append(Action(_VERBS[bare[1].lower()]))
    if len(actions) > MAX_ACTIONS:
        return Plan(fault=f"A turn holds at most {MAX_ACTIONS} actions.")
    return Plan(tuple(actions)) if actions else Plan(fault="No action was found after the answer label.")


def read_turn(reply: str) -> Plan:
    plan = read_actions(final_answer(reply))
    if plan.fault:
        return plan
    *motions, last = plan.actions
    if early := next((action for action in motions if action.verb in FINALS), None):
        return Plan(fault=f"{early.verb} ends a turn, so nothing may follow it.")
    if last.verb not in FINALS:
        return Plan(fault="A turn must end with Observe(), Query(name) or Term().")
    if last.verb == "Term" and motions:
        return Plan(fault="Term() must be the only action of its turn.")
    return plan


def read_changes(report: str) -> list[tuple[str, str]]:
    """(name key, kind) for each item of `name: kind, ...`. An item that lacks a kind gets "unknown"."""
    changes = []
    for item in re.split(r"[,;\n]", report):
        parts = words(item)
        kinds: list[str | None] = []
        while parts and (parts[-1] in _CHANGE_KINDS or (kinds and parts[-1] == "and")):
            kinds.append(_CHANGE_KINDS.get(parts.pop()))
        if parts and parts != ["none"]:
            changes += [("".join(parts), kind) for kind in kinds or ["unknown"] if kind]
    return changes
