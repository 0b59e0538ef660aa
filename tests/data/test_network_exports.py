"""Networks as other tools write them: each is read as what it is, or refused as what it is."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import assume, given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from tests.data.plain import events, notes, pairs, read, utc

WEIGHTS = st.integers(2, 7).flatmap(
    lambda size: st.lists(st.sampled_from([0, 0, 1, 2.5]), min_size=size**2, max_size=size**2).map(
        lambda cells: np.reshape(cells, (size, size)) * (1 - np.eye(size)) + np.eye(size, k=1)
    )
)


def entries(weights, names):
    return sorted((names[u], names[v], w) for (u, v), w in np.ndenumerate(weights) if w)


@given(
    WEIGHTS,
    st.sampled_from([["kim", "007", "NA", "Zoë", "l m", "p", "q"], list("0123456")]),
    st.sampled_from(
        [
            {},
            {"sep": ";", "decimal": ","},
            {"sep": "\t", "index_label": "user", "lineterminator": "\r\n"},
            {"sep": " ", "index_label": False, "quoting": 2},
            {"float_format": "%.3e", "encoding": "utf-8-sig"},
        ]
    ),
    st.booleans(),
)
def test_an_adjacency_matrix(tmp_path_factory, weights, names, style, is_shuffled):
    names, path = names[: len(weights)], tmp_path_factory.getbasetemp() / "matrix.csv"
    # That is how pandas names the columns of an edge list.
    assume(names != ["0", "1"])
    frame = pd.DataFrame(weights, names, names).iloc[:, :: -1 if is_shuffled else 1]
    frame.to_csv(path, **style)
    for source in (path, frame):
        assert events(load_population(DataSettings(), graph=source)) == entries(weights, names)


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n0,1,0\n0,0,1\n0,0,0\n",
        '"1","2","3"\n0,1,0\n0,0,1\n0,0,0\n',
        '"","V1","V2","V3"\n"1",0,1,0\n"2",0,0,1\n"3",0,0,0\n',
        "X1 X2 X3\n1 FALSE TRUE FALSE\n2 FALSE FALSE TRUE\n3 FALSE FALSE FALSE\n",
    ],
)
def test_a_matrix_as_r_and_pandas_name_it(tmp_path, text):
    assert events(read(tmp_path, "m.csv", text)) == [("1", "2", 1), ("2", "3", 1)]


@given(WEIGHTS)
def test_a_matrix_in_a_workbook(tmp_path_factory, weights):
    names, path = list("klmnopq")[: len(weights)], tmp_path_factory.getbasetemp() / "matrix.xlsx"
    pd.DataFrame(weights, names, names).replace(0, None).to_excel(path, startrow=2, startcol=1)
    assert events(load_population(DataSettings(edges=path))) == entries(weights, names)


@pytest.mark.parametrize("first_id", [0, 1, 10**8, 10**17])
@pytest.mark.parametrize("degree", [2, 3])
@pytest.mark.parametrize("size", [10, 1000])
def test_an_adjacency_list_of_equal_rows_is_no_edge_list(tmp_path, first_id, degree, size):
    random = np.random.default_rng(size)
    rows = [
        (np.append(0, 1 + random.permutation(size - 1)[:degree]) + u) % size for u in range(size)
    ]
    text = pd.DataFrame(np.array(rows) + first_id).to_csv(header=False, index=False)
    with pytest.raises(InputError, match=r"adjacency list.* data\.third_column"):
        read(tmp_path, "links", text)
    assert len(read(tmp_path, "links", text, third_column="ignore").links) == size


@pytest.mark.parametrize("size", [3, 10, 30, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_tree_is_no_adjacency_list(tmp_path, size, seed):
    random = np.random.default_rng(seed)
    text = "".join(f"{u} {random.integers(u)} {random.integers(1, 6)}\n" for u in range(1, size))
    assert len(read(tmp_path, "links", text).links) == size - 1


def test_a_typed_matrix_with_a_title_gaps_and_a_user_without_links(tmp_path):
    text = "Who follows whom\n\n,kim,lu,mo,\nkim,,1,0,\n,,,,\nlu,2,NA,0,\nmo,,,,\n"
    population = read(tmp_path, "m.csv", text)
    assert events(population) == [("kim", "lu", 1), ("lu", "kim", 2)]
    assert list(population.labels) == ["kim", "lu", "mo"]
    with pytest.raises(InputError, match="line 6: the weight '-2' must be above 0"):
        read(tmp_path, "m.csv", text.replace("2", "-2"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2 3\n2 3 4\n3 1 5\n", [("1", "2"), ("2", "3"), ("3", "1")]),
        (",0,1\n0,5,0\n1,0,7\n", [("0", "7"), ("5", "0")]),
        (",fan,idol\n0,0,1\n1,2,0\n", [("0", "1"), ("2", "0")]),
    ],
)
def test_a_short_edge_list_is_no_matrix(tmp_path, text, expected):
    assert pairs(read(tmp_path, "l.csv", text)) == expected


@given(
    WEIGHTS, st.booleans(), st.sampled_from(["%%MatrixMarket", "%MatrixMarket", "% matrixmarket"])
)
def test_matrix_market_as_scipy_writes_it(tmp_path_factory, weights, symmetric, banner):
    folder = tmp_path_factory.getbasetemp()
    weights = weights + weights.T if symmetric else weights
    symmetry = "symmetric" if symmetric else "general"
    scipy.io.mmwrite(folder / "m.mtx", scipy.sparse.coo_array(weights), symmetry=symmetry)
    text = (folder / "m.mtx").read_text().replace("%%MatrixMarket", banner)
    population = read(folder, "m.mtx", text)
    assert events(population) == entries(np.tril(weights) if symmetric else weights, "1234567")
    assert population.directed != symmetric


def gexf(*edges, graph=""):
    nodes = "".join(f'<node id="{name}"/>' for name in "klm")
    return (
        f'<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed" {graph}>'
        f"<nodes>{nodes}</nodes><edges>{''.join(edges)}</edges></graph></gexf>"
    )


KL, LM = '<edge source="k" target="l" ', '<edge source="l" target="m" '
GEPHI = "Source,Target,Type,Id,Label,{}\nk,l,Directed,0,,{}\nl,m,Directed,1,,{}\n"


@pytest.mark.parametrize(
    "text",
    [
        gexf(KL + 'intervals="&lt;[5, 9]&gt;"/>', LM + 'intervals="&lt;[8, 9]; [2, 3]&gt;"/>'),
        gexf(KL + 'timestamp="5"/>', LM + 'timestamps="&lt;[2]&gt;"/>'),
        gexf(KL + 'startopen="5"/>', LM + '><spells><spell startopen="2"/></spells></edge>'),
        gexf(KL + '><spells><spell timestamp="5"/></spells></edge>', LM + 'timestamp="2"/>'),
        GEPHI.format("timeset", "<[5.0]>", "<[2.0]>"),
        GEPHI.format("timeset", '"<[5.0, Infinity]>"', '"<[2.0, 3.0]; [4.0, Infinity]>"'),
        GEPHI.format("Time Interval", '"<[5.0, 6.0)>"', '"<(2.0, 3.0]>"'),
        GEPHI.format("Interval", '"[5, 6]"', '"[2, 3]"'),
        GEPHI.format("Timestamp", "<[5]>", "<[2]>"),
        '*Vertices 3\n1 "k"\n2 "l"\n3 "m"\n*Arcs\n1 2 l "[1]" [5-*]\n2 3 [2,4-*]\n',
    ],
)
def test_a_links_time_in_each_spelling(tmp_path, text):
    assert events(read(tmp_path, "g", text)) == [("k", "l", 5), ("l", "m", 2)]


@pytest.mark.parametrize(
    "text",
    [
        GEPHI.format("timeset,Weight", '"<[2020-05-01, 2020-05-03]>",3', "<[2020-05-02]>,1"),
        gexf(
            KL + 'weight="3" timestamps="&lt;[2020-05-01, 2020-05-03]&gt;"/>',
            LM + 'timestamp="2020-05-02"/>',
        ),
    ],
)
def test_each_moment_of_a_link_is_an_event_with_its_share_of_the_weight(tmp_path, text):
    first, second, third = (utc(2020, 5, day) for day in (1, 2, 3))
    expected = [("k", "l", 1.5, first), ("k", "l", 1.5, third), ("l", "m", 1, second)]
    assert events(read(tmp_path, "g", text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        GEPHI.format("timeset", '"<[1, 4]>"', '"<[2, Infinity]>"'),
        gexf(KL + 'start="1" endopen="4"/>', LM + 'start="2"/>'),
        gexf(KL + 'intervals="[1, 4]"/>', LM + 'intervals="[2, 9]"/>', graph='end="9"'),
    ],
)
def test_a_link_that_has_ended_is_dropped(tmp_path, text):
    population = read(tmp_path, "g", text)
    assert events(population) == [("l", "m", 2)]
    assert "ended, dropped: 1" in notes(population)


@pytest.mark.parametrize("none", ["", "<empty>", '"<[-Infinity, Infinity]>"'])
def test_an_empty_timeset_comes_first(tmp_path, none):
    text = GEPHI.format("timeset", none, '"<[2, Infinity]>"')
    assert events(read(tmp_path, "g", text)) == [("k", "l", 1), ("l", "m", 2)]


@given(
    st.lists(st.tuples(st.permutations("123"), st.sampled_from(["+1", "-1"])), max_size=12),
    st.booleans(),
    st.randoms(),
)
def test_konects_additions_and_removals_are_replayed(tmp_path_factory, changes, directed, random):
    rows = [(u, v, change, time) for time, ((u, v, _), change) in enumerate(changes)]
    rows.append(("8", "9", "+1", 99))
    there = {}
    for u, v, change, time in rows:
        link = (u, v) if directed else frozenset((u, v))
        if change == "+1":
            there.setdefault(link, (u, v, time))
        else:
            there.pop(link, None)
    random.shuffle(rows)
    text = f"% {'a' * directed}sym dynamic\n" + "".join("{} {} {} {}\n".format(*r) for r in rows)
    assert events(read(tmp_path_factory.getbasetemp(), "out.x", text)) == sorted(there.values())


@pytest.mark.parametrize(
    "text",
    [
        "5,6,3,1400000000\n6,7,-10,1400000001\n7,8,0,1400000002\n",
        "SOURCE,TARGET,RATING,TIME\n5,6,3,1400000000\n6,7,-10,1400000001\n",
        "# FromNodeId\tToNodeId\tSign\n5\t6\t1\n6\t7\t-1\n",
        "source,target,weight,sign\n5,6,2,+\n6,7,2,-\n",
        "% asym signed\n5 6 1\n6 7 -1\n",
        "*Vertices 7\n*Arcs\n5 6 1\n6 7 -1\n",
        "graph [ node [ id 5 ] node [ id 6 ] edge [ source 5 target 6 sign 1 ]"
        " edge [ source 5 target 6 sign -1 ] ]",
        ",5,6\n5,0,1\n6,-1,0\n",
    ],
)
def test_distrust_is_no_following(tmp_path, text):
    with pytest.raises(InputError, match=r"signed.*must be above 0.* data\.positive_only"):
        read(tmp_path, "signed", text)
    population = read(tmp_path, "signed", text, positive_only=True)
    assert pairs(population) == [("5", "6")]
    assert "not positive, dropped" in notes(population)


@pytest.mark.parametrize(
    "times",
    [
        [1400000000, 1400000020, 1400000020, 1400000300],
        [1400000007000, 1400000001000, 1400000003000, 1400000002000],
        [20, 40, 40, 100],
        [28820, 28860, 28880, 29000],
        ["2020-05-01", "2020-05-02", "2020-05-02", "2020-05-04"],
    ],
)
@pytest.mark.parametrize("more", ["", " 1", " 3A 3B"])
def test_times_in_the_first_column_are_not_taken_for_users(tmp_path, times, more):
    contacts = [("41", "52"), ("41", "63"), ("52", "63"), ("63", "74")]
    text = "".join(f"{t} {i} {j}{more}\n" for t, (i, j) in zip(times, contacts, strict=True))
    with pytest.raises(InputError, match=r"contacts.*data\.columns"):
        read(tmp_path, "contacts", text)
    population = read(
        tmp_path, "contacts", text, columns={"timestamp": 1, "source": 2, "target": 3}
    )
    assert pairs(population) == contacts
    assert population.links.times is not None


@pytest.mark.parametrize("first_id", [0, 1, 10**8, 10**17])
@pytest.mark.parametrize("seed", range(4))
def test_sorted_users_with_weights_are_not_taken_for_times(tmp_path, first_id, seed):
    graph, random = nx.gnm_random_graph(30, 90, seed), np.random.default_rng(seed)
    text = "".join(
        f"{u + first_id} {v + first_id} {random.integers(1, 30)}\n" for u, v in graph.edges
    )
    assert len(read(tmp_path, "links", text).links) == 90


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('*Vertices 3 1\n1 "kim"\n2 "choir"\n3 "team"\n*Edges\n1 2\n1 3\n', "bipartite"),
        ("%%MatrixMarket matrix coordinate real general\n3 2 1\n3 1 1.5\n", "3 by 2.*bipartite"),
        (",choir,team\nkim,1,0\nlu,1,1\nmo,0,1\n", "different names.*bipartite"),
        ("\n".join(nx.generate_graphml(nx.complete_bipartite_graph(2, 3))), "bipartite"),
        ("\n".join(nx.generate_gml(nx.complete_bipartite_graph(2, 3))), "bipartite"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 3\n3 1\n1 2\n", "cut short"),
        ("%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n", "dense.*not read"),
        ("0 1 1\n1 0 1\n1 1 0\n", "matrix without names"),
        ("0.0,1.0,1.0,0.0\n1.0,0.0,1.0,0.0\n1.0,1.0,0.0,1.0\n0,0,1,0\n", "matrix without names"),
        ("kim lu mo\nlu mo kim\n", "adjacency list"),
        ("5 6 7 8\n6 7\n7 8 5\n8\n", "adjacency list"),
        ("kim,lu\nlu,mo,nia,kim\nmo,kim,lu\n", "adjacency list"),
        ("DL N=2\nFORMAT = FULLMATRIX\nDATA:\n0 1\n1 0\n", "UCINET"),
        ("dl\nformat = edgelist1\nn = 2\ndata:\n1 2\n", "UCINET"),
        ("dl nr=2, nc=1\ndata:\n1\n1\n", "UCINET"),
        ("*Node data\nID age\nkim 3\n*Tie data\nfrom to\nkim lu\n", "VNA"),
        ("// made by dot\nstrict digraph G {\n kim -> lu;\n}\n", "DOT"),
        ("graph {\nkim -- lu\n}\n", "DOT"),
        ('(tlp "2.3"\n(nodes 0 1)\n(edge 0 0 1))', "TLP"),
        ("1 Kim\n2 Lu\n#\n1 2\n", "Trivial Graph Format"),
        ("LEDA.GRAPH\nstring\nint\n-1\n", "LEDA"),
        ("c a remark\np edge 2 1\ne 1 2\n", "DIMACS"),
        ('{"directed": true, "multigraph": false, "graph": {}, "nodes": []}', "graph as JSON"),
        ('{\n "nodes": [{"id": "kim"}],\n "links": []\n}', "graph as JSON"),
        (",kim,lu\nkim,0,often\nlu,1,0\n", "line 2: the weight 'often' is not a number"),
        ('5,6,1,"1,400,000,000"\n', "line 1: the timestamp '1,400,000,000'"),
        ("userId,movieId,rating\n1,2,4.5\n", "no column `source`"),
        (">>graph6<<A_\n", "graph6"),
        (GEPHI.format("timeset", "<[5]>", "soon"), "line 3: the timeset 'soon'"),
        (GEPHI.format("timeset", "<[2020-05-01]>", "<[soon]>"), "line 3: the timestamp 'soon'"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match="network.*" + message):
        read(tmp_path, "network", text)


@pytest.mark.parametrize("write", [nx.write_adjlist, nx.write_multiline_adjlist])
def test_networkx_adjacency_lists_are_named_even_where_they_look_like_edge_lists(tmp_path, write):
    write(nx.cycle_graph(4, nx.DiGraph), tmp_path / "ring.gz")
    with pytest.raises(InputError, match="adjacency list of NetworkX"):
        load_population(DataSettings(edges=tmp_path / "ring.gz"))


@pytest.mark.parametrize("first", ["dl nia", "graph nia {}", "graph nia {'weight': 2}", "p edge"])
def test_a_user_may_be_called_like_a_format(tmp_path, first):
    assert pairs(read(tmp_path, "links", first + "\n")) == [tuple(first.split()[:2])]


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("net.gdf", {}, "1-2 2-3 3-1"),
        ("netrepo.mtx", {}, "2-1 3-1 4-3"),
        ("matrix.csv", {}, "ann-bo ann-cy bo-cy cy-ann"),
        ("gephi_timeset.csv", {}, "ann-bo bo-cy cy-ann, timed"),
        ("intervals.gexf", {}, "a-b a-c b-c c-a, timed"),
        ("out.konect_dynamic", {}, "2-3 3-1, timed"),
        ("signed.csv", {"positive_only": True}, "1-2 3-1, timed"),
        (
            "sociopatterns.dat",
            {"columns": {"timestamp": 1, "source": 2, "target": 3}},
            "1101-1102 1101-1102 1102-1103 1103-1101, timed",
        ),
        ("sociopatterns.dat", {}, "timestamp = 1, source = 2, target = 3"),
        ("signed.csv", {}, "data.positive_only"),
        ("pajek_2mode.net", {}, "bipartite"),
        ("rectangular.mtx", {}, "bipartite"),
        ("adjlist.txt", {}, "adjacency list"),
        ("ucinet.dl", {}, "UCINET"),
    ],
)
def test_the_sample_exports(real_data, name, settings, expected):
    settings = DataSettings(edges=real_data / "exports" / name, **settings)
    if "-" not in expected:
        with pytest.raises(InputError, match=expected):
            load_population(settings)
        return
    population = load_population(settings)
    timed = ", timed" * (population.links.times is not None)
    assert " ".join(map("-".join, pairs(population))) + timed == expected
    assert population.directed == (name not in ("net.gdf", "netrepo.mtx"))
