"""Scripts that stand in for a model. Each reads only its prompt."""

import re

import nbformat

from spatialkit.viz.figures.bundled import bundled

NOTEBOOK = bundled("notebooks") / "methods.ipynb"
_defined = {}
for _cell in nbformat.read(NOTEBOOK, 4).cells:
    if "stand-in" in _cell.metadata.get("tags", ()):
        exec(_cell.source, _defined)
ONE_ROOM = _defined["stand_in_options"]


def short_memory(messages):
    """The comparison notebook's stand-in, which forgets all but its last six messages."""
    return _defined["scripted_stand_in"](messages)[0]


# A board simulator in complex numbers, written from the prompt's rules and not from the suite's code.
_SIMULATOR = r"""
import re
WAYS = {"east": 1, "north": 1j, "west": -1, "south": -1j}
OWN = {"forward": 1, "left": 1j, "backward": -1, "right": -1j}
size = int(re.search(r"square of (\d+)", text).group(1))
at, faces = {}, {}
for who, x, y, way in re.findall(r"(\w+) is at \((\S+), (\S+)\), facing (\w+)", text):
    at[who], faces[who] = float(x) + float(y) * 1j, WAYS[way] + 0j

def wrap(offset):
    return (offset + size / 2) % size - size / 2

for who, verb, how in re.findall(r"\d\. \w+ (\w+) (moves|rotates) (\w+)", text):
    step = faces[who] * OWN[how] if verb == "moves" else 0
    turn = [1, 1j, -1, -1j][int(how) // 90 % 4] if verb == "rotates" else 1
    centre = at[who]
    for each in list(at) if who == "board" else [who]:
        at[each], faces[each] = centre + (at[each] - centre) * turn + step, faces[each] * turn
    offset = at[who] - at["board"]
    at[who] = at["board"] + wrap(offset.real) + wrap(offset.imag) * 1j

def seen(who, viewer):
    return (at[who] - at[viewer]) / faces[viewer] * 1j

def word(words, value):
    return [name for name in words if words[name] == value][0]

asked = text.split("Question\n")[1]
names = re.findall(r"(?:the|particle) (board|[A-Z])\b", asked)
if "Which tile" in asked:
    spot = seen(names[0], "board")
    column, row = int(spot.real + size / 2), int(spot.imag + size / 2)
    print(row * size + (size - column if row % 2 else column + 1))
elif "Where is" in asked:
    spot = seen(names[0], names[1]) if "as seen from" in asked else at[names[0]]
    print((spot.real, spot.imag))
elif "compared with" in asked:
    print(word(OWN, faces[names[0]] / faces[names[1]]))
else:
    print(word(WAYS, faces[names[0]]))
"""


def programmer(messages):
    """Writes a simulator if it is offered Python, and answers with what that prints. Otherwise it guesses."""
    asked = messages[-1]["content"]
    if output := re.match(r"Output:\n(.*)", asked):
        return f"FINAL ANSWER: {output[1]}"
    problem, offered, _ = asked.partition("Before you answer, you may run Python")
    return f"```python\ntext = {problem!r}\n{_SIMULATOR}```" if offered else "FINAL ANSWER: north"
