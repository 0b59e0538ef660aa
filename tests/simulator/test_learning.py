"""Recommenders and rerankers that learn from what a run has shown."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommenders import RECOMMENDERS
from simulator.experiments.sweep.arms import list_arms
from simulator.experiments.sweep.design import load_design
from simulator.state.cache import Cache
from tests.networks import random_network, random_posts
from weakties import (
    DataSettings,
    Graph,
    InputError,
    LearnedScores,
    Recommender,
    RecommenderContract,
    Reranker,
    SharedScores,
    SocialNetwork,
    UserAgent,
    load_dataset,
)

NETWORK = random_network(0, 25, 0.1)
SEEN = []


class Counting(Recommender):
    """The least shown first, by a count of its own."""

    needs = ("feedback",)

    def uses_seed(self):
        return False

    def fit(self, graph, seed):
        return self.refit(graph, seed, None)

    def refit(self, graph, seed, previous):
        count = np.bincount(graph.feedback.latest.candidates, minlength=graph.user_count)
        count += previous.per_user["count"] if previous else 0
        SEEN.append((graph, count))
        return LearnedScores(SharedScores(-count), {"count": count})


class Watching(Reranker):
    needs = ("feedback",)

    def rerank(self, graph, pool, k, communities, seed=0):
        SEEN.append((graph, None))
        return pool.top(k)


class Contrary(UserAgent):
    def accept(self):
        return self.recommendations[1:2]


def shown_now(model):
    table = model.lists.to_frame(model.graph.labels).drop(columns="score")
    return table.assign(step=model.steps, accepted=model.accepted[model.lists.filled])


def rows(table):
    return sorted(table[["user", "candidate", "step", "rank", "accepted"]].values.tolist())


def labelled(graph, showings):
    ends = graph.labels[showings.users], graph.labels[showings.candidates]
    columns = *ends, showings.steps, showings.places + 1, showings.accepted
    return sorted(map(list, zip(*columns, strict=True)))


def come_and_go(model, rng):
    agents = list(model.agents)
    agents[rng.integers(len(agents))].remove()
    stays = [agent.label for agent in model.agents]
    model.add_user(f"new{model.steps}", followees=stays[:2])


@settings(max_examples=20)
@given(
    st.integers(0, 99),
    st.sampled_from([{"recommender": Counting()}, {"reranker": Watching()}]),
    st.sampled_from([{}, {"activity": "even:share=0.5"}, {"intervention.first_step": 3}]),
    st.sampled_from([None, Contrary]),
    st.booleans(),
    st.booleans(),
)
def test_feedback_is_what_was_shown_to_those_present(seed, part, changes, agent, churns, at_once):
    SEEN.clear()
    rng, tables, expected = np.random.default_rng(seed), [], []
    changes = changes | part | {"data.start": 0.6, "organic.real_future": {}, "list_size": 3}
    model = SocialNetwork(seed=seed, graph=NETWORK, agent_class=agent, steps=6, **changes)
    while model.running:
        model.step()
        if model.audience.any():
            expected.append(tables.copy())
            tables.append(shown_now(model))
            if at_once:
                SEEN[-1][0].feedback.times_shown, SEEN[-1][0].feedback.refusals
        if churns:
            come_and_go(model, rng)

    # The last first: an old graph's feedback stays as it was.
    for (graph, count), before in list(zip(SEEN, expected, strict=True))[::-1]:
        feedback, labels = graph.feedback, graph.labels
        table = pd.concat([tables[0][:0], *before])
        table = table[table.user.isin(labels) & table.candidate.isin(labels)]
        assert feedback.rounds == len(before)
        assert labelled(graph, feedback.shown) == rows(table)
        last = table[table.step.isin(before[-1].step)] if before else table
        assert labelled(graph, feedback.latest) == rows(last)
        counts = [feedback.times_shown, feedback.times_accepted]
        for found, some in zip(counts, [table, table[table.accepted]], strict=True):
            assert found.tolist() == [(some.candidate == label).sum() for label in labels]
        refused = np.zeros((len(labels),) * 2)
        for row in table[~table.accepted].itertuples():
            refused[labels.get_loc(row.user), labels.get_loc(row.candidate)] += 1
        np.testing.assert_array_equal(feedback.refusals.toarray(), refused)
        if count is not None and not churns:
            np.testing.assert_array_equal(count, feedback.times_shown)


def test_state_stays_with_its_user_as_others_come_and_go():
    SEEN.clear()
    model, rng = (
        SocialNetwork(seed=1, graph=NETWORK, recommender=Counting()),
        np.random.default_rng(0),
    )
    totals = pd.Series(dtype=int)
    for _ in range(8):
        model.step()
        graph, count = SEEN[-1]
        assert count.tolist() == totals.reindex(graph.labels, fill_value=0).tolist()
        table = shown_now(model)
        come_and_go(model, rng)
        table = table[table.user.isin([agent.label for agent in model.agents])]
        totals = totals.add(table.candidate.value_counts(), fill_value=0)
    assert count.any()


@pytest.mark.parametrize(
    "part",
    [
        {"recommender": Counting()},
        {"recommender": "popularity", "reranker": "explore:share=1,pool=20"},
    ],
)
def test_new_feedback_changes_the_lists_of_an_unchanged_network(part):
    model = SocialNetwork(seed=1, graph=NETWORK, list_size=1, acceptance="position:rate=0", **part)
    shown = set()
    for _ in range(8):
        model.step()
        shown |= set(model.lists.links().targets)
    assert not model.history.added_count
    assert len(shown) == model.graph.linked.sum()


@pytest.mark.parametrize(
    "part", [{"recommender": Counting()}, {"recommender": "knn_bandit"}, {"reranker": "explore"}]
)
def test_runs_that_share_their_first_fit_or_are_pickled_learn_apart(part):
    dataset, shared = load_dataset(DataSettings(), graph=NETWORK), Cache()

    def build(rate, **more):
        rule = f"position:rate={rate}"
        return SocialNetwork(seed=1, dataset=dataset, list_size=3, acceptance=rule, **part, **more)

    together, alone = [build(r, shared=shared) for r in (0, 2)], [build(r) for r in (0, 2)]
    for _ in range(4):
        for one, other in zip(together, alone, strict=True):
            one.step(), other.step()
            np.testing.assert_array_equal(one.lists.candidates, other.lists.candidates)
        alone = pickle.loads(pickle.dumps(alone))


def test_a_part_inside_another_gets_feedback_too():
    SEEN.clear()
    outer = RECOMMENDERS.build(
        {"name": "lambdamart", "samplers": ["bm25"], "features": [Counting()]}
    )
    SocialNetwork(seed=1, graph=NETWORK, recommender=outer, steps=3).run_model()
    assert SEEN[-1][0].feedback.rounds == 2


class Forgetful(Recommender):
    def fit(self, graph, seed):
        return SharedScores(graph.feedback.times_shown)


class Misshapen(Recommender):
    def fit(self, graph, seed):
        return LearnedScores(SharedScores(graph.degrees("in")), {"clicks": np.zeros(3)})


class Vandal(Counting):
    def refit(self, graph, seed, previous):
        if previous:
            previous.per_user["count"][0] = 1
        return super().refit(graph, seed, previous)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (Forgetful, r'declare `needs = \("feedback",\)`'),
        (Misshapen, r"per_user\['clicks'\] .* each of the 25 users"),
        (Vandal, "read-only"),
    ],
)
def test_a_mistake_is_named(faulty, message):
    with pytest.raises(InputError, match=f"{faulty.__name__}.*{message}"):
        SocialNetwork(seed=1, graph=NETWORK, recommender=faulty(), steps=2).run_model()


def test_feedback_is_read_only_and_outside_a_run_empty():
    assert not len(Graph.from_networkx(NETWORK).feedback.shown.users)
    SocialNetwork(seed=1, graph=NETWORK, recommender=Counting(), steps=3).run_model()
    feedback = SEEN[-1][0].feedback
    summaries = feedback.times_shown, feedback.times_accepted, feedback.refusals.data
    for array in (*feedback.shown, *feedback.latest, *summaries):
        assert len(array) and not array.flags.writeable


class TestALearnerOfOnesOwn(RecommenderContract):
    recommender = Counting()


@settings(max_examples=15)
@given(st.integers(0, 99), st.sampled_from([1, 3, "forever"]), st.booleans())
def test_exactly_the_links_refused_within_the_cooldown_are_hidden(seed, cooldown, churns):
    changes = {"activity": "even:share=0.4", "data.start": 0.6, "organic.real_future": {}}
    model = SocialNetwork(
        seed=seed, graph=NETWORK, recommender="random", list_size=40, cooldown=cooldown, **changes
    )
    refused_at, rng = {}, np.random.default_rng(seed)
    for step in range(1, 9):
        before = model.to_networkx().to_undirected()
        model.step()
        table = shown_now(model)
        linked = [user for user, degree in before.degree if degree]
        assert set(zip(table.user, table.candidate, strict=True)) == {
            (u, v)
            for u in set(model.labels[model.audience]) & set(linked)
            for v in linked
            if u != v and not before.has_edge(u, v)
            if (u, v) not in refused_at
            or (cooldown != "forever" and step - refused_at[u, v] > cooldown)
        }
        refused_at |= {(r.user, r.candidate): step for r in table[~table.accepted].itertuples()}
        if churns:
            come_and_go(model, rng)


@pytest.mark.parametrize("directed", [True, False])
def test_cumulative_recall_counts_each_real_link_that_a_list_led_to(directed):
    changes = {"data.start": 0.5, "organic.real_future": {}, "unfollowing": "age:lifetime=1"}
    network = random_network(1, 20, 0.3, directed)
    record = {"collectors": ["cumulative_recall"]}
    model = SocialNetwork(seed=1, graph=network, acceptance="first", record=record, **changes)
    model.run_model()
    spelled, made = tuple if directed else frozenset, model.link_changes
    later = set(map(spelled, model.future.to_networkx().edges))
    for row in model.metrics.itertuples():
        listed = made[(made.origin == "recommended") & (made.step <= row.step)]
        found = later & set(map(spelled, zip(listed.source, listed.target, strict=True)))
        assert row.cumulative_recall == pytest.approx(len(found) / len(later))
    assert 0 < len(found) < len(later)


def test_ignoring_times_cuts_as_if_the_file_had_none():
    links = pd.DataFrame(list(NETWORK.edges), columns=["source", "target"])
    timed = links.assign(timestamp=1e9 + links.index)
    starts = [
        set(
            load_dataset(DataSettings(start=0.5, ignore_times=ignores), graph=data)
            .graph.to_networkx()
            .edges
        )
        for data, ignores in ((links, False), (timed, True), (timed, False))
    ]
    assert starts[0] == starts[1] != starts[2]
    with pytest.raises(InputError, match="give away the links"):
        load_dataset(DataSettings(ignore_times=True), posts=random_posts(0, NETWORK))


def test_the_bandit_scenario_shows_one_new_link_at_a_time_from_a_random_tenth():
    for arm in list_arms(*load_design("bandit", {"data.synthetic.users": 100, "steps": 15})):
        model, tables = SocialNetwork(arm.settings.seeded()), []
        assert (model.start.link_count, model.future.link_count) == (200, 1800)
        assert not model.start.has_times
        while model.running:
            model.step()
            tables.append(shown_now(model))
        table = pd.concat(tables)
        assert set(table["rank"]) == {1} and not table.duplicated(["user", "candidate"]).any()
        recall = model.metrics.cumulative_recall.iloc[-1]
        assert 0 < recall == pytest.approx(table.accepted.sum() / 1800)
