"""A rooms question type: which of two objects is closer to a third?"""

import math

from spatialkit import extend


class Closer(extend.QuestionType):
    name = "closer"

    def draw(self, truth, rng):  # a question as plain data, with its true answer
        question = {"names": rng.choice(truth.objects(), 3, replace=False).tolist()}
        answer = self.solve(question, truth)
        return None if answer is None else (question, answer)

    def text(self, question):
        anchor, first, second = question["names"]
        return (
            f"In a straight line, is the {first} or the {second} closer to the {anchor}? Give its name alone."
        )

    def solve(self, question, belief_map):  # from any map: the truth, a sample or the agent's own
        anchor, *others = (belief_map.places[name] for name in question["names"])
        first, second = (math.hypot(other.x - anchor.x, other.y - anchor.y) for other in others)
        return None if first == second else question["names"][1 if first < second else 2]

    def guesses(self, question, objects):  # what can be answered without looking
        return question["names"][1:]
