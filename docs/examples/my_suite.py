"""A suite of one question: which way do you face after some turns?"""

from spatialkit import extend

HEADINGS = ["north", "east", "south", "west"]


class Options(extend.Settings):
    length: int = 3


class Turning(extend.Suite):
    name, options_type = "turning", Options

    def setup(self, options, seed):  # all that is random, as plain data
        angles = extend.stream(seed, "angles").choice([90, 180, 270, 360], options.length).tolist()
        return {"scene": angles, "truth": HEADINGS[sum(angles) // 90 % 4]}

    def play(self, header, journal):  # yield each request, and receive its reply
        text = f"Face north and turn clockwise by {header.setup['scene']} degrees. Which way do you face?"
        asked = extend.Conversation(extend.Message("user", f"{text} End with FINAL ANSWER: and one word."))
        yield extend.Request("question/0", "question", asked, context=header.setup["truth"])

    def rows(self, episode):  # from the record alone, which may be unfinished
        answers = []
        for call in episode.calls.values():
            said = extend.read_answer(call.reply.readable, extend.one_of(HEADINGS))  # or None
            outcome = call.reply.outcome(said in HEADINGS)
            score = float(said == episode.header.setup["truth"])
            answers.append({"task": "heading", "outcome": outcome, "score": score})
        return extend.Rows({"floor": 0.25, "ceiling": 1.0}, answers=answers)
