"""What the page is sent, without a browser."""

import json
import queue
import threading
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import Communities, Graph, InputError, Links
from simulator import UserAgent, load_scenario
from simulator.setup.catalogue import FAMILIES
from simulator.setup.footprint import memory_needs
from simulator.web import controls, network, page
from simulator.web.layout import MOST_DISCS, lay_out
from simulator.web.one_hashtag import journey
from simulator.web.session import Session
from simulator.web.world import World
from tests.web.driving import SMALL, model_after


@given(st.integers(0, 999), st.integers(2, 150), st.integers(1, 60), st.integers(10, 200))
def test_users_lie_apart_in_their_discs_and_discs_do_not_overlap(seed, users, parts, most):
    random = np.random.default_rng(seed)
    links = Links(*random.integers(users, size=(2, 3 * users), dtype=np.int32))
    graph = Graph.from_links(pd.RangeIndex(users), links)
    communities = Communities.given(random.integers(parts, size=users))
    layout = lay_out(graph, communities, most)

    disc = layout.discs.of_user
    assert layout.discs.count == min(communities.count, MOST_DISCS)
    assert pd.Series(disc).groupby(communities.of_user).nunique().max() == 1
    assert (np.linalg.norm(layout.places - layout.centres[disc], axis=1) < layout.radii[disc]).all()
    apart = np.linalg.norm(layout.centres[:, None] - layout.centres, axis=2)
    assert (apart > layout.radii[:, None] + layout.radii)[~np.eye(len(apart), dtype=bool)].all()
    assert len(np.unique(layout.places[layout.drawn], axis=0)) == min(users, most)
    assert graph.degrees("in")[layout.drawn].max() == graph.degrees("in").max()


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("most_users", [120, 300])
def test_the_drawn_links_are_those_among_the_drawn_users(directed, most_users):
    model = model_after(2, unfollowing="random", **{"data.directed": directed})
    layout = lay_out(model.dataset.graph, model.communities, most_users)
    frame, labels = network.frame(model, layout), model.labels[layout.drawn]
    link = tuple if directed else frozenset

    def drawn(kind):
        return set(map(link, labels[np.frombuffer(frame[kind], "<u4").reshape(-1, 2)]))

    among = model.to_networkx().subgraph(labels)
    changes = model.link_changes.query("step == 2 and origin != 'unfollowed'")
    new = set(map(link, changes[["source", "target"]].to_numpy())) & set(map(link, among.edges))
    weak = {ends for ends in new if len({among.nodes[end]["community"] for end in ends}) == 2}
    assert drawn("weak") == weak != set()
    assert drawn("strong") == new - weak
    assert drawn("old") == set(map(link, among.edges)) - new


@pytest.mark.parametrize("attention", [{}, {"read": 0.6, "repost": 0.05}])
def test_a_journey_counts_every_reception_of_its_hashtag(attention):
    model = model_after(1, attention=attention)
    spread, corpus = model.spread, model.corpus
    for hashtag in np.argsort(-spread.counts.users_of_hashtag)[:60:6]:
        posts = spread.posts_with(corpus.hashtags[hashtag])
        read = spread.readers_of(posts)
        expected = [
            model.labels[corpus.authors[posts]],
            read.query("reposted")["reader"],
            read["reader"],
        ]
        for counts, users in zip(journey(spread, hashtag), expected, strict=True):
            assert model.labels.repeat(counts).tolist() == sorted(users)


def test_a_users_past_and_what_it_owes_the_recommender():
    session = Session(World(SMALL))
    for _ in range(3):
        session.step()
    model, control = model_after(3), model_after(3, recommender="none")
    earlier, gains = model.link_changes.query("step < 3"), 0
    for label in model.labels[::30]:
        shown = session.inspect("user", label)["inspected"]
        targets = earlier[earlier["source"] == label]["target"]
        assert sorted(person["label"] for person in shown["earlier"]) == sorted(targets)
        read, anyway = (
            set(m.user(label).timeline()["hashtags"].explode().dropna()) for m in (model, control)
        )
        gained = read - anyway - model.user(label).known_hashtags
        assert shown["reading"]["gainedCount"] == len(gained)
        assert set(shown["reading"]["gained"]) <= gained
        gains += len(gained)
    assert gains


@pytest.mark.parametrize("directed", [True, False])
def test_two_users_who_accept_each_other_are_both_counted(directed):
    session = Session(World(SMALL, {"acceptance": "all", "data.directed": directed}))
    story, model = session.step()["progress"]["story"], session.comparison.run
    shown = {agent.label: agent.recommendations for agent in model.agents}
    total = sum(map(len, shown.values()))
    assert f"accepted {total:,} of {total:,} " in story
    assert "by themselves" not in story
    latest = model.metrics.iloc[-1]
    assert (latest["accepted"] == total) == directed
    assert f"{latest['weak_tie_share']:.1%} are weak" in story
    session.step()
    for label in model.labels[::30]:
        earlier = session.inspect("user", label)["inspected"]["earlier"]
        assert [person["label"] for person in earlier] == shown[label]


def test_runs_that_fit_alone_but_not_side_by_side_are_refused(monkeypatch):
    session = Session(World("quickstart", SMALL | {"recommender": "none"}))
    run = load_scenario("quickstart", SMALL)
    alone = sum(memory_needs(run, session.comparison.run.dataset).values())
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=1.1 * alone))
    model_after(0)
    with pytest.raises(InputError, match="GiB of memory"):
        World("quickstart", SMALL)
    with pytest.raises(InputError, match="GiB of memory"):
        session.change("recommender.name", "bm25")


def offered(settings):
    sections = controls.sections(settings)
    return [c for s in sections for c in s["sight"] + s["folded"] if c["kind"] != "heading"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_component_can_be_chosen_and_its_controls_read_back(family):
    start = load_scenario(SMALL, {"seed": 2**60 + 1})
    for name in FAMILIES[family].names():
        key, value = (f"organic.{name}", True) if family == "organic" else (f"{family}.name", name)
        settings = controls.changed(start, key, value)
        own = [c for c in offered(settings) if c["key"].startswith(family) or c["key"] == "seed"]
        assert {c["key"]: c["value"] for c in own}[key] == value
        # As JavaScript has them: every number is a float, and a box holds text.
        for control in json.loads(json.dumps(own, allow_nan=False), parse_int=float):
            value = control["value"]
            if control["kind"] in ("number", "slider"):
                value = "" if value is None else str(value).removesuffix(".0")
            again = controls.changed(settings, control["key"], value)
            assert again.model_dump() == settings.model_dump()
            for end in ("low", "high") if control["kind"] == "slider" else ():
                moved = offered(controls.changed(settings, control["key"], str(control[end])))
                assert {c["key"]: c["value"] for c in moved}[control["key"]] == control[end]


@pytest.mark.parametrize(
    ("key", "value"),
    [("data.edges", "other.csv"), ("agent", "this:That"), ("recommender.name", "this:That")],
)
def test_the_page_can_name_no_file_and_no_code(key, value):
    with pytest.raises(InputError, match=r"no setting|choose from"):
        controls.changed(load_scenario(SMALL), key, value)


@pytest.mark.parametrize("recommender", ["imf:factors=8", "user_knn", "random"])
def test_runs_that_step_side_by_side_are_as_if_alone(recommender):
    session = Session(World(SMALL, {"recommender": recommender}))
    session.compare(False)
    session.step()
    session.compare(True)
    session.step()
    for kind, changes in {"run": {}, "plain": {"reranker": "none"}}.items():
        alone = model_after(2, recommender=recommender, **changes)
        pd.testing.assert_frame_equal(session.comparison.models[kind].metrics, alone.metrics)


@pytest.mark.parametrize(
    ("changes", "data"),
    [
        ({}, {"graph": nx.karate_club_graph()}),
        ({}, {"graph": nx.complete_graph(3)}),
        (SMALL | {"diffusion.schedule": "timeline", "record.every": 2}, {}),
        (SMALL | {"recommender": "none"}, {}),
        (SMALL | {"steps": 0}, {}),
    ],
)
def test_every_part_can_be_sent_whatever_the_data_lacks(changes, data):
    session = Session(World(None, changes, **data))
    label = str(session.comparison.run.labels[0])
    for _ in range(3):
        for subject, query in [("user", ""), ("user", label), ("hashtag", ""), ("hashtag", "0001")]:
            session.inspect(subject, query)
            parts = session.show()
            assert json.dumps(parts, allow_nan=False, default=bytes.hex)
            assert len(dict(parts["charts"])["Overview"]) == 4
        session.step()
    assert parts["about"]["inMemory"] == bool(data)


class Slow(UserAgent):
    started, may_go_on = threading.Event(), threading.Event()

    def accept(self):
        self.started.set()
        assert self.may_go_on.wait(120)
        return []


class Failing(UserAgent):
    def accept(self):
        raise RuntimeError("out of order")


class Browser:
    def __init__(self, agent):
        self.widget = page(SMALL, {"agent": f"{__name__}:{agent.__name__}"})
        self._statuses = queue.SimpleQueue()
        self.widget.observe(lambda change: self._statuses.put(change.new), "status")

    def send(self, action):
        self.widget._handle_custom_msg({"action": action, "arguments": []}, [])

    def idle(self):
        while not self._statuses.get(timeout=120)["busy"]:
            pass
        while (status := self._statuses.get(timeout=120))["busy"]:
            pass
        return status


def test_pause_answers_while_a_step_is_still_running():
    browser = Browser(Slow)
    browser.send("play")
    assert Slow.started.wait(120)
    browser.send("pause")
    assert browser.widget.status == {"playing": False, "busy": 1, "error": "", "canStep": True}
    Slow.may_go_on.set()
    assert not browser.idle()["playing"]
    assert browser.widget.progress["step"] == 1
    browser.widget.close()


def test_a_failed_step_is_shown_and_only_reset_goes_on():
    browser = Browser(Failing)
    browser.send("play")
    error = "RuntimeError: out of order"
    assert browser.idle() == {"playing": False, "busy": 0, "error": error, "canStep": False}
    browser.send("reset")
    assert browser.idle() == {"playing": False, "busy": 0, "error": "", "canStep": True}
    browser.widget.close()
