import hashlib
import json
import tomllib
from datetime import UTC, datetime

import networkx as nx
import pandas as pd
import pytest

from recommenders import Graph, InputError
from recommenders.components.settings import explained
from simulator.data.loading import load_dataset, load_population
from simulator.data.settings import DataSettings
from tests.data.plain import notes, originals, pairs, read

LINKS = pd.DataFrame({"source": ["ann", "bo", "cy"], "target": ["bo", "cy", "dee"]})


def settings_from(text):
    with explained():
        return DataSettings.model_validate(tomllib.loads(text))


@pytest.mark.parametrize(
    "start", ["2010-10-20", '"2010-10-20"', "2010-10-20T02:00:00+02:00", '"2010-10-20 00:00"']
)
def test_a_start_date_is_utc_and_survives_json(start):
    settings = settings_from(
        f'start = {start}\nedges = "a.csv"\ncolumns = {{source = 2, target = "2"}}'
    )
    assert settings.start == datetime(2010, 10, 20, tzinfo=UTC)
    assert DataSettings.model_validate(json.loads(settings.model_dump_json())) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start = 70", "start: must be a share"),
        ("start = 0", "start: must be a share"),
        ("start = true", "start: must be a share"),
        ('start = "01/02/2024"', "a date like 2010-10-20"),
        ('dataset = "conover"', "Did you mean 'conover2010'"),
        ('dataset = "facebook"\nedges = "a"', "both give the network"),
        ('dataset = "conover2010"\n[synthetic]', "has its own posts"),
        ('posts = "a"\n[synthetic]', "both give the posts"),
        ('columns = {hashtag = "x"}', "Did you mean 'hashtags'"),
        ("columns = {source = 0}", "count from 1"),
        ('users = "a"', "needs a real network"),
        ("start = 2010-10-20", "must be a share for a generated network"),
    ],
)
def test_wrong_settings(text, message):
    with pytest.raises(InputError, match=message):
        load_dataset(settings_from(text))


def test_a_generated_network_holds_out_a_future_and_a_real_one_does_not():
    synthetic = {"users": 100, "links": 4, "communities": 2}
    generated = load_dataset(DataSettings(synthetic=synthetic))
    assert (generated.graph.link_count, len(generated.future)) == (400, 100)
    real = load_dataset(DataSettings(synthetic={}), graph=nx.karate_club_graph())
    assert (real.graph.link_count, len(real.future), len(real.corpus)) == (78, 0, 68)
    assert real.provenance.synthetic == "the posts"


def test_a_cut_that_leaves_nothing_or_has_no_dates_is_refused():
    for times, message in (("2024-01-31", "no link comes before.*2024-01-31"), (3, "not dates")):
        with pytest.raises(InputError, match=message):
            load_dataset(DataSettings(start="2010-10-20"), graph=LINKS.assign(time=times))


def test_a_graph_keeps_its_nodes_and_frames_match_them_by_text():
    graph = nx.MultiDiGraph([(10, 2), (10, 2), (2, 1)])
    graph.add_node(3, group="left", community=1)
    posts = pd.DataFrame({"post_id": [1, 2], "user": ["10", 2], "repost_of": [None, 1]})
    users = pd.DataFrame({"group": ["a", None]}, index=[2.0, 10.0])
    dataset = load_dataset(
        DataSettings(), graph=graph, posts=posts, users=users, test_edges=nx.DiGraph([(1, 3)])
    )
    assert dataset.graph.labels.tolist() == [1, 10, 2, 3]
    assert dataset.graph.follows[1, 2] == 2
    assert dataset.corpus.reposters.toarray().tolist() == [[False, False, True, False]]
    assert dataset.users.stack().dropna().to_dict() == {(2, "group"): "a", (3, "community"): "1"}
    assert (dataset.future.sources.tolist(), dataset.future.targets.tolist()) == ([0], [3])


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(3, 4), nx.karate_club_graph().to_directed()])
def test_a_graph_loads_as_from_networkx_numbers_it(graph):
    expected = Graph.from_networkx(graph)
    for given in (graph, expected):
        loaded = load_dataset(DataSettings(), graph=given).graph
        assert (loaded.labels.tolist(), loaded.directed) == (
            expected.labels.tolist(),
            expected.directed,
        )
        assert (loaded.follows != expected.follows).nnz == 0


def test_frames_without_names_or_with_unused_categories():
    unnamed = pd.DataFrame([("a", "b", 2)])
    assert load_population(DataSettings(), graph=unnamed).links.weights.tolist() == [2]
    sliced = LINKS.astype("category").iloc[:1]
    assert list(load_population(DataSettings(), graph=sliced).labels) == ["ann", "bo"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"graph": nx.Graph([(1, "1")])}, "same as text"),
        ({"graph": nx.Graph([(1, 2, {"weight": -1})])}, "the weight '-1' must be above 0"),
        ({"graph": nx.Graph()}, "no links"),
        ({"graph": [(1, 2)]}, "must be a NetworkX graph or a frame"),
        ({"graph": LINKS, "posts": [1]}, "must be a pandas frame"),
    ],
)
def test_wrong_data_in_memory(given, message):
    with pytest.raises(InputError, match=message):
        load_dataset(DataSettings(), **given)


def test_with_edges_posts_add_users_but_no_links():
    posts = pd.DataFrame({"user": ["ann", "eve"], "mentions": ["dee", "fay"]})
    population = load_population(DataSettings(), graph=LINKS, posts=posts)
    assert pairs(population) == list(LINKS.itertuples(index=False, name=None))
    assert len(population.labels) == 6
    assert originals(population) == [("ann", "", ""), ("eve", "", "")]
    assert "1 of its 2 users are not in the edges frame" in notes(population)


@pytest.mark.parametrize("ids", [["1", "2", "3"], ["@ann", "@bo", "@cy"], ["Ann", "Bo", "cy"]])
@pytest.mark.parametrize("key", ["posts", "users", "test_edges"])
def test_ids_that_do_not_match_are_an_error_with_examples(ids, key):
    columns = {
        "posts": ["user", "mentions"],
        "users": ["user", "group"],
        "test_edges": ["source", "target"],
    }
    frame = pd.DataFrame(dict(zip(columns[key], (ids, ids[::-1]), strict=True)))
    with pytest.raises(InputError, match=f"do not match .*'{ids[0]}'.* the second 'ann'"):
        load_population(DataSettings(), graph=LINKS, **{key: frame})


def test_a_chance_match_is_no_match_and_a_stray_spelling_no_mismatch():
    links = pd.DataFrame({"source": range(1, 300), "target": 0})
    with pytest.raises(InputError, match="1 of 201 are in both"):
        load_population(DataSettings(), graph=links, users=pd.DataFrame({"user": range(299, 500)}))
    users = pd.DataFrame({"user": ["007", *range(8, 100)]})
    assert "such as '007'" in notes(load_population(DataSettings(), graph=links, users=users))


def test_the_users_table(tmp_path):
    LINKS.to_csv(tmp_path / "links.csv")

    def users(text, **settings):
        return read(tmp_path, "users.csv", text, "users", edges=tmp_path / "links.csv", **settings)

    population = users("Id,Group,modularity_class\nann,left,1.0\nbo,left,2.0\ncy,Left,\nann,,1.0\n")
    assert population.users.fillna("").to_dict("list") == {
        "group": ["left", "left", "left", ""],
        "community": ["1", "2", "", ""],
    }
    checksum = hashlib.sha256((tmp_path / "users.csv").read_bytes()).hexdigest()
    assert population.provenance.checksums["users"] == checksum
    assert users("ann\t7\nbo\t8\n", columns={"community": 2}).users["community"][1] == "8"
    assert "Eve Lee" in users("user\nann\nEve Lee\n").labels
    for text, message in [
        ("user,group\nann,a\nann,b\n", "line 3: the group 'b' differs"),
        ("user,party\nann,a\n", "like group = 'party'"),
        ("ann\t7\nbo\t8\n", "community = 2"),
    ]:
        with pytest.raises(InputError, match=message):
            users(text)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("left NA right", ["left", "right"]),
        ("1 nan 2", ["1", "2"]),
        ("EU NA NULL", ["EU", "NA"]),
        ("None Green #N/A", ["None", "Green"]),
    ],
)
def test_a_word_for_nothing_is_no_group(tmp_path, values, expected):
    rows = "".join(f"{user},{value}\n" for user, value in enumerate(values.split()))
    (tmp_path / "users.csv").write_text("user,group\n" + rows)
    population = load_population(DataSettings(users=tmp_path / "users.csv"), graph=nx.path_graph(3))
    assert population.users["group"].dropna().tolist() == expected
