"""The page: on conover2010 from a click in Chromium to the screen, and at size its server alone.

A step is that of three runs: quickstart's, the same without its reranker, and the control.
"""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from benchmarks import inputs
from benchmarks.job import DATA, Job, Work
from simulator.web.session import Session
from simulator.web.world import World

# It waits inside the browser, because the driver's own polling is too coarse.
_PRESS = """async (page, [label, answer]) => {
    const frame = () => new Promise(requestAnimationFrame);
    [...page.querySelectorAll("button")].find((button) => button.textContent === label).click();
    while (!page.querySelector(answer)) await frame();
    await frame();
}"""
_CONOVER = DATA.resolve() / "conover2010"
Press = Callable[[str, str], Any]


def _open() -> Press:
    """Returns a function that presses a button, and waits until a selector's match is drawn."""
    from benchmarks.browser import chromium, window
    from simulator.web import server

    # IPython, which Solara loads, needs a working directory that is still there at exit.
    os.chdir(tempfile.gettempdir())
    files = {"data.posts": _CONOVER / "posts.csv.gz", "data.users": _CONOVER / "users.csv"}
    # In this process, so that the peak memory is the server's.
    listener = server.listen("127.0.0.1", 0)
    serving = partial(server.serve, World("quickstart", files), listener)
    threading.Thread(target=serving, daemon=True).start()
    opened = ExitStack()
    tab = window(opened.enter_context(chromium()), []).new_page()
    tab.goto(server.address(listener))
    page = tab.wait_for_selector(".page")
    assert page is not None

    def press(label: str, answer: str) -> None:
        page.evaluate(_PRESS, [label, answer])

    weakref.finalize(press, opened.close)
    return press


def _step(after: int) -> Work:
    press, steps = _open(), iter(range(1, 21))

    def step() -> None:
        press("Step", f"canvas[data-step='{next(steps)}']")

    for _ in range(after):
        step()
    return step


def _pause() -> Work:
    press = _open()
    press("Play", "canvas[data-step='3']")
    press("Pause", ".play[data-action=play]")
    press("Play", ".working[aria-busy=true]")
    return partial(press, "Pause", ".play[data-action=play]")


def _session(data: str) -> Session:
    return Session(World("quickstart", {"data": inputs.TABLES[data]}))


def _first_frame(data: str) -> Work:
    return lambda: _session(data).show()


_SERVED = ["conover2010", "10k users", "100k users"]

JOBS = [
    Job("compute and draw a step, best of steps 2–4", partial(_step, 0), repeats=3),
    Job("compute and draw a step, best of steps 18–20", partial(_step, 16), repeats=3),
    Job("pause while a step is computed", _pause, repeats=1, warm_up=False),
    *inputs.on(_SERVED, "load the data and make the first frame", _first_frame, repeats=1),
    *inputs.on(_SERVED, "compute a step", lambda data: _session(data).step, repeats=1),
]
