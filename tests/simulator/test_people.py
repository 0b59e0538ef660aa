"""Users come and go, and have parameters and state of their own."""

import copy
import pickle
from typing import Literal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator.web.session import Session
from simulator.web.world import World
from tests.literal_structure import gini
from tests.networks import random_network, random_posts
from tests.simulator.test_diffusion import last_row, literal
from weakties import (
    Acceptance,
    Collector,
    Field,
    InputError,
    PerUser,
    Results,
    SocialNetwork,
    UserAgent,
    export,
    load_scenario,
    network_at,
    run,
    sweep,
)

NETWORK = random_network(1, 30, 0.12, weighted=True, isolated=2)
POSTS = random_posts(1, NETWORK, 60)
GROWTH = {name: {"rate": 0.5} for name in ("strangers", "newcomers", "reposts")}


def model_of(network=NETWORK, **options):
    return SocialNetwork(graph=network, **{"seed": 1, "steps": 4, "posts": POSTS} | options)


def edges(network):
    return {(tuple if network.is_directed() else frozenset)(link) for link in network.edges}


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.booleans(),
    st.sampled_from(["between steps", "accept", "publish", "repost", "step"]),
    st.sampled_from(["bm25", "pagerank", "imf:factors=4"]),
)
def test_users_come_and_go_at_any_moment(seed, directed, moment, recommender):
    rng, gone, added = np.random.default_rng(seed), set(), set()

    spread_on = []

    def churn(model):
        spread_on.append(model.to_networkx())
        for agent in rng.choice(list(model.agents), 2, replace=False):
            gone.add(agent.label)
            agent.remove()
        others = rng.choice([agent.label for agent in model.agents], 3).tolist()
        new = model.add_user(followees=others[: rng.integers(3)], followers=others[2:], group="new")
        added.add(new.label)

    def decide(self):
        usual = getattr(UserAgent, moment)(self)
        if self.model.steps > len(added):
            churn(self.model)
        return usual

    network = random_network(seed, 30, 0.12, directed, isolated=2)
    kind = type("Restless", (UserAgent,), {moment: decide})
    rules = {
        "organic": GROWTH | {"real_future": {}},
        "unfollowing": "age:lifetime=2",
        "cooldown": 2,
    }
    options = {"agent_class": kind, "recommender": recommender, "record": {"users": True}}
    model = model_of(network, test_edges=random_network(2, 30, 0.2, directed), **rules, **options)
    networks = [model.to_networkx()]
    while model.running:
        if moment == "between steps":
            churn(model)
        gone_before = set(gone)
        model.step()
        networks.append(today := model.to_networkx())
        row, users = model.metrics.iloc[-1], model.user_metrics.query("step == @model.steps")
        assert set(today) == {*network, *added} - gone == {a.label for a in model.agents}
        assert set(users.user) == set(today)
        assert gone_before.isdisjoint(model.lists.to_frame(model.graph.labels).iloc[:, :2].stack())
        degrees = [degree for _, degree in today.to_directed().in_degree]
        assert row.in_degree_gini == pytest.approx(float(gini(degrees)))
        assert row.links == networks[-2].size() + row.accepted + row.organic - row.unfollowed
        if moment == "step":
            # What was read before they came and went stays read.
            today, absent = spread_on[-1], gone_before
        else:
            today, absent = today.copy(), gone
        today.add_nodes_from(absent)
        assert last_row(model) == literal(
            today, POSTS, lambda p, absent=absent: ~p.user.isin(absent), lambda p: p.user.notna()
        )
    assert len(gone) == 8 and len(added) == 4
    for step, expected in enumerate(networks):
        replayed = network_at(model.dataset.graph, model.link_changes, step, model.user_changes)
        assert set(replayed.to_networkx()) == set(expected)
        assert edges(replayed.to_networkx()) == edges(expected)


@pytest.mark.parametrize("recommender", ["bm25", "pl2", "qll", "pagerank", "random"])
def test_a_user_who_left_counts_in_no_formula(recommender):
    leavers = ["u3", "u17"]
    model = model_of(recommender=recommender, posts=None)
    for label in leavers:
        model.user(label).remove()
    never = model_of(
        NETWORK.subgraph(set(NETWORK) - set(leavers)), recommender=recommender, posts=None
    )
    for each in (model, never):
        each.step()
    pd.testing.assert_frame_equal(*(m.lists.to_frame(m.graph.labels) for m in (model, never)))


def test_a_removal_shows_at_once():
    model = model_of()
    agent = model.user("u3")
    follower = model.user(agent.followers[0])
    agent.remove()
    agent.remove()
    assert "u3" not in follower.followees and not agent.followers and not agent.present
    changes = model.link_changes
    assert set(changes.origin) == {"user left"} and len(changes) == NETWORK.degree("u3")
    assert model.user_changes[["step", "user", "change"]].values.tolist() == [[1, "u3", "left"]]
    with pytest.raises(InputError, match="'u3' has left"):
        model.add_user(followees=["u3"])
    with pytest.raises(InputError, match="cannot post"):
        agent.post("a")


def test_a_run_goes_on_when_everyone_has_left():
    model = model_of(organic=GROWTH, reranker="clustering", record={"users": True})
    model.remove_all_agents()
    model.run_model()
    assert model.metrics.links.tolist() == [NETWORK.size(), 0, 0, 0, 0]
    assert model.metrics.in_degree_gini[1:].isna().all()


def test_an_added_user_takes_part_like_any_other():
    model = model_of(acceptance="all", recommender="popularity", agent_reporters={"who": "label"})
    model.step()
    new = model.add_user("zoe", followees=["u1", "u2"], group="left", community="own")
    assert not len(new.timeline())
    others = [UserAgent(model), *UserAgent.create_agents(model, 2)]
    assert (new.followees, new.group, new.community) == (["u1", "u2"], "left", "own")
    assert [other.label for other in others] == ["added 2", "added 3", "added 4"]
    assert len({agent.unique_id for agent in model.agents}) == len(NETWORK) + 4
    model.step()
    assert model.user("zoe") is new and len(new.accepted) == 10 and len(new.timeline())
    assert model.metrics["group_novelty[left]"].notna().tolist() == [False, False, True]
    for taken in ("zoe", "u1"):
        with pytest.raises(InputError, match="already"):
            model.add_user(taken)
    with pytest.raises(InputError, match="no user 'nobody'"):
        model.add_user(followees=["nobody"])
    assert len(model.agents) == len(NETWORK) + 4


@pytest.mark.parametrize("ending", ["graphml", "gexf"])
def test_stored_results_and_exports_know_who_came_and_went(tmp_path, ending):
    nx.write_edgelist(NETWORK, tmp_path / "edges.txt", data=False)
    networks = []

    def watch(model):
        networks.append(model.to_networkx())
        if model.steps == 1:
            model.user("u3").remove()
            model.add_user("=zoe", followers=["u1"], group="new")
            model.add_user("007")

    folder = run(graph=tmp_path / "edges.txt", steps=3, out=tmp_path / "out", watch=watch).folder
    results = Results.open(folder)
    assert results.user_changes.user.tolist() == ["u3", "=zoe", "007"]
    assert (results.links.origin == "user left").sum() == networks[1].degree("u3")
    for step, expected in enumerate(networks):
        export(folder, file := tmp_path / f"{step}.{ending}", step)
        if ending == "graphml":
            read = nx.read_graphml(file)
            assert dict(read.nodes(data="community")) == dict(expected.nodes(data="community"))
            assert edges(read) == edges(expected)
    read = nx.read_gexf(file) if ending == "gexf" else read
    assert read.nodes["=zoe"]["group"] == "new"
    if ending == "gexf":
        assert (read.nodes["u3"]["end"], read.nodes["007"]["start"]) == (1, 2)


class Picky(UserAgent):
    """Accepts the first few."""

    most: int = Field(2, ge=0)
    """How many."""
    mood: Literal["calm", "keen"] = "calm"
    seen: set
    tally = PerUser(0)

    def accept(self):
        self.tally += len(chosen := self.recommendations[: self.most])
        return chosen


class Pickier(Picky):
    least: float = 0.5


PICKY = f"{__name__}:Picky"


@pytest.mark.parametrize(
    "options",
    [
        {"agent": {"name": PICKY, "most": 3}},
        {"agent": f"{PICKY}:most=3"},
        {"agent": PICKY, "agent.most": 3},
        {"agent": Picky, "agent.most": 3},
        {"agent_class": Picky, "agent.most": 3},
        {"agent_class": Picky, "agent": {"most": 3}},
        {"agent_class": Pickier, "scenario": {"agent": {"name": PICKY, "most": 3}}},
    ],
)
def test_a_scenario_sets_an_agents_parameters(options):
    model = model_of(recommender="popularity", **options)
    model.step()
    assert model.metrics.accepted[1] == 3 * model.metrics.linked_users[0]
    assert (model.user("u1").most, model.user("u1").mood) == (3, "calm")
    assert model_of(agent_class=Picky).user("u1").most == 2


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"name": PICKY, "most": -1}, "agent.most: must be a whole number, at least 0"),
        ({"name": PICKY, "mots": 1}, "Did you mean 'most'"),
        ({"name": PICKY, "mood": "x"}, "Choose from: calm, keen"),
        ({"most": 1}, "needs the `name`"),
    ],
)
def test_a_wrong_parameter_is_named(agent, message):
    with pytest.raises(InputError, match=message):
        load_scenario({"agent": agent})


def test_an_agents_parameter_can_be_swept_and_listed(weakties, tmp_path):
    source = "from weakties import Field, UserAgent\n\nclass Own(UserAgent):\n"
    source += '    most: int = Field(1, ge=0)\n    """How many."""\n\n'
    source += "    def accept(self):\n        return self.recommendations[: self.most]\n"
    (tmp_path / "own_agent.py").write_text(source)
    changes = {"agent": "own_agent:Own", "steps": 1, "recommender": "popularity"}
    changes |= {"sweep": {"agent.most": [1, 3], "replicates": 2, "beside_random": False}}
    results = sweep(None, changes, graph=NETWORK, workers=2)
    accepted = results.metrics.query("step == 1").groupby("agent.most").accepted.mean()
    assert accepted[3] == 3 * accepted[1] > 0
    assert pickle.loads(pickle.dumps(results.scenario)) == results.scenario
    assert "How many." in weakties("list", "own_agent:Own").out


def test_an_agents_attribute_is_its_row():
    class Total(Collector):
        depends_on = ("people",)

        def collect(self, model):
            return {"total": model.people.tally.sum()}

    record = {"users": True, "collectors": [Total()]}
    model = model_of(agent_class=Picky, record=record, agent_reporters={"own": "tally"})
    model.run_model()
    assert model.metrics.total.tolist() == model.metrics.added.tolist()
    assert model.user_metrics.groupby("step").tally.sum().tolist() == model.metrics.added.tolist()
    table = model.datacollector.get_agent_vars_dataframe()
    assert table.own.tolist() == table.tally.tolist() == model.user_metrics.tally.tolist()

    agent, twin = model.user("u1"), copy.deepcopy(model)
    model.people.tally[agent.index] = 70
    assert agent.tally == 70 != twin.user("u1").tally
    assert model.add_user().tally == 0 and agent.tally == 70
    with pytest.raises(InputError, match=r"cannot hold 0\.5"):
        agent.tally = 0.5


class Tiring(Acceptance):
    fatigue = PerUser(0.0)

    def choose(self, model, lists):
        chosen = lists.filled & (model.people.fatigue < 2)[:, None]
        model.people.fatigue += chosen.any(axis=1)
        return chosen


def test_a_rule_keeps_state_of_its_own_in_each_run():
    rule = Tiring()
    for _ in range(2):
        model = model_of(acceptance=rule, recommender="popularity", list_size=1)
        model.user("u1").fatigue = 2
        model.run_model()
        assert model.metrics.accepted.tolist() == [0, 29, 29, 0, 0]
        assert model.user("u2").fatigue == 2


def test_a_rule_cannot_change_what_another_class_declared():
    class Meddling(Acceptance):
        def choose(self, model, lists):
            model.people.tally[:] = 1

    with pytest.raises(InputError, match=r"Meddling.*read-only"):
        model_of(acceptance=Meddling(), agent_class=Picky).step()
    for members, message in (
        ({"fatigue": PerUser(1.0)}, "another class declares it"),
        ({"followers": PerUser(0)}, "name is taken"),
    ):
        with pytest.raises(InputError, match=message):
            model_of(acceptance=Tiring(), agent_class=type("Odd", (UserAgent,), members))


def test_a_subclass_may_have_attributes_with_plain_names():
    class Own(UserAgent):
        def __init__(self, model, index):
            super().__init__(model, index)
            self.present, self.cell = None, "mine"

        def accept(self):
            return super().accept()

    model = model_of(agent_class=Own)
    model.rows = model.posts = model.schedule = model.cache = "mine"
    plain = model_of()
    for each in (model, plain):
        each.run_model()
    pd.testing.assert_frame_equal(model.metrics, plain.metrics)


class Churning(UserAgent):
    def step(self):
        if self.index == self.model.steps:
            self.model.add_user(followees=self.followees, followers=self.followers)
            self.remove()


def test_the_page_follows_users_who_come_and_go():
    session = Session(World({"agent": Churning, "steps": 3}, graph=NETWORK, posts=POSTS))
    for step in (1, 2):
        frame = session.step()["frame"]
        assert (np.frombuffer(frame["sizes"], "<f4") == 0).sum() == step
        assert np.sum(frame["matrix"]) == session.comparison.run.graph.link_count
    assert session.inspect("user", "added 1")["inspected"]["reading"]["postCount"]
    assert session.inspect("hashtag", "a")["inspected"]["posts"]
    assert session.show()["scene"]["discs"]
