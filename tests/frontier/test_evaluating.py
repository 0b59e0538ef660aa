"""`weakties evaluate --frontier` and its Python twin."""

from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from simulator.reports.frontier_figure import whole_frontier
from simulator.reports.style import styled
from tests.networks import random_posts
from weakties import RECOMMENDERS, RERANKERS, Communities, Graph, SocialNetwork, evaluate

NETWORK = nx.planted_partition_graph(4, 30, 0.25, 0.03, seed=0, directed=True)
LINKS = nx.to_pandas_edgelist(NETWORK).sample(frac=1, random_state=0, ignore_index=True).astype(str)
TRAIN, TEST = LINKS[:900], LINKS[900:1000]
USERS = pd.DataFrame({"user": list(map(str, NETWORK)), "community": np.arange(120) // 30})
STRUCTURE = ["clustering_complement", "modularity_complement", "community_gini_complement"]
READING = ["reader_novelty", "reader_entropy", "diversity"]
PLUGIN = """
import numpy as np
from weakties import Field, Lists, Reranker

class Skipping(Reranker):
    dial = "skipped"
    skipped: int = Field(1, ge=0, le=20)

    def pool_size(self, k):
        return k + self.skipped

    def rerank(self, graph, pool, k, communities, seed=0):
        return Lists(pool.candidates[:, self.skipped :], pool.scores[:, self.skipped :])

class Fixed(Skipping):
    dial = None
"""


@pytest.fixture(scope="module")
def frontier():
    rerankers = ["modularity", "community_gini"]
    return evaluate(
        TRAIN, "bm25", test=TEST, users=USERS, rerankers=rerankers, frontier=True
    ).frontier


def test_each_point_is_what_a_plain_evaluation_gives(frontier):
    trials = frontier.trials.query("judged_on == 'test' and reranker != 'none'")
    settings = [f"{row.reranker}:strength={row.setting}" for row in trials.itertuples()]
    table = evaluate(TRAIN, "bm25", test=TEST, users=USERS, rerankers=settings).table
    table = table.set_index("reranker")[["ndcg", *STRUCTURE]]
    expected = table.loc[[str(RERANKERS.build(each)) for each in settings]]
    assert len(settings) > 10
    np.testing.assert_allclose(trials[list(expected)], expected)
    points = frontier.points.query("judged_on == 'test'")
    np.testing.assert_allclose(points["loss"], 1 - expected["ndcg"] / table.loc["none", "ndcg"])
    np.testing.assert_allclose(points[STRUCTURE], (expected - table.loc["none"])[STRUCTURE])


def test_validation_links_are_the_last_fifth_of_the_training_links():
    timed = LINKS.assign(timestamp=1_600_000_000 + LINKS.index)[:1000]
    options = {"rerankers": "modularity", "frontier": True}
    outer = evaluate(timed, "bm25", start=0.9, **options).frontier.trials
    inner = evaluate(timed[:900], "bm25", start=0.8, **options).frontier.trials
    both = outer.query("judged_on == 'validation'").merge(
        inner.query("judged_on == 'test'"), on=["reranker", "setting"]
    )
    assert len(both) > 5
    for name in ["ndcg", *STRUCTURE]:
        assert both[f"{name}_x"].tolist() == both[f"{name}_y"].tolist()


@pytest.mark.parametrize("reranker", ["community_gini", "tradeoff", "explore"])
def test_other_test_links_never_change_the_choice(reranker):
    posts = random_posts(0, USERS["user"], 200)
    strangers = pd.DataFrame({"source": ["!new", "5"], "target": ["7", "zz"]})
    first, second = (
        evaluate(TRAIN, "bm25", test=test, posts=posts, rerankers=reranker, ship_loss=0.1).frontier
        for test in (TEST, pd.concat([LINKS[1000:], strangers]))
    )
    chosen = ["measure", "reranker", "validation_loss", "validation_gain"]
    pd.testing.assert_frame_equal(first.to_ship[chosen], second.to_ship[chosen])
    assert (first.to_ship["reranker"] != "none").any()
    assert not first.to_ship["loss"].equals(second.to_ship["loss"])


def test_among_judged_users_only_their_lists_are_added(frontier):
    train = nx.from_pandas_edgelist(TRAIN, create_using=nx.DiGraph)
    judged = {u for u, v in TEST.to_numpy() if not train.has_edge(v, u)}
    graph = Graph.from_networkx(train)
    communities = Communities.given(graph.labels.astype(int) // 30)
    lists = RECOMMENDERS.build("bm25").recommend(
        graph, reranker=RERANKERS.build("modularity"), communities=communities
    )
    ends = zip(
        *(graph.labels[e] for e in (lists.links().sources, lists.links().targets)), strict=True
    )
    train.add_edges_from((u, v) for u, v in ends if u in judged)
    parts = USERS.groupby("community")["user"].agg(set)
    inside = sum(int(u) // 30 == int(v) // 30 for u, v in train.edges) / train.size()
    modularity = nx.community.modularity(train, parts)
    (row,) = frontier.trials.query(
        "judged_on == 'test' and reranker == 'modularity' and setting == 0.5"
    ).itertuples()
    assert len(judged) < 80
    assert row.modularity_complement_judged == pytest.approx(
        (1 - modularity / (1 - inside + modularity)) / 2
    )


@pytest.mark.parametrize("directed", [True, False])
def test_the_measures_are_those_of_a_run_on_the_later_posts(directed, tmp_path):
    """With a plug-in whose scores all differ, so that no seed decides between equal ones."""
    (tmp_path / "distinct.py").write_text(
        "import numpy as np\n"
        "from weakties import Recommender, SharedScores\n"
        "class Distinct(Recommender):\n"
        "    def fit(self, graph, seed):\n"
        "        return SharedScores(graph.degrees('in') + np.arange(graph.user_count) / 1000)\n"
    )
    (tmp_path / "study.toml").write_text(f"""
        steps = 1
        recommender = "distinct:Distinct"
        reranker = "modularity"
        acceptance = "all"
        diffusion.posts = "later"
        record.collectors = ["judged"]
        data = {{ posts = "posts.csv", start = 0.7, directed = {str(directed).lower()} }}
    """)
    random_posts(1, USERS["user"], 300).to_csv(tmp_path / "posts.csv", index=False)
    trials = evaluate(tmp_path / "study.toml", frontier=True).frontier.trials
    plain = trials.query("judged_on == 'test' and reranker == 'none'").iloc[0]
    model = SocialNetwork(tmp_path / "study.toml", reranker="none", seed=1)
    model.run_model()
    names = ["ndcg", *(name + end for name in STRUCTURE + READING for end in ("", "_judged"))]
    assert plain[names].tolist() == pytest.approx(model.metrics.iloc[-1][names].tolist())
    assert plain["reader_entropy"] != plain["reader_entropy_judged"]


def test_every_point_has_a_label_that_covers_no_other(frontier):
    with styled():
        figure = whole_frontier(frontier)
        figure.draw_without_rendering()
    assert len(figure.axes) == 6
    moved = frontier.points.query("judged_on == 'test' and setting > 0")
    for panel in figure.axes:
        spans = [
            [float(end) for end in t.get_text().split("–")]
            for t in panel.texts
            if t.get_text() != "plain"
        ]
        for setting in moved["setting"]:
            assert any(span[0] <= setting <= span[-1] for span in spans)
        boxes = [text.get_window_extent() for text in panel.texts]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
        assert all(panel.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.fixture
def files(weakties):
    TRAIN.to_csv("train.csv", index=False)
    TEST.to_csv("test.csv", index=False)
    Path("skipping.py").write_text(PLUGIN)
    return ["evaluate", "train.csv", "--test", "test.csv", "-r", "bm25"]


def test_the_command_prints_writes_and_plots_a_plug_ins_frontier(weakties, files):
    rerankers = ["--reranker", "skipping:Skipping", "--reranker", "skipping:Fixed"]
    status, out, err = weakties(*files, *rerankers, "--frontier", "--out=o.csv", "--plot=o.png")
    assert status == 0
    assert "skipping:Fixed has no dial" in err
    expected = evaluate(TRAIN, "bm25", test=TEST, rerankers="skipping:Skipping", frontier=True)
    tables = {"": "gains", "_trials": "trials", "_to_ship": "to_ship"}
    for ending, name in tables.items():
        numbers = getattr(expected.frontier, name).select_dtypes("number")
        np.testing.assert_allclose(pd.read_csv(f"o_frontier{ending}.csv")[list(numbers)], numbers)
    assert f"{expected.frontier.gains['gain'].dropna().abs().iloc[0]:.4f}" in out
    assert "what to ship for a loss of 5%" in out
    assert Path("o.png").read_bytes().startswith(b"\x89PNG")


def test_no_table_of_a_frontier_is_replaced_unasked(weakties, files):
    Path("o_frontier_trials.csv").write_text("mine")
    outcome = weakties(*files, "--reranker", "modularity", "--ship-loss", "0.1", "--out", "o.csv")
    assert (outcome.status, "--overwrite" in outcome.err) == (2, True)
    assert Path("o_frontier_trials.csv").read_text() == "mine"
    assert not Path("o.csv").exists()


def test_lists_with_no_accuracy_have_no_frontier(weakties, files):
    arguments = [*files[:-1], "none", "--reranker", "modularity", "--frontier", "--plot", "o.png"]
    outcome = weakties(*arguments, "--out", "o.csv")
    assert outcome.status == 0
    assert pd.read_csv("o_frontier.csv")["gain"].isna().all()
    assert set(pd.read_csv("o_frontier_to_ship.csv")["reranker"]) == {"none"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--reranker", "tradeoff:goal=diversity", "--frontier"], "needs posts"),
        (["--frontier"], "needs a reranker with a dial"),
        (["--reranker", "modularity", "--ship-loss", "5"], "like 0.05"),
        (["--reranker", "modularity", "--ship-loss", "0"], "like 0.05"),
        (["--reranker", "modularity:strength=0,pool=5", "--frontier"], "nothing to swap"),
    ],
)
def test_mistakes_get_one_message(weakties, files, arguments, message):
    status, out, err = weakties(*files, *arguments)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("folder", "best"),
    [
        ("twitter_1month", {"modularity_complement": 0.032, "community_gini_complement": 0.015}),
        (
            "conover2010",
            {"modularity_complement": 0.072, "community_gini_complement": 0.032}
            | {"reader_novelty": 0.003, "reader_entropy": 0.13},
        ),
    ],
)
def test_the_studys_three_gain_what_a_separate_implementation_found(real_data, folder, best):
    data = {"edges": real_data / folder / "posts.csv.gz", "start": 0.7}
    if folder == "twitter_1month":
        data = {"edges": real_data / folder / "train.tsv", "test": real_data / folder / "test.tsv"}
    rerankers = ["modularity", "community_gini", *["clustering"] * ("reader_entropy" in best)]
    frontier = evaluate(
        **data, recommenders="bm25", rerankers=rerankers, seed=1, frontier=True
    ).frontier
    found = frontier.gains.query("loss == 0.05").groupby("measure")["gain"].max()
    assert found[list(best)].to_dict() == pytest.approx(best, rel=0.06, abs=0.0015)
