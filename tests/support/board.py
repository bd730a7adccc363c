"""A second board simulator, which shares no code with the first.

Each mover is a homogeneous matrix in its carrier's frame, whose columns are its right, its forward and its
origin. The first simulator holds world poses instead.
"""

import numpy as np

QUARTER = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]])
TURN = {90 * n: np.linalg.matrix_power(QUARTER, n) for n in range(5)}
MIRROR = np.diag([-1, 1, 1.0])
FACING = {"north": 0, "west": 90, "south": 180, "east": 270}
POINTING = {"forward": 0, "left": 90, "backward": 180, "right": 270}
AXES = {name: TURN[angle][:, 1] for name, angle in (FACING | POINTING).items()}


def shift(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def inverse(matrix):
    back = np.eye(3)
    back[:2, :2] = matrix[:2, :2].T
    return back @ shift(*-matrix[:2, 2])


def is_mirrored(matrix):
    return bool(np.linalg.det(matrix) < 0)


def angle_name(matrix, names):
    return next(name for name in names if (matrix[:, 1] == AXES[name]).all())


class Matrices:
    def __init__(self, problem):
        self.particles, trays = list(problem["particles"]), problem.get("trays", {})
        self.size = {"board": problem["size"]} | {name: tray["size"] for name, tray in trays.items()}
        self.parent, self.local = {}, {}
        for name, at in {"board": problem["board"], **trays, **problem["particles"]}.items():
            self.parent[name] = None if name == "board" else at.get("on", "board")
            pose = shift(*at["position"]) @ TURN[FACING[at["facing"]]]
            self.put(name, pose @ MIRROR if at.get("flipped") else pose)

    def world(self, name):
        return self.world(self.parent[name]) @ self.local[name] if name in self.parent else np.eye(3)

    def put(self, name, pose):
        local = self.local[name] = inverse(self.world(self.parent[name])) @ pose
        size = self.size.get(self.parent[name], np.inf)
        for axis in (0, 1):
            while abs(local[axis, 2]) > size / 2:
                local[axis, 2] -= np.sign(local[axis, 2]) * size

    def slide(self, name, vector):
        self.put(name, shift(*vector[:2]) @ self.world(name))

    def seen(self, name, viewer):
        return inverse(self.world(viewer)) @ self.world(name)

    def act(self, action):
        who = action["who"]
        if isinstance(who, dict):
            others = [name for name in self.particles if name != who["of"]]
            reach = [self.seen(name, who["of"])[:, 2] @ AXES[who["farthest"]] for name in others]
            who = others[np.argmax(reach)]
        [verb] = action.keys() - {"who", "steps", "frame"}
        value, steps, own, pose = action[verb], action.get("steps", 1), self.local[who], self.world(who)
        match verb:
            case "move":
                frame = np.eye(3) if value in FACING else self.world(action.get("frame", who))
                self.slide(who, steps * frame @ AXES[value])
            case "rotate":
                self.local[who] = own @ TURN[360 - value if is_mirrored(pose) else value]
            case "turn":
                self.local[who] = own @ TURN[POINTING[value]]
            case "flip":
                self.local[who] = own @ MIRROR
            case "face_as":
                self.local[who] = own @ TURN[POINTING[angle_name(self.seen(value, who), POINTING)]]
            case "turn_towards":
                self.local[who] = own @ TURN[180 + 90 * int(np.sign(self.seen(value, who)[0, 2]))]
            case "towards":
                gap = (self.world(value) - pose)[:, 2]
                self.slide(who, steps * np.sign(gap) * np.eye(3)[np.argmax(abs(gap))])
            case "leap":
                self.slide(who, 2 * (self.world(value) - pose)[:, 2])
            case "push":
                self.slide(value, steps * pose[:, 1])
                self.slide(who, -steps * pose[:, 1])
            case "swap":
                other = self.world(value)
                self.parent[who], self.parent[value] = self.parent[value], self.parent[who]
                self.put(who, np.column_stack([pose[:, :2], other[:, 2]]))
                self.put(value, np.column_stack([other[:, :2], pose[:, 2]]))

    def poses(self):
        world = {name: self.world(name) for name in self.local}
        return {
            name: (
                *pose[:2, 2].tolist(),
                angle_name(pose, FACING),
                is_mirrored(pose),
                self.parent[name] or name,
            )
            for name, pose in world.items()
        }

    def answer(self, query):
        seen = self.seen(query["of"], query.get("relative_to"))
        if query["kind"] == "tile":
            size = self.size[self.parent[query["of"]]]
            numbers = np.arange(1, size * size + 1).reshape(size, size)
            numbers[1::2] = numbers[1::2, ::-1].copy()
            column, row = np.rint(self.local[query["of"]][:2, 2] + (size - 1) / 2).astype(int)
            return numbers[row, column]
        if query["kind"].endswith("location"):
            return tuple(seen[:2, 2].tolist())
        return angle_name(seen, POINTING if "relative_to" in query else FACING)


def by_matrices(problem):
    """Every mover's world pose, and the answer."""
    world = Matrices(problem)
    for action in problem["actions"]:
        world.act(action)
    return world.poses(), world.answer(problem["query"])
