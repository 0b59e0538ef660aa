import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.data.loading import load_dataset, load_population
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
        ('<graphml><graph>\n<node id="a"/>\n<edge sou', "is cut short .* line 3"),
        (
            '<gexf><graph><node id="a"/>\n<edge source="a" target="b"/></graph></gexf>',
            "at a → b: the target 'b' is not one",
        ),
        (
            '<gexf><graph><node id="a"/>\n<node id="a"/></graph></gexf>',
            "at a: the id 'a' is given to two",
        ),
        ("<graphml><graph/>\n<graph/></graphml>", "holds 2 graphs"),
        ("<graphml><graph/></graphml>", "no links"),
        ("<html></html>", "root <html>. Only GraphML and GEXF"),
        ("graph [\nnode [ id 1 ]\nedge [ source", "line 3: the file is cut short"),
        (
            "graph [\nnode [ id 1 ]\nedge [ source 1 target 1 weight -1 ] ]",
            "line 3: the weight '-1'",
        ),
        ("graph [ # a [\nnode # b\n[ id 1 ]\nedge [ source ]\n]", "line 4: source is out of place"),
        ('graph [ label "a\nb"\n"c" 1 ]', 'line 3: "c" is out of place'),
        ("graph [ ]\n]\n", "line 2: ] is out of place"),
        ("nodedef>name\na\nedgedef>node1,node2\na,b", "line 4: the target 'b' is not one"),
        ("nodedef>name,label\na,Lee, Ann", "line 2: .* too many cells"),
        ("<graphml><graph>\n<hyperedge/></graph></graphml>", "a hyperedge"),
        ('<?xml version="1.0" encoding="none"?><gexf/>', "not valid .* encoding"),
        ("*Vertices 2\n*Edges\n1 2\n2", "line 4: the target '' is not one"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3: the target '3' is not one"),
        ("*Vertices 99999999999\n", "line 1: .* at most"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match="network.*" + message):
        read(tmp_path, "network", text)


def test_gml_keeps_repeated_edges_exponents_and_each_edges_direction(tmp_path):
    text = """# a 5" remark
    graph [ directed 1
      node [ id 1 label "Zoë #1e5" note "two

      lines" ] node [ id 2 label "graph [" _pos "1, 2" size NaN ]
      edge [ source 1 target 2 weight 2e-05 ] edge [ source 1 target 2 weight 1.5e+2 ]
      edge [ source 2 target 1 weight 3 directed 0 ] ]"""
    zoe, other = "Zoë #1e5", "graph ["
    expected = [(zoe, other, 2e-5), (zoe, other, 3), (zoe, other, 150), (other, zoe, 3)]
    assert events(read(tmp_path, "g", text)) == expected


@pytest.mark.parametrize("opening", ["graph [", 'Creator "x"\r\ngraph\r\n[\r\n directed 0'])
def test_an_arc_keeps_its_ends_in_an_undirected_gml_file(tmp_path, opening):
    text = opening + " node [ id 1 ] node [ id 2 ] edge [ source 2 target 1 directed 1 ] ]"
    assert pairs(read(tmp_path, "g", text)) == [("2", "1")]


@given(
    st.text(st.sampled_from("aé漢 #()[]\n\x85\u2028"), max_size=4).map("x{}x".format)
    | st.sampled_from(["()", "[]"]),
    st.sampled_from(["user.name", "my-key", "größe", "_id", "_label", "key", "self", "2020"]),
    st.sampled_from(["0", '"x"', "[ y 1 ]", "[ y " * 2000 + "1" + " ]" * 2000]),
    st.sampled_from([str.lower, str.title]),
)
def test_gml_takes_any_label_and_any_other_key(tmp_path_factory, label, key, value, case):
    node, edge, more = case("node"), case("edge"), f"{key} {value} {key} {value}"
    text = f'graph [ directed 1 {node} [ id 1 label "{label}" {more} ] {node} [ id 2 label "b" ]'
    text += f" {edge} [ source 1 target 2 {more} ]" * 2 + " ]"
    assert pairs(read(tmp_path_factory.getbasetemp(), "g", text)) == [(label, "b")] * 2


EVENTS = st.lists(
    st.tuples(*[st.sampled_from("abc")] * 2, st.floats(1e-9, 1e20), st.integers(0, 9)), max_size=8
).map(lambda drawn: [*drawn, ("a", "b", 1.0, 3)])


@given(EVENTS, st.sampled_from(["graphml", "gexf", "gml"]))
def test_no_repeated_link_or_time_is_lost(tmp_path_factory, links, ending):
    graph, path = nx.MultiDiGraph(), tmp_path_factory.getbasetemp() / "repeats"
    graph.add_edges_from((u, v, {"weight": weight, "time": time}) for u, v, weight, time in links)
    WRITERS[ending](graph, path)
    assert events(load_population(DataSettings(edges=path))) == sorted(links)


def test_gdf_quotes_defaults_and_directions(tmp_path):
    text = """Nodedef> name VARCHAR,label VARCHAR(32), group VARCHAR default 'none',color VARCHAR
        k,"Lee, Kim",left,'1,2,3'
        'm',O'Hara,,'4,5,6'

        "n",'It's N',right,
        o
        edgedef> node1,node2,weight DOUBLE,directed BOOLEAN default true,time INTEGER
        k,m,2.5,true,7
        m , n,,,8
        'n',"k",4,false,9"""
    population = read(tmp_path, "g", text)
    expected = [("k", "m", 2.5, 7), ("k", "n", 4, 9), ("m", "n", 1, 8), ("n", "k", 4, 9)]
    assert events(population) == expected
    assert population.users["group"].tolist() == ["left", "none", "right", "none"]
    labelled = read(tmp_path, "g", text, columns={"user": "label"})
    assert list(labelled.labels) == ["It's N", "Lee, Kim", "O'Hara", "o"]


def test_gdf_is_undirected_unless_it_says_otherwise(tmp_path):
    population = read(tmp_path, "g", "nodedef>name\r\nk\r\nm\r\nedgedef>node1,node2\r\nk,m\r\n")
    assert (pairs(population), population.directed) == ([("k", "m")], False)
