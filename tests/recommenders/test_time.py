"""Links that fade: `half_life`, at the start and during a run."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommenders.models.weighing import ReadsWeights
from tests.networks import graph_of, random_network, timed
from weakties import RECOMMENDERS, Graph, InputError, Links, SocialNetwork, evaluate, load_scenario

DAY = 86_400
BEGIN = 1_700_000_000
READERS = [name for name, kind in RECOMMENDERS.built_in.items() if "weighted" in kind.model_fields]


def events(seed, count=400, users=40, unit=DAY, begin=BEGIN):
    rng = np.random.default_rng(seed)
    ends = {end: rng.integers(users, size=count).astype(str) for end in ("source", "target")}
    times = begin + rng.integers(31, size=count) * unit
    frame = pd.DataFrame({**ends, "timestamp": times, "weight": rng.random(count) + 0.1})
    return frame.query("source != target")


def start_of(frame, **changes):
    return SocialNetwork(graph=frame, seed=0, steps=0, **changes).graph


@pytest.mark.parametrize("name", READERS)
def test_every_model_that_reads_weights_fades_them_and_tunes_that(name):
    assert issubclass(RECOMMENDERS.built_in[name], ReadsWeights)
    network = random_network(0, 40, 0.15, weighted=True)
    graph, model = graph_of(timed(network)), RECOMMENDERS.build(name)
    assert any("half_life" in grid for grid in model.grids(graph))
    assert not any("half_life" in grid for grid in model.grids(Graph.from_networkx(network)))
    short, long = (
        RECOMMENDERS.build(f"{name}:half_life={life}").recommend(graph, recommend_followers=True)
        for life in (0.1, 10)
    )
    assert not np.allclose(short.scores, long.scores, equal_nan=True)


@pytest.mark.parametrize("name", READERS)
@pytest.mark.filterwarnings("error")
def test_a_very_short_half_life_leaves_scores_finite(name):
    model = RECOMMENDERS.build(f"{name}:half_life=1s")
    lists = model.recommend(start_of(events(1)), recommend_followers=True)
    assert lists.filled.any()
    assert np.isfinite(lists.scores[lists.filled]).all()


@pytest.mark.parametrize("spelled", ["3d", "3 days", "3D", "72h", "4320 min", "259200s", "0.1"])
def test_a_duration_equals_its_share_of_the_span(spelled):
    graph = start_of(events(2))
    assert graph.span == 30 * DAY
    model = RECOMMENDERS.build({"name": "trending", "half_life": spelled})
    assert RECOMMENDERS.build(str(model)) == model
    expected = RECOMMENDERS.build("trending").fit(graph, 0).values
    assert model.fit(graph, 0).values == pytest.approx(expected)


@pytest.mark.parametrize("given", ["3m", "1 month", "soon", "-1", -1, True, "", np.nan, 1e300])
def test_an_unclear_half_life_is_refused(given):
    with pytest.raises(InputError, match="half_life: must be a share"):
        RECOMMENDERS.build({"name": "bm25", "half_life": given})


@pytest.mark.parametrize(
    ("frame", "cause"),
    [(events(3).drop(columns="timestamp"), "no times"), (events(3, unit=1, begin=0), "not dates")],
)
@pytest.mark.parametrize("choice", ["money:half_life=3d", "user_knn:similarity.half_life=3d"])
def test_a_duration_needs_dates(frame, cause, choice):
    with pytest.raises(InputError, match=cause):
        start_of(frame, recommender=choice)
    with pytest.raises(InputError, match=cause):
        evaluate(frame, choice)


def test_a_half_life_survives_a_scenario_file(tmp_path):
    path = tmp_path / "scenario.toml"
    path.write_text('[recommender]\nname = "money"\nhalf_life = "3d"\n')
    assert str(load_scenario(path).recommender) == "money:half_life=3d"


@given(st.integers(0, 999), st.booleans())
def test_faded_weights_do_not_depend_on_row_order(seed, directed):
    frame, changes = events(seed, users=6), {"data.directed": directed}
    first, second = (
        start_of(rows, **changes).faded(2 * DAY).follows.toarray()
        for rows in (frame, frame.sample(frac=1, random_state=seed))
    )
    np.testing.assert_array_equal(first, second)


@settings(max_examples=20)
@given(st.integers(0, 999), st.booleans(), st.booleans())
def test_links_of_a_run_fade_from_their_step_and_dropped_ones_are_forgotten(seed, directed, dated):
    frame = events(seed, 150, 25)
    frame = frame if dated else frame.drop(columns="timestamp")
    model = SocialNetwork(
        graph=frame,
        seed=seed,
        steps=4,
        recommender="trending:half_life=0.2",
        unfollowing="random:rate=0.3",
        **{"data.directed": directed},
    )
    times = frame["timestamp"] if dated else pd.Series(0, frame.index)
    start, span = times.max(), times.max() - times.min() or 1
    network = nx.MultiDiGraph() if directed else nx.MultiGraph()
    for link, time in zip(frame.itertuples(), times, strict=True):
        network.add_edge(link.source, link.target, time=time, weight=link.weight)
    while model.running:
        expected = dict.fromkeys(network, 0)
        for source, target, link in network.edges(data=True):
            for user in [target] if directed else [source, target]:
                expected[user] += link["weight"] * 2 ** ((link["time"] - start) / (0.2 * span))
        mean = sum(expected.values()) / model.graph.follows.nnz
        model.step()
        shown = model.lists.to_frame(model.graph.labels)
        assert len(shown)
        assert shown.score.tolist() == pytest.approx([expected[v] / mean for v in shown.candidate])
        for change in model.link_changes.query("step == @model.steps").itertuples():
            if change.origin == "unfollowed":
                while network.has_edge(change.source, change.target):
                    network.remove_edge(change.source, change.target)
            else:
                time = start + (model.steps - 1) * span / 20
                network.add_edge(change.source, change.target, time=time, weight=1)


def test_a_network_without_links_or_times_fades_to_itself():
    empty = Graph.from_links(pd.RangeIndex(3), Links.none())
    assert empty.faded(1).link_count == 0
    path = Graph.from_networkx(nx.path_graph(4))
    np.testing.assert_array_equal(path.faded(0.1).follows.toarray(), path.follows.toarray())
