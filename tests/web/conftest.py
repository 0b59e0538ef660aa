import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, chromium, window
from simulator.setup.scenario_file import load_scenario, to_toml
from tests.web.driving import SMALL, Tab, watched

# The first step on a new machine compiles kernels.
expect.set_options(timeout=120_000)


@contextmanager
def serving(scenario, folder):
    """Yields the address. The server must end well on Ctrl-C, with nothing to complain of."""
    file, log = folder / "small.toml", folder / "log"
    file.write_text(to_toml(load_scenario(scenario)))
    command = [sys.executable, "-c", watched("weakties.cli"), "serve", file, "--port", "0"]
    # Solara calls home less under pytest than it would for a user.
    environment = {key: os.environ[key] for key in os.environ if key != "PYTEST_CURRENT_TEST"}
    environment["SOLARA_HOME"] = str(folder)
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
        ) as server,
    ):
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert address, log.read_text()
            yield address[0]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert not re.search("Reached out|Traceback|Warning", log.read_text()), log.read_text()


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with serving(SMALL, tmp_path_factory.mktemp("served")) as address:
        yield address


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as servers:
        yield lambda scenario: servers.enter_context(serving(scenario, tmp_path))


@pytest.fixture(scope="module")
def browser_window():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("WEAKTIES_REQUIRE_DATA") else pytest.skip)(
            "chromium is not on PATH"
        )
    problems = []
    with chromium() as browser:
        yield window(browser, problems), problems


@pytest.fixture
def open_tab(browser_window):
    """Any console error, or request beyond loopback, fails the test."""
    context, problems = browser_window
    problems.clear()
    yield lambda address: Tab(context.new_page(), address)
    for page in context.pages:
        page.close()
    assert problems == []


@pytest.fixture
def tab(address, open_tab):
    return open_tab(address)
