"""A step does not redo what has not changed, and what it reuses is what it would have found."""

import copy
import gc
import weakref
from dataclasses import replace
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recommenders import InputError
from simulator import Collector, SocialNetwork, UserAgent
from simulator.behaviour.activity import Activity
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from simulator.state.cache import Cache

APART = {"intervention.treated": 0.5, "record.users": True}


class Reposting(UserAgent):
    def publish(self):
        return super().publish()

    def repost(self):
        return super().repost()


@pytest.fixture
def build():
    dataset = load_dataset(DataSettings(synthetic={"users": 200, "links": 5}))
    return lambda **changes: SocialNetwork(rng=1, dataset=dataset, **changes)


def counting(*names):
    """A collector that counts how often it is asked, and names what it depends on."""
    asked = Mock(return_value={})
    members = {"depends_on": names, "collect": lambda self, model: asked(), "__module__": __name__}
    return type(Collector)("_".join(names), (Collector,), members)(), asked


@pytest.mark.parametrize(
    "changes",
    [
        {"recommender": "none"},
        {"recommender": "none", "activity": "even:share=0.5", "diffusion.posts": "later"},
        {"recommender": "none", "agent_class": Reposting},
        {"intervention.last_step": 1},
        {"intervention.first_step": 9, "unfollowing": "age:lifetime=1"},
    ],
)
def test_nothing_is_measured_again_on_a_network_that_stands_still(build, changes):
    collector, asked = counting("graph", "recommended_on", "lists", "spread", "groups", "treated")
    moving = build(steps=4, **APART, **{"record.collectors": [collector]})
    moving.run_model()
    assert asked.call_count == 5
    model = build(**APART, **changes, **{"record.collectors": [collector]})
    model.step()
    model.step()
    asked.reset_mock()
    counts = model.spread.counts
    model.step()
    assert not asked.called
    assert model.spread.counts is counts


def test_under_attention_only_the_posts_spread_again(build):
    (network, of_network), (posts, of_posts) = counting("graph"), counting("spread")
    record = {"collectors": [network, posts]}
    build(steps=3, recommender="none", attention={"read": 0.5}, record=record).run_model()
    assert (of_network.call_count, of_posts.call_count) == (1, 4)


@pytest.mark.parametrize(("schedule", "corpora"), [("replay", 1), ("timeline", 3)])
def test_a_rule_reuses_its_work_once_a_run_a_network_or_a_corpus(build, schedule, corpora):
    of_run, of_network, of_posts = Mock(), Mock(), Mock()

    class Thrifty(Activity):
        def weights(self, model):
            model.reuse(of_run)
            model.reuse(of_network, model.graph)
            model.reuse(of_posts, model.corpus)
            return np.ones(model.graph.user_count)

    build(steps=3, activity=Thrifty(share=0.5), diffusion={"schedule": schedule}).run_model()
    assert [each.call_count for each in (of_run, of_network, of_posts)] == [1, 3, corpora]


@pytest.mark.parametrize(
    "changes",
    [
        {"intervention.first_step": 3, "intervention.last_step": 4},
        {"intervention.last_step": 1, "unfollowing": "age:lifetime=3"},
        {"acceptance": "position:rate=0", "activity": "even:share=0.5"},
        {"recommender": "none", "organic.strangers.rate": 0.002},
        {"recommender": "none", "diffusion.schedule": "timeline"},
        {"recommender": "none", "attention.repost": 0.05},
    ],
)
def test_reusing_changes_no_number(build, monkeypatch, changes):
    reusing = build(steps=7, **APART, **changes)
    reusing.run_model()
    monkeypatch.setattr(Cache, "get", lambda self, key, inputs, compute: compute())
    afresh = build(steps=7, **APART, **changes)
    afresh.run_model()
    pd.testing.assert_frame_equal(reusing.metrics, afresh.metrics, check_exact=True)
    pd.testing.assert_frame_equal(reusing.user_metrics, afresh.user_metrics, check_exact=True)


def test_posts_spread_again_when_an_agent_changes_its_mind(build):
    class Tiring(UserAgent):
        def repost(self):
            return super().repost() if self.model.steps < 1 else []

        def publish(self):
            return super().publish() if self.model.steps < 2 else []

    model = build(recommender="none", agent_class=Tiring, steps=2)
    model.run_model()
    first, second, third = model.metrics.receptions
    assert first > second > third == 0


@pytest.mark.parametrize("attribute", ["treated", "groups", "communities"])
def test_measures_follow_what_a_script_replaces(build, monkeypatch, attribute):
    def metrics():
        model = build(recommender="none", **APART)
        model.step()
        old = getattr(model, attribute)
        new = (
            replace(old, of_user=old.of_user[::-1].copy()) if hasattr(old, "of_user") else old[::-1]
        )
        setattr(model, attribute, new)
        model.step()
        return model.metrics.drop(columns="step")

    reusing = metrics()
    assert not reusing.iloc[1].equals(reusing.iloc[2])
    monkeypatch.setattr(Cache, "get", lambda self, key, inputs, compute: compute())
    pd.testing.assert_frame_equal(reusing, metrics(), check_exact=True)


def test_any_inputs_can_be_reused_and_wrong_names_are_refused(build):
    model, compute = build(), Mock()
    for inputs in [(), (), (1,), (1,), (2,), (None, model.graph), (None, model.graph)]:
        model.reuse(compute, *inputs)
    assert compute.call_count == 4

    class Commaless(Collector):
        depends_on = "graph"

        def collect(self, model):
            return {}

    with pytest.raises(InputError, match=r"Commaless\.depends_on"):
        build(record={"collectors": [Commaless()]})


def test_activity_is_asked_at_every_step_and_only_of_linked_users():
    class Shy(Activity):
        def weights(self, model):
            asked.append(model.steps)
            return np.where(model.graph.linked, 1, np.inf)

    asked, network = [], nx.path_graph(6)
    network.add_node(6)
    options = {"steps": 3, "intervention.first_step": 3, "activity": Shy(share=0.5)}
    SocialNetwork(rng=1, graph=network, **options).run_model()
    assert asked == [1, 2, 3]


def test_a_collector_is_spared_only_if_its_own_class_says_so(build):
    class Spared(Collector):
        depends_on = ("graph",)

        def collect(self, model):
            return {type(self).__name__: model.steps}

    class Heir(Spared):
        pass

    model = build(steps=3, intervention={"last_step": 1}, record={"collectors": [Spared(), Heir()]})
    model.run_model()
    assert model.metrics.Spared.tolist() == [0, 1, 1, 1]
    assert model.metrics.Heir.tolist() == [0, 1, 2, 3]


def test_kept_results_do_not_keep_old_networks(build):
    model = build(record={"every": 2})
    model.step()
    model.step()
    networks = [weakref.ref(model.recommended_on), weakref.ref(model.graph)]
    model.step()
    gc.collect()
    assert [network() for network in networks] == [None, model.recommended_on]


def test_a_copy_runs_on_as_the_original_does(build):
    model = build(steps=3, acceptance="position:variation=0.5")
    model.step()
    twin = copy.deepcopy(model)
    for each in (model, twin):
        each.run_model()
    pd.testing.assert_frame_equal(twin.metrics, model.metrics)
