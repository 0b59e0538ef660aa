"""`weakties evaluate` and its Python twin, as a user runs them."""

import re
import shutil
import tomllib
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recommenders import RECOMMENDERS, InputError
from simulator.experiments.evaluation import evaluate
from simulator.reports.evaluation_plot import figure_of
from simulator.reports.evaluation_text import row_names

NETWORK = nx.planted_partition_graph(4, 20, 0.3, 0.03, seed=0, directed=True)
LINKS = nx.to_pandas_edgelist(NETWORK).sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(autouse=True)
def files(weakties):
    for name, links in {"all": LINKS, "train": LINKS[:450], "test": LINKS[450:]}.items():
        links.to_csv(f"{name}.csv", index=False)
    LINKS.assign(timestamp=1_600_000_000 + 3600 * LINKS.index).to_csv("timed.csv", index=False)


def figures(evaluation):
    return evaluation.table.drop(columns="seconds")


def test_the_command_prints_writes_and_plots_what_python_returns(weakties):
    status, out, err = weakties(
        *["evaluate", "train.csv", "--test", "test.csv", "-r", "random", "-r", "bm25:b=0.2,k1=1"],
        *["--reranker", "community_gini", "-k", "5", "--out", "out.csv", "--plot", "out.png"],
    )
    expected = evaluate(
        "train.csv", ["random", "bm25:b=0.2,k1=1"], test="test.csv", rerankers="community_gini", k=5
    )
    assert status == 0
    written = pd.read_csv("out.csv").drop(columns="seconds")
    pd.testing.assert_frame_equal(written, figures(expected), check_dtype=False)
    assert f"450 training links and {len(LINKS) - 450} test links" in err
    assert "nDCG@5" in out
    assert "bm25:b=0.2,k1=1 + community_gini" in out
    assert f"{expected.table['ndcg'][0]:.4f}" in out.splitlines()[1]
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_a_graph_a_frame_and_a_file_give_one_result():
    first, *others = (figures(evaluate(edges, "bm25")) for edges in ("all.csv", NETWORK, LINKS))
    for other in others:
        pd.testing.assert_frame_equal(first, other)
    assert not figures(evaluate("all.csv", "bm25", seed=1)).equals(first)


def test_timed_links_are_split_by_time():
    expected = figures(evaluate("train.csv", "bm25", test="test.csv"))
    for start in (450 / len(LINKS), str(pd.Timestamp(1_600_000_000 + 3600 * 450, unit="s"))):
        pd.testing.assert_frame_equal(figures(evaluate("timed.csv", "bm25", start=start)), expected)


def test_undirected_and_own_communities(weakties):
    pd.DataFrame({"user": range(80), "community": np.arange(80) % 2}).to_csv("own.csv", index=False)
    status, _, err = weakties(
        "evaluate",
        "all.csv",
        "-r",
        "none",
        "--undirected",
        "--users",
        "own.csv",
        "--out",
        "out.csv",
    )
    assert status == 0
    train, test = map(int, re.search(r"(\d+) training links and (\d+)", err).groups())
    assert train + test == NETWORK.to_undirected().size()
    assert "Communities given: 2" in err
    table = pd.read_csv("out.csv", keep_default_na=False)
    assert table["modularity_complement"].tolist() == pytest.approx([0.5, 0.5], abs=0.05)


def test_a_data_set_is_taken_by_name_unless_a_file_has_it(weakties, real_data, monkeypatch):
    shutil.copytree(real_data / "facebook", "cache/facebook", copy_function=shutil.copyfile)
    monkeypatch.setenv("WEAKTIES_CACHE", "cache")
    assert "70,587 training links" in weakties("evaluate", "facebook", "-r", "popularity").err
    shutil.copy("all.csv", "facebook")
    assert "80 users" in weakties("evaluate", "facebook", "-r", "popularity").err


def test_set_reaches_the_reader(weakties):
    LINKS.set_axis(["x", "y"], axis=1).to_csv("odd.csv", index=False)
    swapped = ["--set", "data.columns.source=y", "--set", "data.columns.target=x"]
    assert weakties("evaluate", "odd.csv", "-r", "bm25", *swapped, "--out", "out.csv").status == 0
    expected = evaluate(NETWORK.reverse(), "bm25").table["ndcg"][0]
    assert pd.read_csv("out.csv")["ndcg"][0] == pytest.approx(expected)


def test_tuned_winners_are_printed_as_a_scenario_takes_them(weakties):
    status, out, _ = weakties("evaluate", "all.csv", "-r", "user_knn", "--tune", "--out", "out.csv")
    assert status == 0
    winner = RECOMMENDERS.build(tomllib.loads(out[out.index("# Best of") :])["recommender"])
    written = pd.read_csv("out.csv").iloc[0]
    assert written["recommender"] == str(winner) != "user_knn"
    # It was fitted again on training and validation links together.
    assert written["ndcg"] == pytest.approx(evaluate("all.csv", winner).table["ndcg"][0])


def test_tuning_never_sees_the_test_links():
    first, second = (
        evaluate(LINKS[:450], "bm25", test=test, tune=True).tunings[0].trials
        for test in (LINKS[450:500], LINKS[500:])
    )
    pd.testing.assert_frame_equal(first, second)


def test_all_runs_everything_and_the_plot_shows_each_row():
    notes = []
    evaluation = evaluate(NETWORK, "all", note=notes.append)
    rows = evaluation.table[:-1]
    left_out = set(RECOMMENDERS.names()) - {"none", *rows["recommender"]}
    assert left_out == {"follow_back", "twittomender", "centroid", "topic_authority"}
    assert all(any("Left out" in note and name in note for note in notes) for name in left_out)
    panel = figure_of(evaluation).axes[1]
    drawn = panel.collections[0].get_offsets()
    np.testing.assert_array_equal(drawn, rows[["modularity_complement", "ndcg"]])
    assert len(panel.texts) == len(rows)


def test_long_names_are_shortened_only_where_they_stay_distinct():
    long = "query=out,document=out,weighted=false"
    names = [f"mine:Own:{long}", f"vsm:{long}", "vsm", "qll:gamma=1"]
    table = pd.DataFrame({"recommender": names, "reranker": "none"})
    assert row_names(table) == ["mine:Own:…", *names[1:]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-r", "bm52"], "Did you mean 'bm25'"),
        (["-r", "bm25", "-k", "0"], "k must be from 1"),
        (["-r", "bm25", "--start", "1"], "no test links"),
        (["-r", "bm25", "--start", "soon"], "start: must be a share"),
        (["-r", "bm25", "--start", "2020-01-01"], "no times"),
        (["-r", "bm25", "--test", "all.csv"], "could be recommended"),
        (["-r", "bm25", "--test", "missing.csv"], "missing.csv"),
        (["-r", "bm25", "--plot", "out.txt"], "--plot must end in"),
        (["-r", "bm25", "--out", "test.csv"], "--overwrite"),
        (["-r", "bm25", "--out", "all.csv", "--overwrite"], "in use already"),
        (["-r", "bm25", "--reranker", "gini"], "unknown reranker"),
        (["-r", "bm25", "--reranker", "modularity", "-k", "100"], "nothing to swap"),
        (["-r", "bm25", "--reranker", "clustering:pool=3"], "nothing to swap"),
        (["-r", "bm25", "--set", "data.colums.source=a"], "Did you mean 'columns'"),
    ],
)
def test_mistakes_get_one_message(weakties, arguments, message):
    status, out, err = weakties("evaluate", "all.csv", *arguments)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"recommenders": []}, "at least one recommender"),
        ({"edges": None}, "give a network"),
        ({"k": 2.5}, "k must be"),
        ({"k": "5"}, "k must be"),
    ],
)
def test_mistakes_in_python_get_one_message(mistake, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"edges": NETWORK, "recommenders": "bm25"} | mistake)


def test_the_seed_of_the_data_decides_only_the_split():
    network = nx.to_pandas_edgelist(nx.gnm_random_graph(80, 500, seed=0, directed=True))
    first, second = (
        figures(evaluate(network[:450], "bm25", test=network[450:], data={"seed": seed}))
        for seed in (0, 1)
    )
    pd.testing.assert_frame_equal(first, second)
