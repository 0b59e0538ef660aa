import csv
import io
import json
import re

import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.data.loading import load_dataset, load_population
from simulator.data.settings import DataSettings
from tests.data.plain import events, notes, originals, pairs, read

HEADER = "post_id,user,timestamp,repost_of,repost_of_user,hashtags,mentions\n"


def posts(folder, text, **settings):
    return read(folder, "posts.csv", text, "posts", **settings)


def test_reposts_lead_to_their_original(tmp_path):
    population = posts(
        tmp_path,
        HEADER + "1,ann,1,,,a,bo bo\n2,bo,2,1,ann,cut,eve\n3,cy,3,2,bo,,\n3,cy,4,2,bo,,\n"
        "4,bo,6,9,dee,b,\n5,cy,5,9,,c,\n6,ann,7,8,,d,\n",
    )
    assert originals(population) == [("ann", "a", "bo cy"), ("dee", "b c", "bo cy")]
    assert list(population.corpus.ids) == ["1", "9"]
    assert population.corpus.times.tolist() == [1, 5]
    assert list(population.corpus.hashtags) == ["a", "b", "c"]
    expected = [
        ("ann", "bo", 1),
        ("bo", "ann", 2),
        ("bo", "dee", 6),
        ("cy", "ann", 3),
        ("cy", "dee", 5),
    ]
    assert events(population) == expected
    assert "eve" in population.labels
    for fact in ("counted once: 1", "rebuilt from reposts: 1", "dropped: 1"):
        assert fact in notes(population)


@st.composite
def histories(draw):
    """Rows in any order, of which some are missing and some twice."""
    rows = []
    for number in range(draw(st.integers(2, 12))):
        parent = draw(st.sampled_from([None, *rows]))
        row = {"post_id": f"p{number}", "user": draw(st.sampled_from("abcd"))}
        row |= {"timestamp": draw(st.integers(1, 4)), "repost_of": parent and parent["post_id"]}
        row["repost_of_user"] = parent and parent["user"]
        row["hashtags"], row["mentions"] = (
            draw(st.lists(st.sampled_from(s), max_size=2)) for s in ("xyX", "abe")
        )
        rows.append(row)
    return draw(st.lists(st.sampled_from(rows), min_size=2, max_size=20))


def literally(rows):
    rows = {row["post_id"]: row for row in rows}
    found, links = {}, []
    for row in rows.values():
        top = row
        while top["repost_of"] in rows:
            top = rows[top["repost_of"]]
        original, author = (
            (top["repost_of"], top["repost_of_user"])
            if top["repost_of"]
            else (top["post_id"], top["user"])
        )
        _, tags, reposters = found.setdefault(original, (author, set(), set()))
        if original not in rows or not row["repost_of"]:
            tags.update(tag.lower() for tag in row["hashtags"])
        if row["repost_of"]:
            reposters.add(row["user"])
        targets = [author] if row["repost_of"] else set(row["mentions"])
        links += [(row["user"], target, row["timestamp"]) for target in targets]
    spelled = {
        key: (a, " ".join(sorted(t)), " ".join(sorted(r))) for key, (a, t, r) in found.items()
    }
    return spelled, sorted(links)


@given(histories())
def test_any_history_agrees_with_a_literal_reading_in_any_row_order(rows):
    expected, links = literally(rows)
    assume(any(source != target for source, target, _ in links))
    forwards, backwards = (
        load_population(DataSettings(), posts=pd.DataFrame(r)) for r in (rows, rows[::-1])
    )
    assert dict(zip(forwards.corpus.ids, originals(forwards), strict=True)) == expected
    assert events(forwards) == events(backwards) == links
    assert list(forwards.corpus.ids) == list(backwards.corpus.ids)


@pytest.mark.parametrize(
    "cell",
    [
        "null NA café",
        "#Null,#na, #CAFE\u0301",
        "null;NA|Café",
        "#null#NA＃ｃａｆé",
        '["#null", "#NA", "#caf\\u00e9"]',
        "['null', 'NA', 'café']",
        "['null' 'NA' 'café']",
        "[null, NA, café]",
        "{null,NA,café}",
        'c("null", "NA", "café")',
        '[{"tag": "null"}, {"text": "NA"}, {"start": 1, "tag": "café"}]',
    ],
)
def test_a_list_in_any_spelling(tmp_path, cell):
    text = io.StringIO()
    csv.writer(text).writerows([["user", "hashtags", "mentions"], ["ann", cell, "@bo,cy"]])
    population = posts(tmp_path, text.getvalue())
    assert originals(population) == [("ann", "café na null", "")]
    assert pairs(population) == [("ann", "bo"), ("ann", "cy")]


@given(st.lists(st.lists(st.text("ab'\"\\,[]é ", max_size=3), max_size=3), min_size=1, max_size=5))
def test_written_lists_read_as_the_lists_themselves(lists):
    def read_back(cells):
        frame = pd.DataFrame({"user": "ann", "mentions": "bo", "hashtags": cells})
        return sorted(originals(load_population(DataSettings(), posts=frame)))

    # Python's spelling of a space is NumPy's between two items.
    assume(not any(re.search("' +'", repr(each)) for each in lists))
    for write in (json.dumps, repr):
        assert read_back(list(map(write, lists))) == read_back(lists)


def test_hashtags_compare_caselessly_in_any_script(tmp_path):
    text = "user,hashtags,mentions\nann,Straße STRASSE ΟΔΟΣ οδος Мир мир İzmir izmir,bo\nbo,#NA,\n"
    assert list(posts(tmp_path, text).corpus.hashtags) == ["izmir", "na", "strasse", "οδοσ", "мир"]


def test_hashtags_and_mentions_from_the_text():
    texts = [
        "#Vote, @BO.Then (#हिन्दी) ＃日本 #1 #2024x http://x.org/#part a#b &#39; me@mail.org @Eve",
        "RT @Ann: #Vote #हिन्दी #日本 #2024x",
        "RT @dee: hello @zed #whole #cut…",
    ]
    frame = pd.DataFrame({"user": ["ann", "bo", "bo"], "text": texts})
    population = load_population(DataSettings(), posts=frame)
    assert originals(population) == [("ann", "2024x vote हिन्दी 日本", "bo"), ("dee", "whole", "bo")]
    assert pairs(population) == [("ann", "Eve"), ("ann", "bo"), ("bo", "ann"), ("bo", "dee")]
    assert "zed" not in population.labels


def test_handles_become_ids_only_where_the_table_pairs_them(tmp_path):
    paired = "id,user_id,screen_name,text\n1,10,Ann,hi @BO @Cy\n2,11,bo,hi\n"
    assert pairs(posts(tmp_path, paired)) == [("10", "11"), ("10", "@cy")]
    assert pairs(posts(tmp_path, paired, handles=True)) == [("Ann", "bo"), ("Ann", "cy")]
    unpaired = posts(tmp_path, "id,user_id,repost_of,text\n1,10,,hi @bo\n2,11,1,\n")
    assert list(unpaired.labels) == ["10", "11"]
    assert "mentions left out" in notes(unpaired)


@pytest.mark.parametrize(
    ("authors", "cell", "mentioned"),
    [
        (["Ann Lee"], "Bo Kim; Cy", ["Bo Kim", "Cy"]),
        (["Ann Lee", "bo"], "bo cy", ["bo", "cy"]),
        (["ann", "Kim, Bo"], "Kim, Bo", ["Kim, Bo"]),
        (["ann", "a;b", "cy"], "a;b cy", ["a;b", "cy"]),
        (["@ann", "@bo"], "Bo @cy", ["@bo", "@cy"]),
    ],
)
def test_the_authors_ids_show_how_to_read_mentions(authors, cell, mentioned):
    frame = pd.DataFrame({"user": pd.Series(authors), "mentions": pd.Series([cell])})
    assert [
        target for _, target in pairs(load_population(DataSettings(), posts=frame))
    ] == mentioned


@pytest.mark.parametrize(
    "rows",
    [
        "1,10,1,,,a,\n2,11,2,1.0,10.0,,\n3,11,3,,,,\n",
        "1,10,1,NA,NA,a,NA\n2,11,2,1,10,NA,NA\n3,11,3,NA,NA,NA,NA\n",
        "1,10,1,0,0,a,\n2,11,2,1,10,,\n3,11,3,0,0,,\n",
        "1,10,1,1,,a,\n2,11,2,1,10,,\n3,11,3,3,,,\n",
        "1,10,1,,,a\n2,11,2,1\n3,11,3",
    ],
)
def test_ways_to_write_that_a_post_is_no_repost(tmp_path, rows):
    population = posts(tmp_path, HEADER + rows)
    assert originals(population) == [("10", "a", "11"), ("11", "", "")]
    assert list(population.labels) == ["10", "11"]


def test_quotes_in_text_between_tabs_are_text(tmp_path):
    text = 'user\ttext\nann\t"Well, @bo\nbo\tsaid "no" #x\n'
    assert originals(posts(tmp_path, text)) == [("ann", "", ""), ("bo", "x", "")]


def test_long_ids_stay_exact_in_every_format(tmp_path):
    big = 2**63 + 1
    rows = [
        {"post_id": big, "user": 2**53 + 1, "repost_of": None},
        {"post_id": big + 1, "user": 2**53, "repost_of": big},
    ]
    frame = pd.DataFrame(rows, dtype=object)
    files = ["\n".join(map(json.dumps, rows)), frame.to_csv(), frame.astype("UInt64").to_parquet()]
    found = [posts(tmp_path, content) for content in files]
    for population in [*found, load_population(DataSettings(), posts=frame)]:
        assert originals(population) == [(str(2**53 + 1), "", str(2**53))]
        assert list(population.corpus.ids) == [str(big)]
    with pytest.raises(InputError, match=r"the posts frame, row 2: the repost_of .* rounded"):
        load_population(DataSettings(), posts=frame.astype({"repost_of": float}))


def test_columns_of_other_names(tmp_path):
    columns = {"user": "who.name", "hashtags": "Topics", "mentions": "to", "timestamp": "at"}
    record = {"who": {"name": "ann"}, "topics": ["a"], "to": ["bo"], "at": 5}
    population = posts(tmp_path, json.dumps(record), columns=columns)
    assert (originals(population), events(population)) == ([("ann", "a", "")], [("ann", "bo", 5)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEADER + "1,a,1,,,,b\n1,b,1,,,,\n",
            "line 3: the post_id '1' is also that of an earlier row",
        ),
        (HEADER + "1,a,1,,,,b\n2,a,1,3,,,\n3,b,1,2,,,\n", "line 3: .* back to itself"),
        (HEADER + "1,a,1,2,,,b\n2,a,1,3,,,\n3,b,1,1,,,\n", "line 2: .* back to itself"),
        (HEADER + "1,a,1,,,,b\n2,b,1,t1,,,\n", "no `repost_of` matches .* 't1'"),
        (HEADER + "1,a,2024-01-01,,,,b\n2,b,2024-01-0", "line 3: .* cut short"),
        (HEADER + "1,a,2024-01-01,,,,b\n2,b,yesterday,,,,\n", "line 3: the timestamp 'yesterday'"),
        (HEADER + "1,,1,,,,b\n", "line 2: the user is empty"),
        (HEADER + "1,a,1,,,['x,b\n", "line 2: the hashtags .* is not a list"),
        (HEADER + "1,a,1,,,x,\n", "no links between users.*`edges`"),
        ("user,timestamp\na,1\n", "none of the columns"),
        ("user,repost_of\na,1\n", "no `post_id`"),
        ("poster,hashtags\na,x\n", "no column `user`, only: 'poster', 'hashtags'"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=r"posts\.csv.*" + message):
        posts(tmp_path, text)


@pytest.mark.parametrize(("start", "links"), [(1.0, 60_975), ("2010-10-20", 45_464)])
def test_conover2010(real_data, start, links):
    dataset = load_dataset(DataSettings(posts=real_data / "conover2010/posts.csv.gz", start=start))
    assert (dataset.graph.user_count, dataset.graph.link_count) == (22_405, links)
    assert (len(dataset.corpus), len(dataset.corpus.hashtags)) == (39_517 + 16_409, 8137)


@pytest.mark.parametrize("nothing", ["#N/A", "FALSE", "False"])
def test_what_spreadsheets_write_for_no_repost(tmp_path, nothing):
    text = f"post_id,user,repost_of,hashtags\n1,ann,{nothing},a\n2,bo,1,\n"
    assert originals(posts(tmp_path, text)) == [("ann", "a", "bo")]


@pytest.mark.parametrize("post_id", ["post_id", "row"])
def test_a_retweet_of_an_unknown_handle_is_not_an_own_post(tmp_path, post_id):
    text = f"{post_id},user,mentions,text\n7,1,2,#a\n8,2,,RT @ann: #a\n9,1,,RT @bo: #b\n"
    population = posts(tmp_path, text, allow_loss=True)
    assert originals(population) == [("1", "a", "")]
    assert "unknown post and author, dropped: 2" in notes(population)


def test_a_column_called_data_does_not_make_a_table_twitters(tmp_path):
    text = json.dumps({"user": "ann", "mentions": ["bo"], "data": {"likes": 1}})
    assert pairs(read(tmp_path, "posts.jsonl", text, "posts")) == [("ann", "bo")]
