"""The Gymnasium spaces that all suites share: text in, text and images out."""

from typing import Any

import numpy as np
from gymnasium import spaces


class AnyText(spaces.Text):
    """Any string at all, since no reply is out of bounds."""

    def __init__(self) -> None:
        super().__init__(max_length=40)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


def observation_space(height: int = 512, width: int = 512) -> spaces.Dict:
    image = spaces.Box(0, 255, (height, width, 3), np.uint8)
    return spaces.Dict({"text": AnyText(), "images": spaces.Sequence(image)})
