# Accuracy against the number of actions, with an agent that now and then skips one.
suite: board
agents: [blind, forgetful, oracle]
seeds: 0-329
out: runs/board
