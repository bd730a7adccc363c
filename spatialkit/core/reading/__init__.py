"""Reading replies. `answer.py` states the rule. Nothing here raises, whatever the text."""
