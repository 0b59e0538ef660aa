"""`inspect` and `export`, and whole runs on what was read."""

import json

import networkx as nx
import pandas as pd
import pytest

from recommenders import InputError
from simulator import Results, SocialNetwork
from simulator.data.inspecting import carried_reposts
from simulator.data.loading import load_dataset
from simulator.data.networks.writers import ENDINGS
from simulator.data.settings import DataSettings
from simulator.experiments.exporting import export
from simulator.history import network_at
from tests.data import platform_records as made

FORMATS = made.in_every_format(made.history())


def save(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def metrics(**data):
    model = SocialNetwork(
        {"seed": 1, "steps": 2, "reranker": {"name": "community_gini"}, "data": data}
    )
    model.run_model()
    assert model.metrics["accepted"].sum() > 0
    return model.metrics.to_csv()


def test_posts_give_the_same_metrics_in_every_format(tmp_path):
    found = {
        metrics(posts=save(tmp_path / name, content), start=0.7)
        for name, content in FORMATS.items()
    }
    assert len(found) == 1


def test_a_network_gives_the_same_metrics_in_every_format(tmp_path):
    graph = nx.les_miserables_graph()
    frame = nx.to_pandas_edgelist(graph).sample(frac=1, random_state=0)
    for number, write in enumerate(
        [nx.write_gexf, nx.write_graphml, nx.write_gml, nx.write_pajek, nx.write_weighted_edgelist]
    ):
        write(graph, tmp_path / str(number))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv.zip")
    frame.to_json(tmp_path / "a.jsonl.gz", orient="records", lines=True)
    assert len({metrics(edges=path, directed=False, start=0.8) for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("name", FORMATS)
def test_inspect_knows_posts_in_every_format(weakties, tmp_path, name):
    outcome = weakties("inspect", save(tmp_path / "data", FORMATS[name]))
    for fact in ("25 users; the network is directed", "2023-11-14 22:13 to", "can carry: 100.0%"):
        assert fact in outcome.out


def test_inspect_a_network_a_users_table_and_a_scenario(weakties, tmp_path):
    save(tmp_path / "links.txt", "a b 2\na b 1\nb a 1\nc c 1\nc a 1\n")
    save(tmp_path / "posts.csv", "post_id,who,repost_of\n1,a,\n2,b,1\n3,d,1\n4,a,1\n")
    save(tmp_path / "users.csv", "user,group\na,x\nb,y\n")
    save(
        tmp_path / "s.toml",
        '[data]\nedges = "links.txt"\nposts = "posts.csv"\ncolumns.user = "who"',
    )
    network = weakties("inspect", "links.txt").out
    for fact in ("5 link events", "self-links, dropped: 1", "has 3 links", "weight: 1.", "66.7%"):
        assert fact in network
    assert "undirected" in weakties("inspect", "links.txt", "--undirected").out
    assert "2 values of `group`" in weakties("inspect", "users.csv").out
    save(tmp_path / "tags.csv", "user,hashtags\na,x y\n")
    assert "1 posts with 2 hashtags" in weakties("inspect", "tags.csv").out
    both = weakties("inspect", "posts.csv", "--set", "edges=links.txt", "--set", "columns.user=who")
    assert "50.0% (1 of 2" in both.out
    assert both.out == weakties("inspect", "s.toml").out
    assert weakties("inspect", "absent.csv")[::2] == (2, "weakties: absent.csv: no such file.\n")


@pytest.mark.parametrize(
    ("key", "text"),
    [("edges", "a,b\n"), ("posts", "user,mentions\na,b\n"), ("users", "user,group\na,x\n")],
)
def test_inspect_passes_over_no_file(weakties, tmp_path, key, text):
    for name in ("a.csv", "b.csv"):
        save(tmp_path / name, text)
    outcome = weakties("inspect", "a.csv", "--set", f"{key}=b.csv")
    assert outcome.status == 2
    assert f"a.csv reads as data.{key}, but --set gives that as b.csv" in outcome.err
    assert weakties("inspect", "a.csv", "--set", f"{key}=a.csv").status == 0
    if key == "edges":
        both = weakties("inspect", "a.csv", "--set", "edges=b.csv", "--set", "test_edges=a.csv")
        assert "a.csv: 1 link" in both.out
        assert "b.csv: 1 link" in both.out
    if key == "users":
        assert "real network" in weakties("inspect", "a.csv", "--set", "test_edges=b.csv").err


def test_the_reposts_that_a_network_carries_are_those_with_a_path(tmp_path):
    dataset = load_dataset(DataSettings(posts=save(tmp_path / "p", FORMATS["csv"]), start=0.6))
    corpus, labels, reading = (
        dataset.corpus,
        dataset.graph.labels,
        dataset.graph.to_networkx().reverse(),
    )
    carried = reposts = 0
    for post, author in enumerate(labels[corpus.authors]):
        spreaders = {author, *labels[corpus.reposters[[post]].indices]}
        carried += len(nx.descendants(reading.subgraph(spreaders), author))
        reposts += len(spreaders) - 1
    assert carried_reposts(dataset.graph, corpus) == (carried, reposts)
    assert 0 < carried < reposts


@pytest.fixture(params=[True, False])
def run(request, weakties, tmp_path):
    """A run in which links go and come back, among users with awkward names."""
    names = {0: "=1+1", 1: 'Zoë & "co" <b>', 2: "007", 3: "@bo", 4: "a,b\tc"}
    graph = nx.relabel_nodes(nx.karate_club_graph(), names)
    nx.to_pandas_edgelist(graph).to_csv("links.csv", index=False)
    save(tmp_path / "users.csv", "user,group\n007,<left>\n")
    scenario = f"""steps = 5
        data = {{edges = "links.csv", users = "users.csv", directed = {str(request.param).lower()}}}
        acceptance = {{name = "position", rate = 2}}
        unfollowing = {{name = "random", rate = 0.4}}"""
    outcome = weakties("run", save(tmp_path / "s.toml", scenario), "--out", "run")
    assert outcome.status == 0, outcome.err
    assert "links.csv: 78 link events" in outcome.err
    results = Results.open("run")
    assert "links.csv: 78 link events" in json.dumps(results.manifest)
    return results


def test_each_export_is_the_network_at_that_step(run, weakties):
    start = run.dataset().graph
    for name in [f"out{ending}" for ending in ENDINGS] + ["out.GEXF.gz"]:
        for step in (0, 3):
            assert (
                weakties("export", "run", "--out", name, "--step", step, "--overwrite").status == 0
            )
            found = load_dataset(DataSettings(edges=name)).graph.to_networkx()
            expected = network_at(start, run.links, step).to_networkx()
            assert found.is_directed() == start.directed
            assert nx.utils.edges_equal(found.edges(data="weight"), expected.edges(data="weight"))
    assert weakties("export", "run", "--out", "last.graphml").status == 0
    last = nx.read_graphml("last.graphml")
    assert last.number_of_edges() == run.metrics["links"].iloc[-1]
    assert last.nodes["007"]["group"] == "<left>"
    assert {"'=1+1", "'@bo"} <= set(pd.read_csv("out.csv")[["source", "target"]].stack())


@pytest.mark.parametrize("run", [False], indirect=True)
def test_gexf_times_replay_the_run(run):
    export(run, "out.gexf")
    timed, start = nx.read_gexf("out.gexf"), run.dataset().graph
    assert any("spells" in link for *_, link in timed.edges(data=True))
    for step in range(6):
        there = type(timed)(
            (source, target)
            for source, target, link in timed.edges(data=True)
            for first, last in link.get("spells") or [(link["start"], link.get("end"))]
            if first <= step <= (step if last is None else last)
        )
        expected = network_at(start, run.links, step).to_networkx()
        assert there.number_of_edges() == expected.number_of_edges()
        assert all(there.has_edge(*link) for link in expected.edges)


@pytest.mark.parametrize("run", [True], indirect=True)
def test_export_refuses_what_would_lose_a_file_or_cannot_be(run, weakties, tmp_path):
    save(tmp_path / "taken.csv", "mine")
    for arguments, message in [
        (["--out", "taken.csv"], "exists"),
        (["--out", "links.csv", "--overwrite"], "is an input"),
        (["--out", "run/links.csv", "--overwrite"], "is an input"),
        (["--out", "a.dot"], "must end in one of .gexf"),
        (["--out", "a.csv", "--step", "6"], "from 0 to 5"),
    ]:
        outcome = weakties("export", "run", *arguments)
        assert (outcome.status, message in outcome.err) == (2, True)
    assert (tmp_path / "taken.csv").read_text() == "mine"


def test_a_model_in_memory_exports_too(tmp_path):
    model = SocialNetwork({"seed": 1, "steps": 1}, graph=nx.karate_club_graph())
    model.run_model()
    export(model, tmp_path / "out.graphml")
    assert nx.utils.edges_equal(
        nx.read_graphml(tmp_path / "out.graphml", int).edges, model.to_networkx().edges
    )
    model = SocialNetwork(
        {"seed": 1, "steps": 0}, graph=pd.DataFrame({"source": ["a\x01b"], "target": ["c"]})
    )
    with pytest.raises(InputError, match="XML cannot hold"):
        export(model, tmp_path / "odd.gexf")
    assert not list(tmp_path.glob("*odd*"))
