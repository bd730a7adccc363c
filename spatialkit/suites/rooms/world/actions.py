"""Reading a turn's actions out of a reply."""

import re
from dataclasses import dataclass

from spatialkit.core.errors import suggest
from spatialkit.core.reading.answer import read_answer
from spatialkit.core.reading.values import name_key, read_calls

MOTIONS = ("JumpTo", "Rotate")
FINALS = ("Observe", "Query", "Term")
MAX_ACTIONS = 200
_VERBS = {verb.lower(): verb for verb in MOTIONS + FINALS} | {"goto": "JumpTo", "terminate": "Term"}
_BARE_FINAL = re.compile(r"(?:^|(?<=[,\[\n])) {0,9}(observe|term)(?=[\s\]]{0,9}$)", re.I)
# What stands where an action would, and is meant as one, must not be passed over as prose.
_ITEM = r"(?:^|[,;:\[\n]) {0,9}(?:\d{1,3}[.)] {0,3}|- {0,3})?"
_UNBRACKETED = re.compile(_ITEM + r"(jump[_ ]?to|go[_ ]?to|rotate|query)\b(?! {0,3}\([^()]{0,2000}\))", re.I)
_MISNAMED = re.compile(
    _ITEM + r"(?:(\w{1,30}) {1,3}\([^()]{0,60}\)|(turn) (?:left|right|around|[-+]?\d{2,3}°?)) {0,3}[,\]]",
    re.I,
)
_SPACED_JUMP = re.compile(r"\b(?:jump|go) to(?= {0,3}\()", re.I)
_REPORT = re.compile(r"(?<=\bterm\()(?:[^()]|\([^()]{0,200}\)){1,2000}(?=\))", re.I)
# A tool call's `moves` come before the call itself.
_MOVES = re.compile(
    r'\b(Observe\(|Query\((?:name="[^"]*")?)(?:, )?moves=("(?:[^"\\]|\\.)*"|\[[^\]]*\])(?:, )?'
)
_ARGUMENT_NAME = re.compile(r"^\w{1,20} ?= ?")


@dataclass(frozen=True, slots=True)
class Action:
    """One verb with its argument, as written."""

    verb: str
    argument: str = ""

    def __str__(self) -> str:
        return f"{self.verb}({self.argument})"


@dataclass(frozen=True, slots=True)
class ParsedTurn:
    """Motions and then one final action; or no actions, and what is wrong with the reply."""

    actions: tuple[Action, ...] = ()
    fault: str | None = None
    illegal: tuple[Action, ...] = ()  # actions that could be read, but make no valid turn


def _unknown(name: str) -> ParsedTurn:
    return ParsedTurn(fault=f"There is no action {name}. {suggest(name, MOTIONS + FINALS)}")


def read_actions(answer: str) -> ParsedTurn:
    """The actions in an answer, in any order. Whatever looks like an action but is none is a fault."""
    answer = _REPORT.sub(lambda report: re.sub("[()]", " ", report[0]), _SPACED_JUMP.sub("JumpTo", answer))
    if broken := _UNBRACKETED.search(answer):
        return ParsedTurn(fault=f"{broken[1]} needs its argument in round brackets.")
    for listed in _MISNAMED.finditer(answer):
        if name_key(name := listed[1] or listed[2]) not in _VERBS:
            return _unknown(name)
    actions = []
    for name, argument in read_calls(answer):
        verb = _VERBS.get(name_key(name))
        if verb:
            actions.append(Action(verb, _ARGUMENT_NAME.sub("", argument).strip("\"' ") if argument else ""))
        elif f"{name}(" in answer:  # with a space before the bracket it is prose
            return _unknown(name)
    if not answer.endswith(")") and (bare := _BARE_FINAL.search(answer)):
        actions.append(Action(_VERBS[bare[1].lower()]))
    if len(actions) > MAX_ACTIONS:
        return ParsedTurn(fault=f"A turn holds at most {MAX_ACTIONS} actions.")
    return ParsedTurn(tuple(actions))


def _broken_rule(actions: tuple[Action, ...]) -> str | None:
    *motions, last = actions
    if early := next((action for action in motions if action.verb in FINALS), None):
        return f"{early.verb} ends a turn, so nothing may follow it."
    if last.verb not in FINALS:
        return "A turn must end with Observe(), Query(name) or Term()."
    return "Term() must be the only action of its turn." if last.verb == "Term" and motions else None


def _turns(text: str, has_tools: bool) -> list[ParsedTurn]:
    plan = read_actions(text)
    if not plan.actions:
        return [plan] if plan.fault else []
    if has_tools and plan.actions[-1].verb in MOTIONS:
        plan = ParsedTurn((*plan.actions, Action("Observe")))
    rule = _broken_rule(plan.actions)
    return [ParsedTurn(fault=rule, illegal=plan.actions) if rule else plan]


def read_turn(reply: str, has_tools: bool = False) -> ParsedTurn:
    """A reply's turn. With tools, a last motion ends in Observe, as some models make one call in a reply."""
    if has_tools:
        reply = _MOVES.sub(lambda call: re.sub(r'\\n|[\\"\[\]]', "", call[2]) + f", {call[1]}", reply)
    plan = read_answer(reply, lambda text: _turns(text, has_tools), lambda plan: not plan.fault)
    return plan or ParsedTurn(fault="No action was found after the answer label.")
