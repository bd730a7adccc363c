"""The ideal observer: it samples scenes that fit what an agent saw, and gives the answer that scores best.

It gets only the briefing and the agent's views, and draws 200 scenes that fit them and the question's
wording. Its score is what a good guess earns, and not a bound. An agent may be lucky, or may know that level
0 keeps objects to a lattice in rooms of 6 by 6, which the observer does not.

With our pictures it gets the exact cell of everything in view, even of a hidden object, but does not read the
walls. With the authors' images it gets the text of each view. It guesses that an object never seen is in a
room 7 cells wide, and knows that a door closes a loop only once it was seen from both rooms. Where rooms are
not rectangles, it may put a thing seen from a doorway in the wrong room. If it finds no scene, the ceiling is
missing.
"""
