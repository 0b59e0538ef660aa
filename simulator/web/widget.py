"""The page as a widget: the browser's requests go to a session, on a thread of its own."""

import logging
import queue
import threading
import time
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from recommenders import InputError
from simulator.web.session import Session
from simulator.web.world import World

_STATIC = Path(__file__).with_name("static")
# A widget is one module, so these share a scope.
_SCRIPTS = ["elements", "controls", "canvas", "network", "matrix", "inspector", "charts", "page"]
_ACTIONS = {"step", "reset", "change", "compare", "view", "inspect", "pin", "unpin", "download"}
_SECONDS_A_STEP = 0.6
"""Play goes no faster than the eye can follow."""


def _part() -> Any:
    return traitlets.Any().tag(sync=True)


class PageWidget(anywidget.AnyWidget):
    _esm = "\n".join((_STATIC / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    styles = traitlets.Unicode((_STATIC / "page.css").read_text(encoding="utf-8")).tag(sync=True)
    height = traitlets.Unicode("760px").tag(sync=True)

    status, about, controls, scene = _part(), _part(), _part(), _part()
    progress, frame, charts, inspected = _part(), _part(), _part(), _part()

    def __init__(self, world: World, **traits: Any) -> None:
        self._requests: queue.SimpleQueue[tuple[str, list[Any]] | None] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self.session = Session(world)
        status = {"playing": False, "busy": 0, "error": "", "canStep": self.session.can_step}
        super().__init__(status=status, **self.session.show(), **traits)
        self.on_msg(self._receive)
        threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        self._requests.put(None)
        super().close()

    def _receive(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        """Never waits for the model, so that pause answers at once."""
        action = message["action"]
        with self._lock:
            if action in ("play", "pause"):
                self._publish(playing=action == "play" and self.status["canStep"], error="")
                self._requests.put(("wake", []))
            elif action in _ACTIONS:
                restarts = action in ("reset", "change")
                stop: dict[str, Any] = {"playing": False, "canStep": True} if restarts else {}
                self._publish(busy=self.status["busy"] + 1, error="", **stop)
                self._requests.put((action, message["arguments"]))

    def _work(self) -> None:
        due = 0.0
        while True:
            wait = max(due - time.monotonic(), 0) if self.status["playing"] else None
            try:
                request = self._requests.get(timeout=wait)
            except queue.Empty:
                due = time.monotonic() + _SECONDS_A_STEP
                with self._lock:
                    if not self.status["playing"]:
                        continue
                    self._publish(busy=self.status["busy"] + 1)
                request = "step", []
            if request is None:
                return
            if request[0] in _ACTIONS:
                self._perform(*request)

    def _perform(self, action: str, arguments: list[Any]) -> None:
        parts, status = {}, {}
        try:
            parts = getattr(self.session, action)(*arguments)
        except InputError as error:
            status = {"error": str(error), "playing": False}
        except Exception as error:
            # A user's own component may raise anything, and the page must outlive it.
            logging.getLogger(__name__).exception("The page's action '%s' failed.", action)
            status = {"error": f"{type(error).__name__}: {error}", "playing": False}
        if "file" in parts:
            name, content = parts.pop("file")
            self.send({"name": name}, [content])
        with self._lock:
            busy = self.status["busy"] - 1
            # A request that is still waiting may be a reset.
            if not busy:
                can_step = self.session.can_step
                status = {
                    "canStep": can_step,
                    "playing": self.status["playing"] and can_step,
                } | status
            self._publish(parts, busy=busy, **status)

    def _publish(self, parts: dict[str, Any] | None = None, /, **status: Any) -> None:
        with self.hold_sync():
            for name, part in (parts or {}).items():
                setattr(self, name, part)
            self.status = self.status | status
