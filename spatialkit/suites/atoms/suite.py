"""The atoms suite: one picture, one question and one call, for one spatial skill at a time."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from spatialkit.extend import (
    AMOUNT,
    UNREADABLE,
    Baseline,
    Control,
    Conversation,
    Credit,
    Episode,
    Fact,
    Figures,
    Frame,
    Grid,
    Header,
    HumanInput,
    Image,
    Journal,
    Json,
    Message,
    Needs,
    Play,
    Reading,
    Reply,
    Request,
    Rows,
    Suite,
    Training,
)
from spatialkit.suites.atoms import scoring
from spatialkit.suites.atoms.baselines import Blind, Limited, Oracle
from spatialkit.suites.atoms.drawing import with_rings
from spatialkit.suites.atoms.options import AtomsOptions
from spatialkit.suites.atoms.parsing import read_labels, spell
from spatialkit.suites.atoms.problems import labels_of, problem, prompt, summary
from spatialkit.suites.atoms.scoring import QUESTION
from spatialkit.suites.atoms.tasks import TASKS


def _picture(task: str, size: int, seed: int) -> Fact:
    return Fact({}, (Image.from_png(TASKS[task].picture(problem(task, size, seed))),))


def _with_answer_ringed(image: Image, scene: Json) -> tuple[Image, ...]:
    circles = [circle for label, *circle in scene["marks"] if label in scene["answer"]]
    return (Image.from_pixels(with_rings(image.pixels(), circles)),)


class _Needs(Needs):
    def most_images(self, options: AtomsOptions) -> int:
        return int(options.world == "vision")


class _Input(HumanInput):
    def controls(self, request: Request) -> list[Control]:
        if request.conversation.last.images:
            return []
        return [
            Control(str(label), str(label)) for label in sorted(labels_of(request.context.setup["scene"]))
        ]

    def grid(self, request: Request, episode: Episode) -> Grid | None:
        if not request.conversation.last.images:
            return None
        marks = episode.header.setup["scene"]["marks"]
        return Grid("picture", spots=[(str(label), x, y, radius) for label, x, y, radius in marks])

    def caution(self, request: Request, text: str) -> str | None:
        return UNREADABLE if read_labels(text) is None else None


class _Training(Training):
    def credit(self, header: Header, request: Request, reply: Reply) -> Credit:
        answer, truth = read_labels(reply.readable), header.setup["scene"]["answer"]
        info = {"ok": answer is not None, "answer": None if answer is None else spell(answer)}
        return Credit(float(answer == frozenset(truth)), info=info | {"truth": spell(truth)})

    def can_repeat(self, options: AtomsOptions) -> bool:
        return options.size < 3  # there are too many larger problems for two seeds to draw the same

    def export(self, header: Header, request: Request) -> Json:
        task, size = header.options["task"], header.options["size"]
        return {"task": task, "size": size, "answer": spell(header.setup["scene"]["answer"])}


class Atoms(Suite[AtomsOptions]):
    """Say which of the numbered things in a picture have some spatial property.

    Goal: Name a set of labels. Each task isolates one atom of spatial skill.
    Actions: None. One prompt takes one reply.
    Score: 1 for exactly the right set, and otherwise 0.
    Ending: After the reply.
    Levels: Six sizes, from a task's smallest to its largest.
    """

    name = "atoms"
    options_type = AtomsOptions
    baselines: ClassVar[Mapping[str, type[Baseline]]] = {"oracle": Oracle, "blind": Blind, "limited": Limited}
    needs, human_input, training = _Needs(), _Input(), _Training()
    ranges: ClassVar = {"missed": AMOUNT, "added": AMOUNT}
    atoms = {name: (task.atom,) for name, task in TASKS.items()}  # noqa: RUF012
    measures_atoms = True

    def setup(self, options: AtomsOptions, seed: int) -> Json:
        return {"scene": summary(options.task, options.size, seed)}

    def play(self, header: Header, journal: Journal) -> Play:
        task, size, world = (header.options[name] for name in ("task", "size", "world"))
        images: tuple[Image, ...] = ()
        if world == "vision":
            images = journal.keep("picture", lambda: _picture(task, size, header.seed)).images
        message = Message("user", prompt(task, size, header.seed, world), images)
        yield Request(QUESTION, "question", Conversation(message), header, wait=False)

    def rows(self, episode: Episode) -> Rows:
        return scoring.rows(episode)

    def frames(self, episode: Episode) -> list[Frame]:
        if QUESTION not in episode.calls:
            return []
        call, scene = episode.calls[QUESTION], episode.header.setup["scene"]
        asked, answer, truth = call.conversation.last, read_labels(call.reply.readable), set(scene["answer"])
        remark = ""
        if answer is not None and answer != truth:
            remark = f"Left out: {spell(truth - answer)}. Wrongly named: {spell(answer - truth)}."
        ringed = partial(_with_answer_ringed, asked.images[0], scene) if asked.images else None
        reading = Reading(QUESTION, "Answer", None if answer is None else spell(answer), spell(truth))
        return [
            Frame("Question", shown=asked.text, images=asked.images, with_goal=ringed),
            Frame(
                "Answer",
                said=call.reply.text,
                reasoning=call.reply.reasoning,
                images=asked.images,
                remark=remark,
                with_goal=ringed,
                readings=(reading,),
            ),
        ]

    def figures(self) -> Figures:
        from spatialkit.suites.atoms.figures import FIGURES

        return FIGURES


SUITE = Atoms()
