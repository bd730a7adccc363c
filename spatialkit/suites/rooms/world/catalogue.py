"""The names that generated scenes use. Seeds depend on the order of these lists."""

WITH_FRONT = (
    "chair", "sofa", "bed", "toilet", "piano", "television", "laptop", "desk lamp", "alarm clock", "camera",
    "teapot", "watering can", "boot", "car", "truck", "bus", "train", "tractor", "airplane", "helicopter",
    "bicycle", "shopping cart", "duck", "cat", "horse", "elephant", "teddy bear", "robot", "snowman",
    "penguin",
)  # fmt: skip
WITHOUT_FRONT = (
    "table", "stool", "floor lamp", "plant", "vase", "candle", "bottle", "barrel", "bucket", "traffic cone",
    "beach ball", "cake", "mushroom", "umbrella", "gift box", "hourglass",
)  # fmt: skip
KINDS = WITH_FRONT + WITHOUT_FRONT

# A scene with more objects than kinds puts a colour before every name. The first five also name most doors.
COLOURS = (
    "yellow",
    "blue",
    "green",
    "red",
    "brown",
    "purple",
    "orange",
    "pink",
    "white",
    "black",
    "cyan",
    "gray",
)


def door_names(count: int) -> list[str]:
    """Names for doors: a colour alone while colours last, and otherwise with a number, as "red door 2"."""
    if count <= len(COLOURS):
        return [f"{colour} door" for colour in COLOURS[: max(count, 5)]]
    return [f"{COLOURS[i % len(COLOURS)]} door {i // len(COLOURS) + 1}" for i in range(count)]
