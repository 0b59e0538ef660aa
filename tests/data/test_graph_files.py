import networkx as nx
import pytest

from recommenders import InputError
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from tests.data.plain import events, notes, pairs, read, utc

WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("ending", WRITERS)
def test_what_networkx_writes(tmp_path, kind, ending):
    graph = kind()
    graph.add_weighted_edges_from([("Zoë & co", "007", 2.5), ("007", "7", 1), ("7", "<漢>", 3)])
    graph.add_node("alone", group="left")
    WRITERS[ending](graph, tmp_path / "network.gz")
    dataset = load_dataset(DataSettings(edges=tmp_path / "network.gz"))
    if ending != "net":
        assert dataset.users["group"].dropna().to_dict() == {4: "left"}
    del graph.nodes["alone"]["group"]
    assert dataset.graph.directed == graph.is_directed()
    assert nx.utils.graphs_equal(dataset.graph.to_networkx(), graph)


@pytest.mark.parametrize(
    ("name", "users", "links", "weight", "directed", "someone"),
    [
        ("polblogs.gml", 1490, 19_022, 19_087, True, "dailykos.com"),
        ("LesMiserables.gexf", 77, 254, 820, True, "Myriel"),
        ("dolphins.net", 62, 159, 318, False, "Beak"),
        ("karate.graphml", 34, 78, 156, False, "34"),
    ],
)
def test_the_classic_files(real_data, name, users, links, weight, directed, someone):
    graph = load_dataset(DataSettings(edges=real_data / "formats" / name)).graph
    assert (graph.user_count, graph.link_count, graph.directed) == (users, links, directed)
    assert graph.follows.sum() == weight
    assert someone in graph.labels


def test_a_node_attribute_as_the_group(real_data):
    settings = DataSettings(edges=real_data / "formats/polblogs.gml", columns={"group": "value"})
    assert load_dataset(settings).users["group"].value_counts().to_dict() == {"0": 758, "1": 732}


def test_graphml_defaults_mixed_directions_and_igraphs_names(tmp_path):
    text = """<graphml>
      <key id="w" for="edge" attr.name="weight"><default>2</default></key>
      <key id="n" for="node" attr.name="name"/>
      <graph edgedefault="directed">
        <edge source="n0" target="n1"/>
        <edge source="n1" target="n2" directed="false"><data key="w">5</data></edge>
        <node id="n0"><data key="n">ann</data></node><node id="n1"><data key="n">bo</data></node>
        <node id="n2"><data key="n">cy</data></node>
      </graph></graphml>"""
    assert events(read(tmp_path, "g", text)) == [("ann", "bo", 2), ("bo", "cy", 5), ("cy", "bo", 5)]
    assert pairs(read(tmp_path, "g", text, columns={"user": "id"}))[0] == ("n0", "n1")


def test_gexf_times(tmp_path):
    text = """<gexf><graph mode="dynamic" defaultedgetype="directed" timeformat="date">
      <nodes><node id="a" label="Ann"/><node id="b"/><node id="c"/></nodes>
      <edges><edge source="a" target="b" start="2024-01-31"/><edge source="c" target="a"/>
      <edge source="b" target="c"><spells><spell start="2024-02-01"/></spells></edge>
      </edges></graph></gexf>"""
    first = utc(2024, 1, 31)
    expected = [("a", "b", first), ("b", "c", utc(2024, 2, 1)), ("c", "a", first - 1)]
    assert events(read(tmp_path, "g", text)) == expected


def test_gml_values_are_weights_and_repeated_labels_give_way_to_ids(tmp_path):
    text = 'graph [node [id 1 label "x"] node [id 2 label "x"] edge [source 1 target 2 value 4]]'
    population = read(tmp_path, "g", text)
    assert (events(population), population.directed) == ([("1", "2", 4)], False)
    assert "a label repeats: 'x'" in notes(population)


@pytest.mark.parametrize(
    "body", ["*Arcs\n1 2 c Blue\n1 3 1\n", "*arcslist\n1 2 3\n", "*Matrix\n0 1 1\n0 0 0\n0.0 0 0\n"]
)
def test_pajek_sections(tmp_path, body):
    population = read(
        tmp_path, "g", '% c\n*Network x\n*Vertices 3\n1 "Ann Lee" 0.1\n' + body + "*Edges\n"
    )
    assert (pairs(population), population.directed) == ([("Ann Lee", "2"), ("Ann Lee", "3")], True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<graphml><graph>\n<node id="a"/>\n<edge sou', "line 3: the XML is cut short"),
        (
            '<gexf><graph><node id="a"/>\n<edge source="a" target="b"/></graph></gexf>',
            "line 2: the target 'b' is not one",
        ),
        (
            '<gexf><graph><node id="a"/>\n<node id="a"/></graph></gexf>',
            "line 2: the id 'a' is given to two",
        ),
        ("<graphml><graph/>\n<graph/></graphml>", "line 2: a second graph"),
        ("<graphml><graph/></graphml>", "no links"),
        ("<html></html>", "line 1: <html> is not"),
        ("graph [\nnode [ id 1 ]\nedge [ source", "line 3: the file is cut short"),
        (
            "graph [\nnode [ id 1 ]\nedge [ source 1 target 1 weight -1 ] ]",
            "line 3: the weight '-1'",
        ),
        ("graph [ # a [\nnode # b\n[ id 1 ]\nedge [ source ]\n]", "line 4: source is out of place"),
        ('graph [ label "a\nb"\n"c" 1 ]', 'line 3: "c" is out of place'),
        ("graph [ ]\n]\n", "line 2: ] is out of place"),
        ("*Vertices 2\n*Edges\n1 2\n2", "line 4: the target is empty"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3: the target '3' is not one"),
        ("*Vertices 99999999999\n", "line 1: .* at most"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match="network.*" + message):
        read(tmp_path, "network", text)
