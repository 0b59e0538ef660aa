"""Calibration: that it finds planted rules, never sees the future, and measures rightly."""

import math
import tomllib

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recommenders import Graph, InputError, Links
from simulator.calibration.calibrating import calibrate
from simulator.calibration.comparison import compare
from simulator.calibration.fitting import SLICES, Pace, fit
from simulator.model import SocialNetwork
from simulator.setup.scenario_file import load_scenario

PLANTED = {
    "friends_of_friends": {"rate": 0.2, "skew": 1.0, "fade": 0.05},
    "popularity": {"rate": 0.15, "skew": 0.5, "fade": 0.05},
    "strangers": {"rate": 0.1, "skew": 0.0, "fade": 0.05},
    "newcomers": {"rate": 0.03, "fade": 0.08, "links": 1.5, "followed": 0.3, "preferential": 0.7},
}
QUICK = {"steps": 3, "data.start": 0.7}


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Drawing takes longer than all the rest; the command's test draws.
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path: path.touch())


def fit_planted(organic, directed, start):
    """Grow a network by these rules for as many steps as the fit has slices, and fit that."""
    start.add_nodes_from(range(len(start), 2 * len(start)))
    graph = Graph.from_links(
        pd.RangeIndex(len(start)), Graph.from_networkx(start).links(), directed
    )
    model = SocialNetwork(
        seed=1,
        graph=graph,
        recommender="none",
        organic=organic,
        record={"every": 100},
        steps=SLICES,
    )
    lots = [model.graph.links()]
    for step in range(1, SLICES + 1):
        model.step()
        lots.append(model.history.added(range(step, step + 1)))
    events = Links.none()
    for step, lot in enumerate(lots):
        events += Links(lot.sources, lot.targets, None, np.full(len(lot), max(step - 0.5, 0)))
    return fit(model.graph, events, SLICES, 1 - len(lots[0]) / 2 / len(events))


@pytest.mark.parametrize("directed", [True, False])
def test_the_fit_finds_the_rules_that_grew_a_network(directed):
    fitted = fit_planted(PLANTED, directed, nx.DiGraph(nx.scale_free_graph(3000, seed=1)))
    # A fit counts time from the end of its stretch, and the planted rules from its beginning.
    for name, table in fitted.tables(1).items():
        planted = PLANTED[name]
        first_rate = table["rate"] / (1 - table["fade"]) ** SLICES
        assert first_rate == pytest.approx(planted["rate"], rel=0.12), name
        assert table["fade"] == pytest.approx(planted["fade"], abs=0.01), name
        for key in table.keys() - {"rate", "fade"}:
            expected = planted[key] if directed or key != "followed" else 0
            assert table[key] == pytest.approx(expected, abs=0.12), (name, key)
    assert fitted.tables(1).keys() == PLANTED.keys()


def test_the_fit_allows_for_searches_that_find_nobody():
    cliques = nx.disjoint_union_all([nx.complete_graph(3)] * 300 + [nx.cycle_graph(900)])
    organic = {"friends_of_friends": {"rate": 0.1}}
    fitted = fit_planted(organic, False, cliques)
    assert fitted.tables(1).keys() == organic.keys()
    assert fitted.tables(1)["friends_of_friends"]["rate"] == pytest.approx(0.1, rel=0.15)
    assert fitted.uniform_tables(1)["strangers"]["rate"] == pytest.approx(0.05, rel=0.15)


@pytest.mark.parametrize("decay", [0, 0.3])
def test_the_same_time_brings_as_many_links_in_few_steps_as_in_many(decay):
    for steps in (1, 7):
        rule = Pace(2, decay).for_steps(10 / steps)
        total = sum(rule["rate"] * (1 - rule["fade"]) ** step for step in range(steps))
        assert total == pytest.approx(2 * (1 - math.exp(-10 * decay)) / decay if decay else 20)


def messages(seed=0, count=2000):
    """Timed events, with repeats, among users of whom ever more take part."""
    rng = np.random.default_rng(seed)
    reach = np.linspace(40, 200, count)
    ends = {end: (rng.random(count) ** 2 * reach).astype(int) for end in ("source", "target")}
    table = pd.DataFrame(ends).astype(str).assign(timestamp=1.6e9 + 60 * np.arange(count))
    return table[table["source"] != table["target"]]


@pytest.mark.parametrize("directed", [True, False])
def test_of_the_future_only_its_length_reaches_the_model(directed):
    events = messages()
    cut = events["timestamp"].iloc[1400]
    past, future = events[events["timestamp"] < cut], events[events["timestamp"] >= cut]
    other = future.iloc[::-40].assign(source=lambda t: "0" + t["source"], target="0")
    changes = {"steps": 3, "data.start": pd.Timestamp(cut, unit="s"), "data.directed": directed}
    first, second = (
        calibrate(None, changes, graph=pd.concat([past, rest]), replicates=2)
        for rest in (future, other)
    )
    assert first.organic == second.organic and "newcomers" in first.organic
    simulated = [each.comparison.drop(columns=["real", "nearer"]) for each in (first, second)]
    pd.testing.assert_frame_equal(*simulated)
    assert (first.final["real"] != second.final["real"]).all()


def test_row_order_and_a_future_in_a_file_of_its_own_change_nothing():
    events = messages()
    whole = calibrate(None, QUICK, graph=events, replicates=2)
    shuffled = calibrate(None, QUICK, graph=events.sample(frac=1, random_state=1), replicates=2)
    pd.testing.assert_frame_equal(whole.comparison, shuffled.comparison)
    assert not (whole.folder / "calibrated.toml").exists(), "it could not name its data"
    kept = int(0.7 * len(events))
    apart = calibrate({"steps": 3}, graph=events[:kept], test_edges=events[kept:], replicates=2)
    assert apart.final["real"].tolist() == whole.final["real"].tolist()
    assert apart.final["calibrated"].tolist() == pytest.approx(
        whole.final["calibrated"], abs=0.03, rel=0.03
    )


def literal_gini(values):
    return sum(abs(a - b) for a in values for b in values) / (2 * (len(values) - 1) * sum(values))


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
def test_the_real_future_is_measured_as_networkx_would(kind):
    events = messages()
    kept = int(0.7 * len(events))
    start = nx.from_pandas_edgelist(events[:kept], create_using=kind)
    community = {user: int(user) % 3 for user in pd.unique(events[["source", "target"]].stack())}
    users = pd.DataFrame({"user": list(community), "community": community.values()})
    changes = QUICK | {"data.directed": start.is_directed()}
    real = calibrate(None, changes, graph=events, users=users, replicates=2).final["real"]

    network, closing, crossing, future = start.copy(), [], [], events[kept:]
    for _, during in future.groupby(pd.cut(future["timestamp"], 3, right=False), observed=True):
        before = network.to_undirected()
        for a, b in zip(during["source"], during["target"], strict=True):
            if not network.has_edge(a, b):
                closing.append(a in before and b in before and bool({*before[a]} & {*before[b]}))
                crossing += [community[a] != community[b]] * (a in start and b in start)
                network.add_edge(a, b)
    follows = network.to_directed()
    paths = [(x, z) for x, y in follows.edges for z in follows[y] if z != x]
    side = {user: community[user] if user in start else -1 for user in network}
    nx.set_node_attributes(network, side, "side")
    assert real.to_dict() == pytest.approx(
        {
            "links": network.number_of_edges(),
            "linked_users": len(network),
            "in_degree_gini": literal_gini([degree for _, degree in follows.in_degree]),
            "out_degree_gini": literal_gini([degree for _, degree in follows.out_degree]),
            "clustering": np.mean([follows.has_edge(*path) for path in paths]),
            "modularity": nx.attribute_assortativity_coefficient(network, "side"),
            "closing_share": np.mean(closing),
            "crossing_share": np.mean(crossing),
        }
    )


def test_intervals_hold_a_further_run_and_verdicts_are_a_paired_t_test():
    rng, steps = np.random.default_rng(0), 2000

    def table(centre):
        return pd.DataFrame({"clustering": rng.normal(centre, 0.01, steps)})

    real, drift = table(0.5), np.linspace(0.48, 0.52, steps)
    runs = {
        "calibrated": [table(drift) for _ in range(5)],
        "uniform": [table(0.5) for _ in range(5)],
    }
    compared = compare(real, runs)
    held = compared["real"].between(compared["uniform_low"], compared["uniform_high"])
    assert held.mean() == pytest.approx(0.95, abs=0.015)
    test = stats.ttest_rel(*([abs(run - real)["clustering"] for run in runs[m]] for m in runs))
    expected = np.where(test.pvalue > 0.05, "neither", np.where(test.statistic < 0, *runs))
    assert len(set(expected)) == 3
    assert compared["nearer"][1:].tolist() == expected[1:].tolist()


def test_both_models_grow_at_the_pace_of_the_printed_rules():
    calibration = calibrate(None, QUICK, graph=messages(), replicates=4)
    at_start = calibration.comparison.query("step == 0").set_index("measure")["real"]
    users, links = at_start["linked_users"], at_start["links"]
    for step in range(3):
        rates = {n: t["rate"] * (1 - t["fade"]) ** step for n, t in calibration.organic.items()}
        links += users * sum(r * calibration.organic[n].get("links", 1) for n, r in rates.items())
        users *= 1 + rates["newcomers"]
    for model in ("calibrated", "uniform"):
        assert calibration.final.loc["links", model] == pytest.approx(links, rel=0.03)
        assert calibration.final.loc["linked_users", model] == pytest.approx(users, rel=0.05)


@pytest.mark.parametrize(
    ("spoil", "changes", "options", "message"),
    [
        (lambda t: t.drop(columns="timestamp"), {}, {}, "has no times"),
        (lambda t: t, {"data.start": 1}, {}, "no real future"),
        (lambda t: t, {"steps": 0}, {}, "steps must be at least 1"),
        (lambda t: t, {}, {"replicates": 1}, "replicates must be"),
        (lambda t: t, {}, {"stretch": 1}, "stretch must be"),
        (lambda t: t, {}, {"test_edges": nx.DiGraph([("1", "2")])}, "test_edges has no times"),
        (lambda t: t[:150], {}, {}, "too little to fit on"),
        (lambda t: t.assign(timestamp=t.index // 1500 * (t.index - 1499)), {}, {}, "too little"),
        (lambda t: t.assign(timestamp=t.index.to_series().clip(0, 1200)), {}, {}, "ends when"),
    ],
)
def test_what_cannot_be_calibrated_is_refused_by_its_cause(spoil, changes, options, message):
    with pytest.raises(InputError, match=message):
        calibrate(None, changes, graph=spoil(messages()), **options)


def test_a_stray_late_time_is_refused_before_the_network_explodes():
    events = messages()
    # Ever faster, so that the fitted pace does not fade.
    events["timestamp"] = np.append(np.log1p(np.arange(len(events) - 1)), 1e7)
    with pytest.raises(InputError, match="at the fitted pace"):
        calibrate(graph=events)


def test_the_command_prints_rules_that_run_and_keeps_earlier_results(
    weakties, tmp_path, monkeypatch
):
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    messages().to_csv("messages.csv", index=False)
    arguments = ["--set", "data.edges=messages.csv", "--set", "steps=3", "--replicates", 2]
    outcome = weakties("calibrate", "quickstart", *arguments)
    assert outcome.status == 0 and "Only its length in time" in outcome.err
    printed = tomllib.loads(outcome.out[outcome.out.index("steps = ") : outcome.out.index("Open ")])
    folder = tmp_path / "outputs/quickstart-calibration"
    assert load_scenario(printed).organic == load_scenario(folder / "calibrated.toml").organic
    assert (folder / "calibration.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(folder / "calibration.csv")) == 4 * 8

    model = SocialNetwork(folder / "calibrated.toml")
    model.step()
    assert model.metrics["organic"].iloc[-1] > 0
    again = weakties("calibrate", "quickstart", *arguments, "--out", folder)
    assert again.status == 2 and "--overwrite" in again.err


def test_on_real_tweets_the_calibrated_model_is_nearer_on_most_measures(real_data):
    changes = QUICK | {"data.posts": real_data / "conover2010/posts.csv.gz"}
    final = calibrate(None, changes, replicates=3).final
    assert final.loc["links", "real"] == 60_975
    assert (final["nearer"] == "calibrated").sum() >= 4
