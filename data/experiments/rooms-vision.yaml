# The same scenes as text and as pictures, then changed behind the agent's back.
suite: rooms
agents: [scout]
seeds: 0-24
revision: true
vary:
  world: [text, vision]
out: runs/rooms-vision
