"""`model.space`, Mesa's drawing of it, and the SolaraViz example of docs/mesa.md in a browser."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from mesa.discrete_space import Network
from mesa.visualization import SpaceRenderer, draw_space
from mesa.visualization.components import AgentPortrayalStyle
from playwright.sync_api import expect

from tests.web.driving import watched
from weakties import SocialNetwork

MANUAL = Path(__file__).parents[2] / "docs" / "mesa.md"

# An image's address is new at each drawing, so its pixels are compared.
PIXELS = """images => images.map(image => {
    if (!image.complete || !image.naturalWidth) return null;
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
})"""


def directed(**changes):
    return SocialNetwork(seed=1, data={"synthetic": {"users": 60, "links": 4}}, **changes)


def undirected():
    return SocialNetwork(seed=1, graph=nx.karate_club_graph())


def with_latecomers():
    """A ring of six. Two more users appear later, and their ids sort among the others'."""
    pairs = [*zip("bcdfgh", "cdfghb", strict=True), "ab", "ec"]
    links = pd.DataFrame(map(tuple, pairs), columns=["source", "target"]).assign(time=range(1, 9))
    return SocialNetwork(seed=1, graph=links, **{"data.start": 0.75})


each_network = pytest.mark.parametrize("make", [directed, undirected, with_latecomers])


def assert_space_is_current(model):
    space, network = model.space, model.to_networkx()
    labels = dict(space.G.nodes(data="label"))
    assert isinstance(space, Network)
    assert sorted(labels.values(), key=str) == sorted(network, key=str)
    drawn = {frozenset(map(labels.get, link)) for link in space.G.edges}
    assert drawn == set(map(frozenset, network.edges))
    assert set(space.agents) == set(model.agents)
    for user in model.agents:
        assert list(user.cell.agents) == [user]
        assert labels[user.cell.coordinate] == user.label
        assert {other.label for other in user.cell.neighborhood.agents} == set(network[user.label])


@each_network
def test_the_space_follows_the_steps(make):
    model = make()
    at_first = model.graph.link_count
    for _ in range(3):
        assert_space_is_current(model)
        model.step()
    assert_space_is_current(model)
    assert model.graph.link_count > at_first


@each_network
def test_the_space_follows_users_who_come_and_go(make):
    model = make()
    first, leaver, third = list(model.space.agents)[:3]
    leaver.remove()
    assert leaver.cell is None
    assert_space_is_current(model)

    newcomer = model.add_user(followees=[first.label], followers=[third.label])
    assert newcomer in third.cell.neighborhood.agents
    loner = model.add_user()
    assert loner in model.space.agents
    loner.remove()
    assert loner not in model.space.agents
    model.step()
    assert_space_is_current(model)


def test_a_user_has_no_cell_until_it_appears():
    model = with_latecomers()
    late = model.user("e")
    assert late.cell is None
    assert len(model.space.all_cells) == 6
    model.add_user("z", followees=["e"])
    assert list(late.cell.agents) == [late]
    assert_space_is_current(model)


def test_the_space_is_built_only_when_asked_for(monkeypatch):
    built, build = [], Network.__init__

    def counted(space, *arguments, **keywords):
        built.append(space)
        build(space, *arguments, **keywords)

    monkeypatch.setattr(Network, "__init__", counted)
    model = directed(steps=2, record={"users": True}, agent_reporters={"who": "label"})
    model.run_model()
    model.add_user().remove()
    assert built == []
    assert model.space is model.space
    assert built == [model.space]


def test_asking_for_the_space_draws_no_random_numbers():
    model = directed()

    def states():
        global_state = np.random.get_state()  # noqa: NPY002
        own = model.random.getstate(), model.rng.bit_generator.state
        return global_state[1].tolist(), global_state[2], own

    before = states()
    assert len(model.space.all_cells) == 60
    assert states() == before


def plain(user):
    return AgentPortrayalStyle(color="red", size=10)


def assert_shows(axes, model):
    """Each user is a dot, and each line joins the dots of two linked users."""
    dots = [drawn for drawn in axes.collections if isinstance(drawn, PathCollection)][-1]
    lines = [drawn for drawn in axes.collections if isinstance(drawn, LineCollection)][-1]
    places = map(tuple, dots.get_offsets())
    user_at = dict(zip(places, (user.label for user in model.space.agents), strict=True))
    network = model.to_networkx()
    assert sorted(user_at.values()) == sorted(network)
    joined = {frozenset(user_at[tuple(end)] for end in line) for line in lines.get_segments()}
    assert joined == set(map(frozenset, network.edges))


@each_network
@pytest.mark.filterwarnings("ignore:draw_space.. is deprecated")
def test_draw_space_draws_it(make):
    model = make()
    model.step()
    next(iter(model.agents)).remove()
    axes = Figure().add_subplot()
    draw_space(model.space, plain, ax=axes)
    assert_shows(axes, model)


@each_network
@pytest.mark.filterwarnings("ignore:Passing agent_portrayal")
def test_a_space_renderer_draws_the_links_of_later_steps(make):
    model = make()
    renderer = SpaceRenderer(model)
    for _ in range(2):
        # As SolaraViz does before each drawing.
        renderer.space = model.space
        renderer.draw_structure()
        renderer.draw_agents(plain)
        assert_shows(renderer.canvas, model)
        model.step()
    pyplot.close(renderer.canvas.figure)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def example(browser_window, tmp_path):
    """The address of the manual's example, started with the manual's command."""
    manual, log = MANUAL.read_text("utf-8"), tmp_path / "log"
    code = re.search(r"^# mesa_page\.py\n.*?(?=^```)", manual, re.MULTILINE | re.DOTALL)[0]
    (tmp_path / "mesa_page.py").write_text(code, encoding="utf-8")
    variables, words = re.search(r"^((?:\w+=\S+ )+)solara (run .*)", manual, re.MULTILINE).groups()
    # Solara calls home less under pytest than it would for a user.
    environment = {key: os.environ[key] for key in os.environ if key != "PYTEST_CURRENT_TEST"}
    environment |= dict(pair.split("=") for pair in variables.split())
    environment["SOLARA_HOME"] = str(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-c",
        watched("solara.__main__"),
        *shlex.split(words),
        "--no-open",
        f"--port={port}",
    ]
    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, cwd=tmp_path, env=environment) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not listens(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.send_signal(signal.SIGINT)
            try:
                server.wait(30)
            finally:
                server.kill()
    assert f"http://127.0.0.1:{port}" in log.read_text()
    assert not re.search("Reached out|Traceback", log.read_text()), log.read_text()


def test_the_example_steps_and_resets_in_a_browser(example, browser_window):
    context, problems = browser_window
    problems.clear()
    page = context.new_page()
    page.goto(example)
    images = page.locator("img.widget-image")

    def reaches(step):
        # Mesa 3.5 shows the time in place of the step.
        expect(page.get_by_text(re.compile(rf"^(Step: {step}|Time: {step}\.0)$"))).to_be_visible()

    def press(button, step):
        page.get_by_role("button", name=button, exact=True).click()
        reaches(step)

    def pictures(until):
        """The network and both plots, as soon as `until` holds of them."""
        deadline = time.monotonic() + 60
        while True:
            shown = images.evaluate_all(PIXELS)
            if len(shown) == 3 and all(shown) and until(shown):
                return shown
            assert time.monotonic() < deadline, "the pictures are not as expected"
            page.wait_for_timeout(100)

    def unlike(*earlier):
        return lambda now: all(a != b for old in earlier for a, b in zip(now, old, strict=True))

    reaches(0)
    start = pictures(all)
    press("Step", 1)
    stepped = pictures(unlike(start))

    # The seed is fixed, so the same parameters give the same pictures.
    press("Reset", 0)
    pictures(start.__eq__)
    press("Step", 1)
    pictures(stepped.__eq__)

    page.locator(".v-select").click()
    page.get_by_role("option", name="modularity").click()
    expect(page.locator(".v-select")).to_contain_text("modularity")
    press("Reset", 0)
    pictures(start.__eq__)
    press("Step", 1)
    pictures(unlike(start, stepped))
    page.close()
    assert problems == []
