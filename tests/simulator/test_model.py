import gc
import weakref
from types import SimpleNamespace
from typing import ClassVar

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recommenders import InputError, Links, Recommender, SharedScores
from simulator import Collector, Measure, SocialNetwork, UserAgent
from simulator.behaviour.acceptance import Acceptance
from simulator.behaviour.activity import Activity
from simulator.behaviour.organic import Organic
from simulator.behaviour.unfollowing import Unfollowing
from simulator.history import network_at
from simulator.measures.collector import COLLECTORS
from simulator.state.cache import Cache
from tests.networks import random_network, random_posts

NETWORK = random_network(1, 60, 0.05, weighted=True, isolated=2)
FUTURE = random_network(2, 62, 0.1)
POSTS = random_posts(1, NETWORK, 60)


def finished(network=NETWORK, **options):
    options = {"seed": 1, "steps": 4, "posts": POSTS, "test_edges": FUTURE} | options
    model = SocialNetwork(graph=network, **options)
    model.run_model()
    return model


@pytest.mark.parametrize("steps", [0, 1, 4])
def test_t_steps_give_rows_0_to_t(steps):
    model = finished(steps=steps)
    assert model.metrics.step.tolist() == list(range(steps + 1))
    assert len(model.datacollector.get_model_vars_dataframe()) == steps + 1
    assert model.metrics.links[0] == NETWORK.number_of_edges()
    assert np.isnan(model.metrics.ndcg[0])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("reranker", ["none", "clustering", "modularity", "community_gini"])
@pytest.mark.parametrize("recommender", ["bm25", "popularity", "random"])
def test_lists_are_lawful_and_accepted_links_are_the_change(directed, reranker, recommender):
    network = random_network(3, 50, 0.06, directed, isolated=2)
    model = SocialNetwork(
        seed=1, graph=network, recommender=recommender, reranker=reranker, list_size=4
    )
    for _ in range(3):
        model.step()
        for agent in model.agents:
            shown = agent.recommendations
            barred = {agent.label, *nx.all_neighbors(network, agent.label), *nx.isolates(network)}
            assert len(set(shown)) == len(shown) <= 4 * bool(network.degree(agent.label))
            assert not barred & set(shown)
        before = network.number_of_edges()
        network.add_edges_from(((a.label, v) for a in model.agents for v in a.accepted), weight=1)
        assert nx.utils.edges_equal(model.to_networkx().edges(data=True), network.edges(data=True))
        assert model.metrics.accepted.iloc[-1] == network.number_of_edges() - before > 0
    replayed = network_at(model.dataset.graph, model.link_changes, 3)
    assert nx.utils.graphs_equal(replayed.to_networkx(), network)


def test_accuracy_judges_the_lists_against_what_could_be_recommended():
    model = finished(steps=2, list_size=5)
    before = model.to_networkx()
    model.step()
    ndcgs, precisions = [], []
    for agent in model.agents:
        barred = {*nx.all_neighbors(before, agent.label), *nx.isolates(before)}
        relevant = set(FUTURE[agent.label]) - barred
        if relevant and before.degree(agent.label):
            ranks = [r for r, v in enumerate(agent.recommendations, 1) if v in relevant]
            ideal = sum(1 / np.log2(r + 2) for r in range(min(5, len(relevant))))
            ndcgs.append(sum(1 / np.log2(r + 1) for r in ranks) / ideal)
            precisions.append(sum(i / r for i, r in enumerate(ranks, 1)) / len(relevant))
    later = set(FUTURE.edges) - set(NETWORK.edges)
    found = len(later & set(model.to_networkx().edges)) / len(later)
    row = model.metrics.iloc[-1]
    assert [row.ndcg, row["map"], row.future_found] == pytest.approx(
        [np.mean(ndcgs), np.mean(precisions), found]
    )
    assert row.ndcg > 0 < found


def test_the_control_leaves_everything_as_it_was():
    model = finished(recommender="none")
    assert model.link_changes.empty
    assert model.metrics[["links", "novelty", "clustering_complement"]].nunique().eq(1).all()


def test_recording_more_or_less_changes_nothing_else():
    plain = finished(steps=5)
    more = finished(
        steps=5,
        record={"users": True},
        collectors={"most": lambda model: model.graph.degrees("in").max()},
        agent_reporters={"label": "label"},
    )
    less = finished(steps=5, record={"every": 2})
    pd.testing.assert_frame_equal(more.metrics.drop(columns="most"), plain.metrics)
    expected = plain.metrics.iloc[[0, 2, 4, 5]].reset_index(drop=True)
    pd.testing.assert_frame_equal(less.metrics, expected)
    for other in (more, less):
        pd.testing.assert_frame_equal(other.link_changes, plain.link_changes)


def test_the_users_table_adds_up_to_the_metrics():
    model = finished(record={"users": True})
    by_step = model.user_metrics.groupby("step")
    assert by_step.followers.sum().tolist() == model.metrics.links.tolist()
    assert by_step.receptions.sum().tolist() == model.metrics.receptions.tolist()
    assert by_step.ndcg.mean().tolist() == pytest.approx(model.metrics.ndcg.tolist(), nan_ok=True)
    with pytest.raises(InputError, match=r"record\.users"):
        _ = finished().user_metrics


class Mutual(Collector):
    measures: ClassVar = {"mutual": Measure("Mutual links", "Links that go both ways.")}

    def collect(self, model):
        return {"mutual": (model.graph.follows * model.graph.followers).nnz}


def test_a_collector_of_ones_own():
    model = finished(record={"collectors": [Mutual()]})
    network = model.to_networkx()
    assert model.metrics.mutual.iloc[-1] == round(nx.reciprocity(network) * network.size())
    assert model.measures["mutual"]["title"] == "Mutual links"
    with pytest.raises(InputError, match="two collectors record 'links'"):
        finished(collectors={"links": lambda model: 0})


def test_a_built_in_collector_takes_the_scenarios_parameters(monkeypatch):
    class Stars(Collector):
        least: int = 1000

        def collect(self, model):
            return {"stars": (model.graph.degrees("in") >= self.least).sum()}

    monkeypatch.setitem(COLLECTORS.built_in, "stars", Stars)
    assert finished().metrics.stars.max() == 0
    assert finished(record={"collectors": ["stars:least=0"]}).metrics.stars.min() == len(NETWORK)


def answering(base, method, answer, **parameters):
    odd = {method: lambda *_: answer, "__module__": __name__}
    return type(base)("Odd", (base,), odd)(**parameters)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rng": np.random.default_rng(1)}, "rng must be a whole number"),
        ({"rng": 1.5}, "rng must be a whole number"),
        ({"agent_class": mesa.Agent}, "subclass of UserAgent"),
        ({"agent_class": "my_module:MyAgent"}, "subclass of UserAgent"),
        ({"collectors": [Mutual()]}, "A Collector goes in record"),
        ({"collectors": {"top": 3}}, "names to functions"),
        ({"agent_reporters": ["label"]}, "agent_reporters must"),
        ({"record": {"collectors": [answering(Collector, "collect", 3)]}}, "Odd.collect must"),
        ({"acceptance": answering(Acceptance, "choose", None)}, "True or False"),
        ({"acceptance": answering(Acceptance, "choose", np.full(10, 0.5))}, "True or False"),
        ({"acceptance": answering(Acceptance, "choose", np.ones(62, bool))}, r"\(62, 10\)"),
        ({"activity": answering(Activity, "weights", [1], share=0.5)}, "each user a weight"),
        ({"activity": answering(Activity, "weights", -np.ones(62), share=0.5)}, "0 or more"),
    ],
)
def test_a_wrong_argument_or_answer_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        finished(**arguments)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([(0, 1)], "must return Links"),
        (Links([0, 1], [2]), "a target for each source"),
        (Links([0], [-1]), "from 0 to 61"),
        (Links([62], [0]), "from 0 to 61"),
        (Links(["u1"], ["u2"]), "indices"),
    ],
)
def test_links_of_no_user_never_reach_a_kernel(answer, message):
    with pytest.raises(InputError, match=message):
        finished(organic={"odd": answering(Organic, "new_links", answer)})
    with pytest.raises(InputError, match=message):
        finished(unfollowing=answering(Unfollowing, "dropped", answer))


class AsUsual(UserAgent):
    def accept(self):
        return super().accept()

    def publish(self):
        return super().publish()

    def repost(self):
        return super().repost()


@pytest.mark.parametrize("schedule", ["replay", "timeline"])
def test_asking_every_agent_gives_what_the_fast_path_gives(schedule):
    asked = finished(agent_class=AsUsual, diffusion={"schedule": schedule})
    pd.testing.assert_frame_equal(asked.metrics, finished(diffusion={"schedule": schedule}).metrics)
    assert all(isinstance(agent, mesa.Agent) for agent in asked.agents)


def test_overriding_acceptance_changes_the_run():
    class Loyal(UserAgent):
        def accept(self):
            return [
                v for v in self.recommendations if self.model.user(v).community == self.community
            ]

    metrics = finished(agent_class=Loyal).metrics
    assert metrics.accepted.sum() > 0
    assert metrics.weak_tie_share.max() == 0 < finished().metrics.weak_tie_share.min()


def test_an_agents_own_step_runs_before_the_row_is_recorded():
    class Counting(UserAgent):
        total = 0

        def step(self):
            self.total += len(self.accepted)

    collectors = {"total": lambda model: sum(agent.total for agent in model.agents)}
    metrics = finished(agent_class=Counting, collectors=collectors).metrics
    assert metrics.total.tolist() == metrics.added.tolist()
    assert metrics.total.iloc[-1] > 0


def test_overriding_posting_and_reposting_is_like_changing_the_data():
    class Quiet(UserAgent):
        def repost(self):
            return []

    class Selective(UserAgent):
        def publish(self):
            return super().publish() if self.label < "u3" else []

    originals = POSTS[POSTS.repost_of == ""]
    silent = originals.post_id[originals.user >= "u3"]
    fewer = POSTS[~POSTS.post_id.isin(silent) & ~POSTS.repost_of.isin(silent)]
    for agent_class, posts in ((Quiet, originals), (Selective, fewer)):
        receptions = finished(agent_class=agent_class).metrics.receptions
        assert receptions.tolist() == finished(posts=posts).metrics.receptions.tolist()
        assert receptions.sum() < finished().metrics.receptions.sum()


@pytest.mark.parametrize(
    ("decision", "answer", "message"),
    [
        ("accept", ["nobody"], "not on its list"),
        ("accept", None, "must return a list"),
        ("publish", ["p0"], "not its own"),
        ("repost", ["nothing"], "no original post"),
    ],
)
def test_an_impossible_decision_is_named(decision, answer, message):
    with pytest.raises(InputError, match=message):
        finished(agent_class=type("Odd", (UserAgent,), {decision: lambda self: answer}))


def test_a_recommender_of_ones_own_and_whole_number_labels():
    class LowestFirst(Recommender):
        def fit(self, graph, seed):
            return SharedScores(-graph.labels.to_numpy(float))

    model = SocialNetwork(seed=1, graph=nx.path_graph(12), recommender=LowestFirst(), list_size=2)
    model.step()
    assert model.user(11).recommendations == [0, 1]
    assert set(model.to_networkx()) == set(range(12))


def test_sharing_the_first_fit_changes_nothing():
    dataset, shared = finished(steps=0).dataset, Cache()
    for arm in (
        {},
        {"reranker": "modularity"},
        {"reranker": "clustering:pool=15"},
        {"intervention": {"treated": 0.5}},
        {"recommend_followers": True},
        {"recommender": "bm25:b=1"},
        {"seed": 2},
    ):
        alone, sharing = (finished(dataset=dataset, shared=fit, **arm) for fit in (None, shared))
        pd.testing.assert_frame_equal(sharing.link_changes, alone.link_changes)


def test_seeds_differ():
    assert not finished(seed=1).link_changes.equals(finished(seed=None, rng=2).link_changes)


def test_a_finished_model_can_be_freed():
    model = weakref.ref(finished())
    gc.collect()
    assert model() is None


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"reranker": "modularity:pool=10000"}, "reranker.pool"),
        ({"list_size": 10_000, "steps": 0}, "list_size"),
        ({"steps": 100_000, "unfollowing": "random"}, "Lower steps"),
        ({"steps": 10_000, "record": {"users": True}, "recommender": "none"}, "record.every"),
    ],
)
def test_a_run_that_cannot_fit_is_refused_with_the_setting_to_change(monkeypatch, changes, remedy):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=5 * 2**20))
    monkeypatch.setenv("WEAKTIES_THREADS", "2")
    SocialNetwork(seed=1, graph=NETWORK)
    with pytest.raises(InputError, match=f"memory.*{remedy}"):
        SocialNetwork(rng=1, graph=NETWORK, **changes)


def test_a_column_that_appears_late_is_refused_and_not_lost():
    class Late(Collector):
        def collect(self, model):
            return {"late": 1.0} if model.steps else {}

    with pytest.raises(InputError, match="'late' at step 1"):
        finished(record={"collectors": [Late()]})


@pytest.mark.parametrize("data", [NETWORK, POSTS])
def test_data_in_the_place_of_the_scenario_is_explained(data):
    with pytest.raises(InputError, match="graph="):
        SocialNetwork(data)


@pytest.mark.parametrize("diffusion", [{"schedule": "timeline"}, {"posts": "later"}])
@pytest.mark.parametrize(("link_time", "post_time"), [(2000, 1.6e9), (1.6e9, 5)])
def test_posts_are_not_picked_by_another_clock(diffusion, link_time, post_time):
    links = pd.DataFrame({"source": range(9), "target": 9, "time": link_time + np.arange(9)})
    posts = pd.DataFrame({"user": range(9), "hashtags": "a", "time": post_time + np.arange(9)})
    options = {"graph": links, "posts": posts, "data": {"start": 0.7}}
    assert SocialNetwork(rng=1, **options).spread
    with pytest.raises(InputError, match="Give both dates"):
        SocialNetwork(rng=1, **options, diffusion=diffusion)


def test_side_tables_may_be_frames():
    posts = pd.DataFrame({"post_id": ["p", "q"], "user": ["ann", "bo"], "hashtags": ["tea", "jam"]})
    reposts = pd.DataFrame({"user": ["cy"], "repost_of": ["p"]})
    mentions = pd.DataFrame({"post_id": ["p"], "user": ["bo"]})
    model = SocialNetwork(seed=1, posts=posts, reposts=reposts, mentions=mentions)
    assert set(model.to_networkx().edges) == {("cy", "ann"), ("ann", "bo")}
