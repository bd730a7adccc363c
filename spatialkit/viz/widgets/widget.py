"""What the widgets share: the line to a page, and a picture for where they cannot run."""

import json
import threading
from collections.abc import Callable, Mapping
from typing import Any

import anywidget
import traitlets
from IPython.core.getipython import get_ipython

from spatialkit.agents.keys import safe_description
from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Image
from spatialkit.records.format import encode
from spatialkit.viz.widgets.assets import read_asset, script

WIDGET_SCRIPT = script("grid", "player", "explorer", "widget")


def is_unattended() -> bool:
    """Whether nobody is there to type, as papermill and nbconvert tell the kernel."""
    shell: Any = get_ipython()
    request = shell.get_parent() if hasattr(shell, "kernel") else {}
    return request.get("content", {}).get("allow_stdin") is False


class Page(anywidget.AnyWidget):
    """A widget whose page talks to the kernel.

    The page asks for what it needs by name, so that a notebook never holds a run's data, and
    the widgets that earlier runs of a cell left behind are too small to slow a reload.
    """

    _ipython_display_ = None  # ipywidgets 7 would use this, and no picture would go with the widget
    _esm = WIDGET_SCRIPT
    _css = "".join(read_asset(f"{name}.css") for name in ("style", "player", "explorer"))
    _page = traitlets.Unicode().tag(sync=True)
    _still = traitlets.Unicode().tag(sync=True)  # for a saved notebook whose kernel is gone
    _changes = traitlets.Int().tag(sync=True)  # raised to make the page look again

    def __init__(self, page: str) -> None:
        super().__init__(_page=page)
        self._busy = threading.RLock()  # JupyterLab sends widget messages to a thread of their own
        self.on_msg(self._receive)

    def _handlers(self) -> Mapping[str, Callable[..., object]]:
        raise NotImplementedError

    def _stand_in(self) -> tuple[str, bytes | None]:
        """Words, and a PNG if there is anything to show."""
        raise NotImplementedError

    def _receive(self, _: object, message: Json, __: object) -> None:
        try:
            with self._busy:
                handler = {"ready": lambda: True, **self._handlers()}[message["what"]]
                answer = {"json": encode(handler(**json.loads(message["json"])))}
        except Exception as error:  # the page shows it; a traceback from here would reach nobody
            answer = {"error": safe_description(error).encode(errors="replace").decode()}
        self.send({"id": message["id"], **answer})

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[Json, Json]:
        try:
            with self._busy:
                words, png = self._stand_in()
        except SpatialkitError as error:  # such as a lost image, which must not cost the whole widget
            words, png = str(error), None
        live = None if is_unattended() else super()._repr_mimebundle_(**kwargs)
        data, metadata = live or ({}, {})
        data["text/plain"] = words.encode(errors="replace").decode()
        if png:
            image = Image.from_png(png)
            data["image/png"] = image.base64()
            self._still = image.data_url() if live else ""
        return data, metadata
