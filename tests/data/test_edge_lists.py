import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import UTC, datetime

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.data import files
from simulator.data.loading import load_dataset, load_population
from simulator.data.settings import DataSettings
from simulator.data.tabular import table
from simulator.data.tabular.ids import Ids
from simulator.data.writing import write_csv
from tests.data.plain import events, notes, pairs, read, utc

WEIGHTED = [("1", "2", 1.5), ("2", "3", 1200.0)]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\n1,2,1.5\n2,3,1200\n",
        "\ufeffWeight ; TARGET ; Source\r\n1,5;2;1\r\n1.200,0;3;2\r\n;;\r\n",
        "sep=;\nsource;target;weight\n1;2;1,5\n2;3;1\u00a0200\n",
        'source,target,weight\r1,2,1.5\r2,3,"1,200"',
        "Links from Twitter to Gephi\nExported,today\n\nfrom,to,count\n1,2,1.5\n\n2,3,1.2e3\n",
        "A title\n\n1\t2\t1.5\n2\t3\t1200\n",
        "# SNAP\n# FromNodeId\tToNodeId\tweight\n1\t2\t1.5\n# later\n2\t3\t1200\n",
        "# Edges from A to B\n1  2   1.5\n#7 8 9\n  2 3\t1200 \n",
        "% asym posweighted\n% 2 3 3\n1 2 1.5 \n2 3 1200 \n",
        "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1.5\n2 3 1200\n",
        "1 2 1,5\n2 3 1200\n",
        "1\t2\t1.5\n2 3 1200\n",
        "1\t2\t1.5\t0\n2\t3\t1200.0\t1\n",
        "1 2 {'weight': 1.5, 'colour': 'red'}\n2 3 {'weight': 1200}\n",
        "Source,Target,Type,Id,Label,timeset,Weight\n1,2,Directed,0,,,1.5\n2,3,Directed,1,,,1200\n",
        ",fan,idol,weight\n0,1,2,1.5\n1,2,3,1200\n",
        '"source" "target" "weight"\n"1" "1" "2" 1.5\n"2" "2" "3" 1200\n',
        '"source" "target" "weight"\n"4" "1" "2" 1.5\n"9" "2" "3" 1200\n',
        '"V1"\t"V2"\t"weight"\n"9"\t1\t2\t1.5\n"4"\t2\t3\t1200\n',
        "source;target;weight\n1,0;2,00;1,5\n2,0;3,00;1200,0\n",
        "followee,follower,w,\n2,1,1.5,\n3,2,1200,\n",
        'source, target, weight\n"1", "2", 1.5\nsource, target, weight\n2 , 3, 1200\n',
        "1.0,2.0,1.5\n2.0,3.0,1200\n",
        "1.000e+00 2.000e+00 1.5e+00\n2.000e+00 3.000e+00 1.2e+03\n",
        "```csv\n1|2|1.5\n2|3|1200\n```\n",
        '{"source": 1, "target": 2, "weight": 1.5}\n\n{"source": "2", "target": 3, "weight": 1200}',
        '[\n {"from": 1, "to": 2, "weight": 1.5},\n {"from": 2, "to": 3, "weight": 1200}\n]\n',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text):
    population = read(tmp_path, "links", text)
    assert events(population) == WEIGHTED
    assert list(population.labels) == ["1", "2", "3"]
    assert population.directed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ann,bo\ncy,dee\n", [("ann", "bo"), ("cy", "dee")]),
        ("user1,user2\nuser3,user4\n", [("user1", "user2"), ("user3", "user4")]),
        ("user1,user2\nann,bo\n", [("ann", "bo")]),
        ("user,follower\nann,bo\n", [("bo", "ann")]),
        ("u v\n1 2\n", [("1", "2")]),
        ("Ann Lee\tBo Kim\nBo Kim\tCy\n", [("Ann Lee", "Bo Kim"), ("Bo Kim", "Cy")]),
        ("Ann Lee,Bo Kim\nBo Kim,Cy\n", [("Ann Lee", "Bo Kim"), ("Bo Kim", "Cy")]),
        ('"Lee, Ann" bo\nbo cy\n', [("Lee, Ann", "bo"), ("bo", "cy")]),
        ("source,target\n007,7\nNA,null\n#x,1.0\n", [("#x", "1.0"), ("007", "7"), ("NA", "null")]),
        ("18446744073709551615 9007199254740993\n", [("18446744073709551615", "9007199254740993")]),
        ("source,target\nZoe\u0308,bo\n", [("Zoë", "bo")]),
    ],
)
def test_headers_and_ids(tmp_path, text, expected):
    assert pairs(read(tmp_path, "links.csv", text)) == expected


DIGITS = st.sampled_from([0, 1, 2, 7, 2**63, 2**64 - 1]).map(str) | st.sampled_from(
    ["00", "07", "0x7", "+7", "-7", "-0", str(2**64)]
)


@given(st.lists(DIGITS, min_size=1, max_size=6))
def test_ids_that_look_like_numbers_stay_exact(texts):
    for values in (pa.array(texts), pa.chunked_array([texts[:2], texts[2:]], pa.large_string())):
        ids = Ids.of(values)
        assert ids.texts().to_pylist() == texts
        assert sorted(ids.names.to_pylist()) == sorted(set(texts))


def test_a_first_row_that_could_be_either_is_asked_about(tmp_path):
    text = "fan,idol\n" + "".join(f"p{n},p{n + 1}\n" for n in range(30))
    with pytest.raises(InputError, match=r"line 1: is 'fan', 'idol' a header"):
        read(tmp_path, "links.csv", text)
    assert len(read(tmp_path, "links.csv", text, header=True).links) == 30
    assert len(read(tmp_path, "links.csv", text, header=False).links) == 31


@pytest.mark.parametrize(
    ("third", "setting", "weight", "time"),
    [
        ("99999999", "auto", 99999999, None),
        ("100000000", "auto", None, 1e8),
        ("2024-01-31", "auto", None, utc(2024, 1, 31)),
        ("1960-01-31", "auto", None, utc(1960, 1, 31)),
        ("2024-01-31 10:00:00", "auto", None, utc(2024, 1, 31, 10)),
        ("100000000", "weight", 1e8, None),
        ("5", "time", None, 5),
        ("friend", "ignore", None, None),
    ],
)
def test_an_unnamed_third_column(tmp_path, third, setting, weight, time):
    links = read(tmp_path, "links.txt", f"1 2 {third}\n", third_column=setting).links
    assert [None if x is None else x[0] for x in (links.weights, links.times)] == [weight, time]


def test_one_small_value_makes_the_third_column_a_weight(tmp_path):
    assert read(tmp_path, "links.txt", "1 2 200000000\n2 3 5\n").links.times is None


def test_konect_has_a_time_in_its_fourth_column(tmp_path):
    population = read(tmp_path, "out.x", "% sym positive\n1 2 3\t7\n")
    assert (events(population), population.directed) == ([("1", "2", 3, 7)], False)


def test_columns_by_name_or_position(tmp_path):
    named = {"source": "a", "target": "b", "weight": "n"}
    by_name = read(tmp_path, "links.csv", "x,b,a,n\n,2,1,1.5\n,3,2,1200\n", columns=named)
    placed = {"source": 3, "target": 2, "weight": 5}
    by_place = read(tmp_path, "links.csv", "0,2,1,x,1.5\n1,3,2,x,1200\n", columns=placed)
    assert events(by_name) == events(by_place) == WEIGHTED
    with pytest.raises(InputError, match=r"columns.weight is 'strenght'.*'might'"):
        read(tmp_path, "links.csv", "source,target,might\n1,2,3\n", columns={"weight": "strenght"})


def test_undirected_links_go_both_ways_in_a_directed_network(tmp_path):
    mixed = read(tmp_path, "links.csv", "Source,Target,Type\na,b,Undirected\nb,c,Directed\n")
    assert pairs(mixed) == [("a", "b"), ("b", "a"), ("b", "c")]
    forced = read(tmp_path, "links.txt", "# Undirected graph\na b\n", directed=True)
    assert pairs(forced) == [("a", "b"), ("b", "a")]


MOMENT = utc(2024, 1, 31, 14, 5)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31T14:05:00Z",
        "2024-01-31 15:05:00+01:00",
        "2024-01-31 14:05:00 UTC",
        "2024/1/31 14:05",
        "31/01/2024 14:05",
        "1/31/24 2:05 PM",
        "31.01.2024, 14:05:00",
        "31-Jan-24 14:05",
        "January 31st, 2024 2:05pm",
        "Wed, 31 Jan 2024 09:05:00 -0500",
        "Wed Jan 31 14:05:00 +0000 2024",
        "Weds 31 Jan 2024 14:05",
        "Wednesday, January 31, 2024 2:05 PM",
        "1706709900",
        "1706709900000",
        "1706709900000000",
        "1706709900000000000",
        "20240131140500",
        "45322.5868055556",
    ],
)
def test_a_time_in_any_spelling(tmp_path, spelling):
    assert (
        events(read(tmp_path, "l.csv", f'source,target,time\na,b,"{spelling}"\n'))[0][2] == MOMENT
    )


@given(st.lists(st.datetimes(datetime(1974, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5))
def test_written_times_agree_with_pythons(moments):
    expected = [moment.replace(tzinfo=UTC).timestamp() for moment in moments]
    for pattern in ("%Y-%m-%dT%H:%M:%S.%f", "%d/%m/%y %I:%M:%S.%f %p", "%b %d, %Y %H:%M:%S.%f"):
        frame = pd.DataFrame(
            {"source": "a", "target": "b", "time": [f"{m:{pattern}}" for m in moments]}
        )
        links = load_population(DataSettings(day_first=True), graph=frame).links
        assert links.times.tolist() == expected


def test_the_order_of_day_and_month_is_never_guessed(tmp_path):
    text = "source,target,date\na,b,01/02/2024\n"
    with pytest.raises(InputError, match=r"line 2: .*'01/02/2024'.*day_first"):
        read(tmp_path, "l.csv", text)
    assert events(read(tmp_path, "l.csv", text, day_first=False))[0][2] == utc(2024, 1, 2)
    assert events(read(tmp_path, "l.csv", text + "b,c,13/02/2024\n"))[0][2] == utc(2024, 2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "# c\nsource,target,weight\n\na,b,1\n# c\nb,c,-2\n",
            "line 6: the weight '-2' must be above 0",
        ),
        ('"a","b",\n"c","d",2\n', "line 2: the table has 2 columns"),
        ("1 2 1\n2 3 0\n", "line 2: the weight '0' must be above 0"),
        ("1 2 1\n2 3 inf\n", "line 2: the weight 'inf' is not a number"),
        ('source,target,weight\n"a\nb",c,1\nb,c,\n', "line 4: the weight is empty"),
        ('source,target,weight\na,b,"1,200"\n', "line 2: the weight '1,200' may hold"),
        ("source;target;weight\na;b;1.200\nb;c;3\n", "line 2: the weight '1.200' may hold"),
        (
            "source,target,time\na,b,2024-01-01\nb,c,2024-02-30\n",
            "line 3: the timestamp '2024-02-30'",
        ),
        (
            "source,target,time\na,b,2024-01-01\nb,c,2024-13-01\n",
            "line 3: the timestamp '2024-13-01'",
        ),
        ("source,target,time\na,b,2024-01-01 10:00 CST\n", "line 2: the timestamp"),
        ("1 2 2024-01-01\n2 3 soon\n", "line 2: the timestamp 'soon'"),
        ("1 2 1600000000\n2 3 soon\n", "line 2: the timestamp 'soon'"),
        ("1 2 3\n2 3 4\n3", "line 3: .* cut short"),
        ("source,target,weight\na,b,1\nb,c", "line 3: .* cut short"),
        ('source,target\na,b\nb,"c\nc,d\n', "line 3: a quote is not closed"),
        ("source,target\na,b\nb,c,d\n", "line 3: the table has 2 columns, but this row has 3"),
        ("source target\n4 a b\n9 b c\n", "line 2: .* row.names = FALSE"),
        ("source,target\na,\n", "line 2: the target is empty"),
        ("source,target\n1.23457E+17,5\n", "line 2: the source .* rounded"),
        ("source,target,weight\n1,2,3\nTotal,2,3\n", "line 3: .* totals"),
        ("a b friend\nb c foe\n", "line 1: .*third_column"),
        ('{"source": 1, "target": 2}\n\n{"source": 2, "tar', "line 3: the JSON is cut short"),
        ('{"source": 1, "target": 2}\n\n{"source": 2}\n', "line 3: the target is empty"),
        ("source,target\na,b\nb,é\n".encode("latin-1"), "line 3: this is not UTF-8"),
        ("source,target\na,b\n".encode("utf-16"), "line 1: this is not UTF-8"),
        ("n,fan,idol\n1,2,3\n", "has no column `source`, only: 'n', 'fan', 'idol'"),
        ("source,target,target\na,b,c\n", "two columns called 'target'"),
        ("0 1 0 1 1\n1 0 1 0 0\n", "has 5 columns, and no header"),
        ("user,group\nann,left\n", "has no column `source`"),
        ("% bip unweighted\n1 1\n", "bipartite"),
        ("source,target\n", "has no rows"),
        ("", "has no rows"),
        ("a,a\n", "no links between users"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=r"links\.txt.*" + message):
        read(tmp_path, "links.txt", text)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def as_konect_packs(data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        for name in ("x/meta.x", "x/out.x"):
            entry = tarfile.TarInfo(name)
            entry.size = len(data) * ("out" in name)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def as_zstandard(data):
    return pa.compress(data, "zstd", asbytes=True)


def as_a_mac_zips(data):
    return zipped({"a/links.txt": data, "__MACOSX/a/._links.txt": b"\0", "a/README.md": "Hello"})


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, as_zstandard, as_a_mac_zips, as_konect_packs],
)
def test_packed_files_whole_and_cut_short(tmp_path, pack):
    data = "".join(f"{n} {n * n % 997}\n" for n in range(3000)).encode()
    assert events(read(tmp_path, "packed", pack(data))) == events(read(tmp_path, "plain", data))
    with pytest.raises(InputError, match="packed is cut short"):
        read(tmp_path, "packed", pack(data)[:2000])


@pytest.mark.parametrize("name", ["links.csv.gz", "links.bz2", "links.xz", "links.zip"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_content_says_how_a_file_is_packed_and_not_the_name(tmp_path, name, pack):
    assert pairs(read(tmp_path, name, pack(b"source,target\na,b\n"))) == [("a", "b")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("user", ["BZhang", "BZh1", "PK", "PAR1"])
def test_a_first_user_is_no_mark_of_a_format(tmp_path, user, pack):
    assert pairs(read(tmp_path, "links", pack(f"{user},li\n".encode()))) == [(user, "li")]


def test_files_that_are_not_one_table(tmp_path):
    with pytest.raises(InputError, match=r"holds 2 data files \(a.csv, b.csv\)"):
        read(tmp_path, "two.zip", zipped({"a.csv": "1,2", "b.csv": "2,3"}))
    with pytest.raises(InputError, match="no workbook, a damaged one"):
        read(tmp_path, "book.xlsx", zipped({"[Content_Types].xml": "", "xl/a.xml": ""}))
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, "l.parquet", pd.DataFrame({"source": [1], "target": [2]}).to_parquet()[:-20])
    for path, message in ((tmp_path / "absent.csv", "no such file"), (tmp_path, "not a file")):
        with pytest.raises(InputError, match=message):
            load_population(DataSettings(edges=path))


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="line 2: a line may have at most 16 MiB"):
        read(tmp_path, "l.csv", "1,2\n" + "x" * (17 << 20))
    monkeypatch.setattr(table, "MOST_ROWS", 1)
    with pytest.raises(InputError, match="has 2 rows"):
        read(tmp_path, "l.csv", "1,2\n2,3\n")
    monkeypatch.setattr(files, "MOST_BYTES", 1000)
    for pack in (bytes, gzip.compress):
        with pytest.raises(InputError, match="over the limit"):
            read(tmp_path, "l.csv", pack(b"1,2\n" * 1000))


NAMES = st.text(st.sampled_from("ab é漢,;|\t\"'\n@=-#%07"), min_size=1, max_size=4).filter(
    lambda name: name == name.strip() and name[:2] not in ("# ", "% ") and set(name) - set("07, ")
)
# With names of several words at one end only, a column could hold lists, and is refused.
LINKS = st.lists(st.tuples(NAMES, NAMES).filter(lambda e: e[0] != e[1]), max_size=8).map(
    lambda links: [*links, ("Ann Lee", "Bo Day")]
)


@given(LINKS)
def test_our_own_tables_read_back_exactly(tmp_path_factory, links):
    path = tmp_path_factory.getbasetemp() / "own.csv"
    write_csv(pd.DataFrame(links, columns=["source", "target"]), path)
    assert pairs(load_population(DataSettings(edges=path))) == sorted(links)


@given(LINKS, st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]))
def test_even_and_uneven_files_agree_with_pythons_csv(tmp_path_factory, links, separator, end):
    links = [("x" + source, "x" + target) for source, target in links]
    for empty_row in ([], [("", "")]):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator=end).writerows(
            [("source", "target"), *links, *empty_row]
        )
        population = read(tmp_path_factory.getbasetemp(), "both.csv", text.getvalue())
        assert pairs(population) == sorted(links)


def outcome(folder, text):
    try:
        population = read(folder, "odd.txt", text)
    except InputError as error:
        return str(error)
    return events(population), notes(population)


ODD_LINES = [
    "",
    " ",
    "# a remark",
    "#x{0}y{0}1",
    "{0}{0}",
    "a{0}b",
    "a{0}b{0}1{0}",
    "a{0}b{0}1{0}2",
]
ODD_LINES += [
    "source{0}target{0}weight",
    " a {0} b{0}1 ",
    '"a\nb"{0}c{0}1',
    'a"{0}c{0}1',
    "a{0}b{0}0",
    "\xa0{0}\xa0{0}\u3000",
    "\u2003# a{0}remark{0}1",
    "\ufeffa{0}b{0}1",
    "\ufeffsource{0}target{0}weight",
    "resource{0}é{0}1",
]


@given(
    st.lists(st.sampled_from(["a{0}b{0}1", "b{0}c{0}2"]) | st.sampled_from(ODD_LINES), max_size=12),
    st.sampled_from([",", "\t", " ", "   "]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_rows_notes_and_faults_do_not_depend_on_the_parser(tmp_path_factory, lines, mark, end):
    """pyarrow reads no file that has a row of spaces."""
    text = end.join(["source{0}target{0}weight", "x{0}y{0}3", *lines, ""]).format(mark)
    folder = tmp_path_factory.getbasetemp()
    assert outcome(folder, text) == outcome(folder, text + "  " + end)


@pytest.mark.parametrize("header", ["", "source,target\n"])
def test_files_that_were_joined_with_their_byte_order_marks(tmp_path, header):
    joined = f"\ufeff{header}1,2\n7,1\n\ufeff{header}7,2\n"
    assert pairs(read(tmp_path, "links.csv", joined)) == [("1", "2"), ("7", "1"), ("7", "2")]


def test_networkx_edge_lists(tmp_path):
    graph = nx.les_miserables_graph()
    for write in (nx.write_edgelist, nx.write_weighted_edgelist):
        write(graph, tmp_path / "links.gz")
        dataset = load_dataset(DataSettings(edges=tmp_path / "links.gz", directed=False))
        assert nx.utils.graphs_equal(dataset.graph.to_networkx(), graph)


def test_what_is_dropped_or_assumed_is_said(tmp_path):
    assert "first link is from 'Bron' to 'Doel'" in notes(read(tmp_path, "l", "Bron;Doel\na;b"))
    said = notes(read(tmp_path, "l.csv", "Title\nfrom,to,x\nann,ann,1\n# c\nAnn,bo,1\n"))
    for fact in (
        "above the table: 1",
        "'from' as source",
        "not used: 'x'",
        "self-links, dropped: 1",
        "among the rows: 1",
        "differ only in case",
    ):
        assert fact in said


@pytest.mark.parametrize("first", ["user,party", "who,friend", "Account,retweeted"])
def test_half_a_header_is_not_taken_for_a_link(tmp_path, first):
    with pytest.raises(InputError, match=r"line 1: .* a header or a row"):
        read(tmp_path, "links.csv", f"{first}\nann,bo\nbo,cy\n")


@pytest.mark.parametrize("header", ["user,follows", "user,follower"])
@pytest.mark.parametrize("cell", ["bo cy", "bo;cy", '"bo, cy"', "\"['di', 'cy']\"", "17 23"])
def test_a_list_of_users_is_not_taken_for_one(tmp_path, header, cell):
    text = f"{header}\nbo,ann\nann,{cell}\n"
    with pytest.raises(InputError, match=r"line 3: .* is a list of users.* data\.whole_ids"):
        read(tmp_path, "links.csv", text)
    whole = read(tmp_path, "links.csv", text, whole_ids=True)
    assert set(whole.labels) == {"ann", "bo", cell.strip('"')}


def test_names_with_spaces_at_one_end_are_no_lists(tmp_path):
    text = "source,target\nann,Ann Lee\nbo,The Times\n"
    assert pairs(read(tmp_path, "links.csv", text)) == [("ann", "Ann Lee"), ("bo", "The Times")]


@pytest.mark.parametrize(
    "ends",
    [
        "followers,user",
        "followed_by,user",
        "follower_name,followee_name",
        "following_user,followed_user",
        "source_name,target_name",
        "retweeter,author",
        "user,retweeted_user",
    ],
)
def test_names_give_the_direction_in_either_order(tmp_path, ends):
    source, target = ends.split(",")
    for text in (f"{source},{target}\n1,2\n", f"{target},{source}\n2,1\n"):
        assert pairs(read(tmp_path, "links.csv", text)) == [("1", "2")]


@pytest.mark.parametrize(
    "text",
    [
        ",0,1\n0,a,b\n1,b,c\n",
        "0,1\na,b\nb,c\n",
        '"V1","V2"\n"a","b"\n"b","c"\n',
        "X1,X2\na,b\nb,c\n",
        "Column1;Column2\na;b\nb;c\n",
    ],
)
def test_a_header_that_a_program_made_up_is_no_link(tmp_path, text):
    assert pairs(read(tmp_path, "links.csv", text)) == [("a", "b"), ("b", "c")]


@given(
    st.lists(st.tuples(*[st.integers(1000, 2**62)] * 2), min_size=1, max_size=5),
    st.sampled_from([(), (2,), (2, 1_600_000_000)]),
    st.sampled_from(",\t "),
)
def test_the_numbers_that_pandas_gives_columns_are_no_link(tmp_path_factory, links, more, mark):
    links = [(source, source + step) for source, step in links]
    text = pd.DataFrame([(*link, *more) for link in links]).to_csv(sep=mark, index=False)
    population = read(tmp_path_factory.getbasetemp(), "links", text, third_column="weight")
    assert events(population) == sorted((str(u), str(v), *more) for u, v in links)


def test_a_first_row_of_0_and_1_among_small_numbers(tmp_path):
    timed = read(tmp_path, "l.csv", "0,1,2\n1,0,1600000000\n")
    assert events(timed) == [("1", "0", 1.6e9)]
    with pytest.raises(InputError, match="line 1: is '0', '1' a header"):
        read(tmp_path, "l.csv", "0,1\n17,23\n23,40\n")
    for rest in ("1,2", "0,5", "2,3"):
        assert "first link is from '0' to '1'" in notes(read(tmp_path, "l.csv", f"0,1\n{rest}\n"))


@pytest.mark.parametrize(
    ("column", "one_way", "both_ways"),
    [
        ("directed", "true", "false"),
        ("Is Directed", "1", "0"),
        ("directed", "", "No"),
        ("undirected", "FALSE", "TRUE"),
        ("edge_type", "Directed", "Mutual"),
        ("direction", "directed", "undirected"),
    ],
)
def test_a_column_says_which_links_have_a_direction(tmp_path, column, one_way, both_ways):
    rows = {"source": ["a", "b"], "target": ["b", "c"], column: [both_ways, one_way]}
    frame = pd.DataFrame(rows | {"type": "mention"})
    for content in (frame.to_csv(), frame.to_json(orient="records", lines=True)):
        assert pairs(read(tmp_path, "links", content)) == [("a", "b"), ("b", "a"), ("b", "c")]
    assert not read(tmp_path, "links", frame[:1].to_csv()).directed
    unclear = frame.assign(**{column: [both_ways, "follows"]}).to_csv()
    if "directed" in column.lower():
        with pytest.raises(InputError, match=r"line 3: .* 'follows' is neither.* rename"):
            read(tmp_path, "links", unclear)
    else:
        population = read(tmp_path, "links", unclear)
        assert pairs(population) == [("a", "b"), ("b", "c")]
        assert f"'{column}' has other words" in notes(population)


def test_directions_as_booleans():
    frame = pd.DataFrame({"source": ["a"], "target": ["b"], "directed": [False]})
    assert not load_population(DataSettings(), graph=frame).directed


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_durations_are_an_order_and_no_dates(tmp_path, unit):
    times = pd.to_timedelta(["12h", "4000D"]).as_unit(unit)
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "time": times})
    for population in (
        load_population(DataSettings(), graph=frame),
        load_population(DataSettings(), graph=frame.set_axis(range(3), axis=1)),
        read(tmp_path, "links", frame.to_parquet()),
    ):
        assert population.links.times.tolist() == [0.5, 4000]
        assert "not dates" in notes(population)


@pytest.mark.parametrize("number", ["{},0", "{},00", "{}.0", "{},000000"])
def test_whole_ids_that_were_saved_with_decimals(tmp_path, number):
    one, two, many = map(number.format, (1, 2, 1234))
    assert pairs(read(tmp_path, "l", f"{one};{two}\n{two};{many}\n")) == [("1", "2"), ("2", "1234")]
    text = f"user;mentions\n{one};{two}\n{two};\n"
    assert pairs(read(tmp_path, "posts", text, "posts")) == [("1", "2")]


def test_a_short_year_in_front_is_not_taken_for_a_day(tmp_path):
    text = "source,target,date\na,b,24-01-31\nb,c,24-02-01\n"
    with pytest.raises(InputError, match=r"line 2: .* year first"):
        read(tmp_path, "links.csv", text)
    assert read(tmp_path, "links.csv", text, day_first=True).links.times[1] == utc(2001, 2, 24)


def test_an_undirected_list_that_has_each_link_both_ways_keeps_its_weights(tmp_path):
    both_ways = read(
        tmp_path, "links.txt", "1 2 1.5\n3 2 1200\n2 1 1.5\n2 3 1200\n", directed=False
    )
    assert events(both_ways) == WEIGHTED
    assert len(read(tmp_path, "links.txt", "1 2 1\n2 1 5\n", directed=False).links) == 2
    assert len(read(tmp_path, "links.txt", "1 2\n3 2\n", directed=False).links) == 2
