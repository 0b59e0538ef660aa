"""A headless Chromium that can reach nothing but this computer."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, BrowserContext, Route, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OUTSIDE = re.compile(r"^(http|ws)s?://(?!127\.0\.0\.1[:/])")


@contextmanager
def chromium() -> Iterator[Browser]:
    if CHROMIUM is None:
        raise FileNotFoundError("chromium is not on PATH.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser,
    ):
        yield browser


def window(browser: Browser, problems: list[str]) -> BrowserContext:
    """Of laptop size. Errors, and requests beyond loopback, which it stops, go to `problems`."""

    def stop(route: Route) -> None:
        problems.append(f"request to {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(120_000)
    context.route(OUTSIDE, stop)
    context.route_web_socket(OUTSIDE, lambda socket: problems.append(f"socket to {socket.url}"))
    context.on("weberror", lambda event: problems.append(str(event.error)))
    context.on("console", lambda line: problems.append(line.text) if line.type == "error" else None)
    return context
