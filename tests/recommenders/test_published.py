"""The study's table, and our ranker, on real networks."""

import pytest

from recommenders import RECOMMENDERS
from simulator.experiments.evaluation import evaluate

# nDCG@10 and the clustering complement. They come from plain SciPy versions of the formulas; the
# study's own figures differ where it orders equal scores by id (see docs/evaluation.md).
EXPECTED = {
    "imf": (0.1385, 0.902),
    "gf_cf": (0.137, None),
    "user_knn": (0.1373, 0.905),
    "money": (0.1316, 0.904),
    "item_knn": (0.1174, 0.891),
    "local_path": (0.1085, 0.887),
    "bm25": (0.1042, 0.878),
    "bir": (0.1008, None),
    "adamic_adar": (0.1003, 0.882),
    "pagerank": (0.0995, 0.915),
    "common_neighbours": (0.0962, 0.879),
    "resource_allocation": (0.0883, None),
    "qll": (0.0830, None),
    "dfree": (0.0753, None),
    "dph": (0.0747, None),
    "extreme_bm25": (0.0729, None),
    "dfree_klim": (0.0657, None),
    "qld": (0.0624, None),
    "popularity": (0.0572, 0.924),
    "dlh": (0.0478, None),
    "pl2": (0.0389, None),
    "qljm": (0.0375, None),
    "jaccard": (0.0318, None),
    "vsm": (0.0295, None),
    "cosine": (0.0219, None),
    "random": (0.001, 0.952),
}
APPROXIMATE = {
    "money:budget=10000": "money",
    "pagerank:budget=2000": "pagerank",
    "local_path:budget=10000": "local_path",
    "imf:shortlist=200": "imf",
}


@pytest.fixture(scope="module")
def twitter(real_data):
    folder = real_data / "twitter_1month"
    files = {"test": folder / "test.tsv", "users": folder / "communities.csv"}
    return evaluate(folder / "train.tsv", ["all", *APPROXIMATE], **files)


@pytest.fixture(scope="module")
def table(twitter):
    return twitter.table.set_index("recommender")


@pytest.mark.parametrize("name", EXPECTED)
def test_twitter_accuracy_and_clustering(table, name):
    ndcg, clustering = EXPECTED[name]
    tolerance = 0.004 if name in ("imf", "user_knn", "item_knn") else 0.002
    assert table["ndcg"][name] == pytest.approx(ndcg, abs=tolerance)
    if clustering:
        assert table["clustering_complement"][name] == pytest.approx(clustering, abs=0.004)


def test_twitter_users_map_and_structure(twitter, table):
    assert twitter.by_user["user"].nunique() == 7114
    assert table["map"]["bm25"] == pytest.approx(0.0440, abs=0.0005)
    structure = table.filter(like="_complement")
    original, extended = [0.943794, 0.139003, 0.020811], [0.877753, 0.140413, 0.021511]
    assert structure.loc["original"].tolist() == pytest.approx(original, abs=1e-6)
    assert structure.loc["bm25"].tolist() == pytest.approx(extended, abs=5e-4)


@pytest.mark.parametrize("measure", ["modularity_complement", "community_gini_complement"])
def test_twitter_weak_ties_come_in_the_published_tiers(table, measure):
    close = table[measure][["original", "imf", "bm25", "adamic_adar", "common_neighbours"]]
    assert close.max() < table[measure]["pagerank"] < table[measure][["popularity", "random"]].min()


@pytest.mark.parametrize(("approximate", "exact"), APPROXIMATE.items())
def test_twitter_approximations_cost_little_accuracy(table, approximate, exact):
    assert table["ndcg"][approximate] == pytest.approx(table["ndcg"][exact], abs=0.002)


def test_lambdamart_beats_every_single_model_on_twitter(table):
    assert table.index[0] == "lambdamart"
    assert table["p_value"].max() < 0.001
    # Seeds and BLAS builds move the third digit.
    assert table["ndcg"]["lambdamart"] > 0.157


@pytest.mark.parametrize(
    ("file", "directed"),
    [("facebook/facebook_combined.txt.gz", False), ("collegemsg/CollegeMsg.txt.gz", True)],
)
def test_lambdamart_is_first_or_tied_elsewhere(real_data, file, directed):
    table = evaluate(real_data / file, "all", directed=directed).table.set_index("recommender")
    left_out = {"none", "follow_back", "twittomender", "centroid", "topic_authority"}
    assert set(RECOMMENDERS.names()) - set(table.index) == left_out
    assert table.index[0] == "lambdamart" or table["p_value"]["lambdamart"] > 0.05
