"""Values from independent implementations, on real data."""

import numpy as np
import pytest

from recommenders import RECOMMENDERS, RERANKERS
from recommenders.structure.measures import measure_structure
from simulator import SocialNetwork, run

STRUCTURE = ["clustering_complement", "modularity_complement", "community_gini_complement"]
READING = ["novelty", "novelty_authors", "diversity", "diversity_receptions"]


@pytest.fixture(scope="module")
def data(real_data):
    twitter = real_data / "twitter_1month"
    return {
        "twitter": {
            "edges": twitter / "train.tsv",
            "test_edges": twitter / "test.tsv",
            "users": twitter / "communities.csv",
        },
        "conover": {"posts": real_data / "conover2010" / "posts.csv.gz"},
    }


def test_structure_and_accuracy_on_twitter(data):
    model = SocialNetwork(seed=1, data=data["twitter"], acceptance="all")
    model.step()
    before, after = (row for _, row in model.metrics.iterrows())
    assert (before.links, after.links) == (170_425, 264_641)
    assert before[STRUCTURE].tolist() == pytest.approx([0.943794, 0.139003, 0.020811], abs=1e-6)
    assert after[STRUCTURE].tolist() == pytest.approx([0.877753, 0.140413, 0.021511], abs=2e-4)
    assert [after.ndcg, after["map"]] == pytest.approx([0.1042, 0.0440], abs=2e-4)


@pytest.mark.parametrize(
    ("start", "users", "links", "receptions", "values"),
    [
        (1.0, 22_405, 60_975, 12_074_530, [0.960244, 0.763060, 0.627333, 0.215848, 0.040563]),
        (
            "2010-10-20",
            18_627,
            45_464,
            8_734_147,
            [0.964670, 0.751622, 0.616593, 0.202851, 0.038828],
        ),
    ],
)
def test_diffusion_on_conover(data, start, users, links, receptions, values):
    model = SocialNetwork(seed=1, data=data["conover"] | {"start": start})
    row = model.metrics.iloc[0]
    assert (len(model.agents), row.links, row.receptions) == (users, links, receptions)
    assert row[["clustering_complement", *READING]].tolist() == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("name", ["clustering", "modularity", "community_gini"])
@pytest.mark.parametrize("network", ["twitter", "conover"])
def test_a_rerankers_measure_rises_with_strength_until_it_levels_off(data, network, name):
    model = SocialNetwork(seed=1, data=data[network])
    graph, communities = model.graph, model.communities
    pool = RECOMMENDERS.build("bm25").recommend(graph, 100)
    values = []
    for strength in (0, 0.1, 0.25, 0.5, 1):
        reranker = RERANKERS.build({"name": name, "strength": strength})
        lists, counted = reranker.swap(graph, pool, 10, communities, 0)
        fresh = measure_structure(graph.with_links(lists.links()), communities)
        assert counted == fresh[f"{name}_complement"]
        values.append(counted)
    rises = np.diff(values)
    assert (rises[:3] > 0).all()
    assert rises[3] > -0.01 * rises.sum()


def test_readers_on_conover(data):
    row = SocialNetwork(seed=1, data=data["conover"]).metrics.iloc[0]
    values = row[["reader_novelty", "reader_entropy", "reader_hashtags"]].tolist()
    assert values == pytest.approx([0.645871, 2.955805, 70.630038], abs=1e-6)


def test_twenty_steps_on_real_tweets(data, tmp_path):
    results = run("quickstart", {"data.posts": data["conover"]["posts"]}, out=tmp_path)
    assert results.metrics[["ndcg", *STRUCTURE, *READING]][1:].notna().all(axis=None)
    assert results.metrics.step.tolist() == list(range(21))
    assert "Synthetic" not in (tmp_path / "report.html").read_text(encoding="utf-8")
