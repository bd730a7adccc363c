"""A stand-in for ThreeDWorld's Unity build, which speaks its wire protocol and casts rays for its pictures.

It refuses any command or parameter that is not in the reference table, and fetches nothing: a library model
is drawn as its bounding box. It shares no code with spatialkit. STAND_IN_LOG names a JSON Lines file that
gets the world's state at each picture, and STAND_IN_FAULT a way to misbehave.
"""

import io
import json
import os
import sys
import time
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import PIL.Image
import tdw
import zmq
from tdw.FBOutput import ImagePass, Images, QuitSignal, SegmentationColors
from tdw.flatbuffers import Builder

FAULT = os.environ.get("STAND_IN_FAULT")
SIMPLE = {"int": int, "float": int | float, "bool": bool, "string": str}
RECORDS = {"Vector3": "xyz", "Quaternion": "xyzw", "Color": "rgba"}
SETTINGS = {
    "set_error_handling", "load_scene", "create_empty_environment", "simulate_physics", "set_post_process",
    "set_shadow_strength", "set_ambient_intensity", "set_img_pass_encoding", "set_pass_masks",
    "create_avatar", "set_camera_clipping_planes", "set_screen_size", "set_field_of_view",
    "teleport_avatar_to", "look_at_position",
}  # fmt: skip


def validate(command, table):
    """The table lists an enumeration's values among the parameters, with a sentence or nothing for a type."""
    given = dict(command)
    name = given.pop("$type")
    if name not in table:
        raise ValueError(f"unknown command {name}")
    values = {key for key, row in table[name].items() if not row["type"] or row["type"].endswith(".")}
    rows = {key: row for key, row in table[name].items() if key not in values}
    if wrong := (given.keys() - rows.keys()) | {k for k in rows if rows[k]["required"] and k not in given}:
        raise ValueError(f"{name}: unknown or missing {sorted(wrong)}")
    for key, value in given.items():
        if not fits(value, rows[key]["type"], values):
            raise ValueError(f"{name}: bad {key}")


def fits(value, kind, values):
    if kind.endswith("[]"):
        return isinstance(value, list) and all(fits(item, kind[:-2].strip(), values) for item in value)
    if kind in RECORDS:
        return set(value) == set(RECORDS[kind]) and all(fits(v, "float", ()) for v in value.values())
    if kind == "PassMask":
        return value in ("_img", "_id")
    return isinstance(value, SIMPLE[kind]) if kind in SIMPLE else value in values


@cache
def library(name):
    return json.loads((Path(tdw.__file__).parent / "metadata_libraries" / name).read_text("utf-8"))["records"]


def xyz(vector):
    return np.array([vector[axis] for axis in "xyz"], float)


def matrix(quaternion):
    x, y, z = xyz(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * quaternion["w"] * cross + 2 * cross @ cross


class Body:
    def __init__(self, command):
        self.name = command["name"]
        record = library("models_special.json" if self.name.startswith("prim_") else "models_core.json")[
            self.name
        ]
        if command["url"] not in record["urls"].values() or xyz(command["rotation"]).any():
            raise ValueError(
                f"{self.name}: not the library's address, or turned in a way that is not modelled"
            )
        corners = np.array([xyz(point) for point in record["bounds"].values()])
        self.low, self.high = corners.min(axis=0), corners.max(axis=0)
        self.position, self.scale, self.turn = xyz(command["position"]), np.ones(3), np.eye(3)
        self.colour = np.array([0.6, 0.5, 0.4])

    def frame(self):
        """The centre of the bounding box, and its half axes as columns."""
        stretch = self.turn * self.scale
        return self.position + stretch @ (self.low + self.high) / 2, stretch * (self.high - self.low) / 2

    def distances(self, eye, rays):
        centre, axes = self.frame()
        inverse = np.linalg.inv(axes)
        start, along = inverse @ (eye - centre), rays @ inverse.T + 1e-12
        ends = (-1 - start) / along, (1 - start) / along
        enter, leave = np.minimum(*ends).max(axis=-1), np.maximum(*ends).min(axis=-1)
        if round_axes := {"prim_sphere": [0, 1, 2], "prim_cyl": [0, 2]}.get(self.name):
            start, along = start[round_axes], along[..., round_axes]
            a, b = (along**2).sum(axis=-1), along @ start
            with np.errstate(invalid="ignore"):
                root = np.sqrt(b * b - a * (start @ start - 1))
            enter, leave = np.maximum(enter, (-b - root) / a), np.minimum(leave, (-b + root) / a)
        return np.where((enter <= leave) & (enter > 0), enter, np.inf)


def id_colour(number):
    return list((number * 40503 % 0xFFFFFF + 1).to_bytes(3, "little"))


def photograph(bodies, settings):
    width, height = (settings["set_screen_size"][side] for side in ("width", "height"))
    eye = xyz(settings["teleport_avatar_to"]["position"])
    ahead = xyz(settings["look_at_position"]["position"]) - eye
    ahead /= np.linalg.norm(ahead)
    right = np.cross([0, 1, 0], ahead)  # Unity is left-handed: facing +z, +x is on the right
    camera = np.array([right, np.cross(right, ahead), ahead])  # right, down, ahead
    focal = height / 2 / np.tan(np.radians(settings["set_field_of_view"]["field_of_view"] / 2))
    rows, columns = np.mgrid[:height, :width] + 0.5
    rays = np.dstack([columns - width / 2, rows - height / 2, np.full_like(rows, focal)]) / focal @ camera
    depth = np.full((height, width), np.inf)
    picture, ids = np.zeros((2, height, width, 3), np.uint8)
    for number, body in bodies.items():
        centre, axes = body.frame()
        corners = (centre + np.array(list(product((-1, 1), repeat=3))) @ axes.T - eye) @ camera.T
        window = np.s_[:, :]
        if corners[:, 2].max() <= 0:
            continue
        if corners[:, 2].min() > 0:
            spots = np.maximum(focal * corners[:, :2] / corners[:, 2:] + (width / 2, height / 2), 0).astype(
                int
            )
            window = tuple(slice(spots[:, axis].min(), spots[:, axis].max() + 1) for axis in (1, 0))
        distances = body.distances(eye, rays[window])
        nearer = distances < depth[window]
        depth[window][nearer] = distances[nearer]
        picture[window][nearer], ids[window][nearer] = 255 * body.colour, id_colour(number)
    return (picture[::-1], ids[::-1]) if FAULT == "upside down" else (picture, ids)


def table_of(builder, module, **fields):
    name = module.__name__.rpartition(".")[2]
    getattr(module, f"{name}Start")(builder)
    for key, value in fields.items():
        getattr(module, f"{name}Add{key}")(builder, value)
    return getattr(module, f"{name}End")(builder)


def vector_of(builder, values, prepend):
    builder.StartVector(4, len(values), 4)
    for value in reversed(values):
        prepend(value)
    return builder.EndVector(len(values))


def frame_of(builder, kind, root):
    builder.Finish(root)
    raw = bytes(builder.Output())
    return (int.from_bytes(raw[:4], "little") + 4).to_bytes(4, "little") + kind + raw[4:]


def images_frame(pictures):
    builder, passes = Builder(0), []
    for mask, pixels in enumerate(pictures, 1):
        PIL.Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
        data = builder.CreateByteVector(png.getvalue())
        passes.append(table_of(builder, ImagePass, PassMask=mask, Image=data, Extension=1))
    passes = vector_of(builder, passes, builder.PrependUOffsetTRelative)
    return frame_of(builder, b"imag", table_of(builder, Images, Passes=passes))


def colours_frame(numbers):
    builder = Builder(0)
    ids = vector_of(builder, numbers, builder.PrependInt32)
    colours = vector_of(builder, [part for n in numbers for part in id_colour(n)], builder.PrependInt32)
    return frame_of(builder, b"segm", table_of(builder, SegmentationColors, Ids=ids, Colors=colours))


def quit_frame(ok):
    builder = Builder(0)
    return frame_of(builder, b"quit", table_of(builder, QuitSignal, Ok=ok))


def log(**entry):
    with Path(os.environ["STAND_IN_LOG"]).open("a") as file:
        file.write(json.dumps({"pid": os.getpid(), **entry}) + "\n")


def obey(command, bodies, settings):
    name = command["$type"]
    if "avatar_id" in command and command["avatar_id"] != settings["create_avatar"]["id"]:
        raise ValueError(f"{name}: no such avatar")
    if name in SETTINGS:
        settings[name] = command
    elif name == "send_version":
        yield bytes(4) + b"vers" + bytes([1, 6]) + b"1.13.0" + b"stand-in"
    elif name == "add_object" and command["id"] not in bodies:
        bodies[command["id"]] = Body(command)
    elif name == "destroy_object":
        del bodies[command["id"]]
    elif name == "set_kinematic_state":
        bodies[command["id"]].is_kinematic = command["is_kinematic"]
    elif name == "scale_object":
        bodies[command["id"]].scale *= xyz(command["scale_factor"])
    elif name == "rotate_object_to":
        bodies[command["id"]].turn = matrix(command["rotation"])
    elif name == "set_color":
        bodies[command["id"]].colour = np.array([command["color"][shade] for shade in "rgb"])
    elif name == "send_segmentation_colors":
        yield colours_frame([number for number in command["ids"] if bodies[number].is_kinematic])
    elif name == "send_images":
        if FAULT == "hang":
            time.sleep(600)
        if FAULT == "crash":
            os._exit(3)
        if FAULT == "error":
            raise ValueError("a model could not be fetched")
        frames = [(body.name, *(part.tolist() for part in body.frame())) for body in bodies.values()]
        log(bodies=frames, eye=settings["teleport_avatar_to"], target=settings["look_at_position"])
        yield images_frame(photograph(bodies, settings))
    elif name == "terminate":
        log(terminated=True)
        yield quit_frame(True)
    else:
        raise ValueError(f"{name} is not modelled")


def main():
    table = json.loads((Path(os.environ["SPATIALKIT_REFERENCE"]) / "tdw-commands.json").read_text("utf-8"))
    log(started=True)
    if FAULT == "silent":
        time.sleep(600)
    socket, bodies, settings = zmq.Context().socket(zmq.REQ), {}, {}
    socket.connect(f"tcp://127.0.0.1:{sys.argv[1].removeprefix('-port ')}")
    socket.send(b"0")
    frames = []
    while not any(frame[4:8] == b"quit" for frame in frames) and socket.poll(600_000):
        commands, frames = socket.recv_json(), []
        if FAULT == "deaf":
            socket.send_multipart([bytes(4) + b"ftre", bytes(4)])
            commands = socket.recv_json()
        try:
            for command in commands:
                validate(command, table["commands"])
                frames += obey(command, bodies, settings)
        except (ValueError, KeyError) as error:
            log(refused=repr(error))
            frames = [quit_frame(False)]
        socket.send_multipart([*frames, (1).to_bytes(4, "big")])
    socket.context.destroy(linger=5000)


if __name__ == "__main__":
    main()
