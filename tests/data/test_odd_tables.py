"""Tables that were typed by hand, or went through Python, R or a spreadsheet on their way."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from tests.data.plain import events, originals, pairs, read, utc


def posts(folder, text, **settings):
    return read(folder, "posts.csv", text, "posts", **settings)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=3), st.booleans())
def test_a_frame_of_two_columns_is_an_edge_list(rows, named):
    rows = [(0, 1), *rows]
    frame = (
        pd.DataFrame(rows, list("abcd")[: len(rows)], ["u", "v"]) if named else pd.DataFrame(rows)
    )
    population = load_population(DataSettings(allow_loss=True), graph=frame)
    assert events(population) == sorted((str(u), str(v)) for u, v in rows)


def test_a_frame_may_have_lists_and_several_keys():
    rows = pd.DataFrame([["a", "b", 2, [1]], ["b", "c", 3, [2]]])
    keyed = rows.set_axis(["source", "target", "weight", "more"], axis=1)
    for frame in (rows, keyed.set_index(["source", "target"])):
        assert events(load_population(DataSettings(), graph=frame)) == [
            ("a", "b", 2),
            ("b", "c", 3),
        ]


@pytest.mark.parametrize(
    "text",
    [
        "Ziel;Quelle\n6;5\n7;6\n",
        "Source;Cible\n5;6\n6;7\n",
        '"V1" "V2"\n"1" 5 6\n"2" 6 7\n',
        "mentioned_user,user\n6,5\n7,6\n",
        "# first\n5 6\n# second\n# and last\n# of all\n6 7\n",
    ],
)
def test_other_spellings_of_an_edge_list(tmp_path, text):
    assert events(read(tmp_path, "links", text)) == [("5", "6"), ("6", "7")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(1, 2)\n(2, 3)\n", "in brackets"),
        ("[1, 2]\n[2, 3]\n", "in brackets"),
        ("1 -> 2\n2 -> 3\n", "source = 1, target = 3"),
        ("a\tpp\tb\nb\tpp\tc\n", "source = 1, target = 3"),
        ("0,5,6\n1,6,7\n2,7,5\n3,5,8\n4,8,6\n", "row numbers"),
        ("user_id,followers_count\n1,100\n2,200\n", "has no column"),
        ("source;target\n1,23457E+17;5\n", "rounded"),
        ("source,target\nida,jon\njon,#NAME?\n", "line 3: .* spreadsheet's error"),
        ("source;target\nida;#NV\n", "spreadsheet's error"),
        ("source,target\nida,[deleted]\n", "every deleted account"),
    ],
)
def test_what_is_no_user_makes_no_link(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "links", text)


@pytest.mark.parametrize(
    ("time", "hour"), [("Mon Apr 06 10:00:00 PDT 2009", 17), ("2009-04-06 10:00 CEST", 8)]
)
def test_a_zone_by_its_name(tmp_path, time, hour):
    population = read(tmp_path, "links", f"source,target,time\na,b,{time}\n")
    assert events(population) == [("a", "b", utc(2009, 4, 6, hour))]


@pytest.mark.parametrize(
    "form", [list, tuple, np.array, lambda tags: list(np.array(tags)), lambda tags: str(tags)[1:-1]]
)
@given(st.sets(st.text("abcé", min_size=1, max_size=30), max_size=8))
def test_any_sequence_that_pandas_saved(tmp_path_factory, form, tags):
    frame = pd.DataFrame({"user": ["ida"], "hashtags": [str(form([*tags]))], "mentions": ["jon"]})
    population = posts(tmp_path_factory.getbasetemp(), frame.to_csv())
    assert originals(population) == [("ida", " ".join(sorted(tags)), "")]


@pytest.mark.parametrize("cell", ["[nan]", "c(NA)", "()"])
def test_a_list_of_nothing(tmp_path, cell):
    assert originals(posts(tmp_path, f"user,hashtags,mentions\nida,{cell},jon\n"))[0][1] == ""


def test_text_that_was_saved_as_bytes(tmp_path):
    frame = pd.DataFrame({"user": ["ida"], "text": ["@jon\n#café".encode()]})
    population = posts(tmp_path, frame.to_csv())
    assert (pairs(population), originals(population)) == ([("ida", "jon")], [("ida", "café", "")])


def test_kaggles_tweets_on_ukraine(tmp_path):
    text = ",userid,username,tweetid,tweetcreatedts,text,is_retweet,"
    text += """original_tweet_id,original_tweet_userid
    0,11,ida,701,2022-08-19,#a,False,0,0
    1,12,jon,702,2022-08-20,#a,True,701,11
    2,12,jon,703,2022-08-21,#b,True,709,19"""
    population = posts(tmp_path, text)
    assert events(population) == [("12", "11", utc(2022, 8, 20)), ("12", "19", utc(2022, 8, 21))]
    assert originals(population) == [("11", "a", "12"), ("19", "b", "12")]


def test_the_words_of_a_post_are_no_header(tmp_path):
    text = "user,text\nida,@jon\njon,my user id and date and text @kai\n"
    assert pairs(posts(tmp_path, text)) == [("ida", "jon"), ("jon", "kai")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,hashtags\n\"{'id': 7, 'followers': 2}\",a\n", "a whole object"),
        ("user,mentions,text\n501,1,@jon\n502,0,hi\n", "mentions look like counts"),
        ("user,mentions,text\nida,True,@jon\njon,False,hi\n", "mentions look like counts"),
        ("user,hashtags,text\nida,True,@jon #a\n", "hashtags look like counts"),
        ("user,text,retweeted_from\nida,@kai,jon\n", "may say what a row reposts"),
    ],
)
def test_a_column_that_is_not_what_its_name_says(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        posts(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "own", "repost", "quote"),
    [
        ("is_retweet", "FALSCH", "WAHR", "FALSCH"),
        ("is_rt", "f", "t", "f"),
        ("tweet_type", "Tweet", "Retweet", "Quote Tweet"),
    ],
)
def test_flags_in_other_words(tmp_path, name, own, repost, quote):
    text = (
        f"id,user,repost_of,hashtags,{name}\n1,ida,,a,{own}\n2,jon,1,,{repost}\n3,kai,1,b,{quote}"
    )
    assert originals(posts(tmp_path, text)) == [("ida", "a", "jon"), ("kai", "b", "")]


@pytest.mark.parametrize(
    "more",
    [
        {"type": [0, 1]},
        {"type": [["photo"], []]},
        {"timezone": ["CET", "CET"], "times_seen": [1, 2]},
        {"in_reply_to_user_id": [1.2e18, None], "in_reply_to_screen_name": ["kai", None]},
        {"user_id": [1.2e18, 1.3e18]},
        {"id": [1, 2], "thread_id": [1, 1], "timestamp": [1, 2], "body": "x", "author": "A"},
    ],
)
def test_further_columns_change_nothing(more):
    frame = pd.DataFrame({"post_id": [1, 2], "user": ["ida", "jon"], "text": ["@jon", "@kai"]})
    population = load_population(DataSettings(start=0.5), posts=frame.assign(**more))
    assert pairs(population) == [("ida", "jon"), ("jon", "kai")]


def test_a_users_table_may_have_any_label(tmp_path):
    users = pd.DataFrame({"user": ["a", "b"], "group": ["x", "y"], "label": [[1], [2]]})
    population = load_population(DataSettings(), graph=pd.DataFrame([("a", "b")]), users=users)
    assert population.users["group"].tolist() == ["x", "y"]


@pytest.mark.parametrize(("column", "mark"), [("text", "@"), ("mentions", "")])
def test_numbered_names_that_posts_use_are_handles(tmp_path, column, mark):
    text = f"user,{column}\n" + "".join(f"u{n},{mark}u{n + 1} {mark}news\n" for n in range(6))
    expected = [(f"u{n}", other) for n in range(6) for other in ("news", f"u{n + 1}")]
    assert pairs(posts(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        ([("Ida Berg", "Jon Ek"), ("Ida Berg", "Kai"), ("Jon Ek", "Liv")], {}),
        ([("42", "jon"), ("ida", "42"), ("jon", "7")], {}),
        ([("Ida Berg", "jon")], {"whole_ids": True}),
    ],
)
def test_typed_names_of_several_shapes(tmp_path, rows, settings):
    text = "user,mentions\n" + "\n".join(map(",".join, rows))
    assert pairs(posts(tmp_path, text, **settings)) == rows


def test_our_user_column_may_hold_display_names_beside_handles(tmp_path):
    text = "user,username,text\nIda Berg,ida,@jon @kai\nJon Ek,jon,hi\n"
    assert pairs(posts(tmp_path, text)) == [("Ida Berg", "Jon Ek"), ("Ida Berg", "kai")]


def test_users_chosen_by_handle_are_found_by_their_ids(tmp_path):
    text = "user_id,screen_name,mentions_user_id\n11,ida,12\n12,jon,11\n"
    chosen = {"columns": {"user": "screen_name"}}
    assert pairs(posts(tmp_path, text, **chosen)) == [("ida", "jon"), ("jon", "ida")]
    with pytest.raises(InputError, match="mentioned users have ids, like '19'"):
        posts(tmp_path, text + "13,kai,19 liv\n", **chosen)


@pytest.mark.parametrize(
    "record",
    [
        {"created_at": "2024-01-01", "user": {"screen_name": "7"}},
        {"id": 1, "date": "2024-01-01", "user": {"id": 7, "username": "ida"}},
        {"author": "7", "data": {"likes": 2}},
    ],
)
def test_json_that_only_resembles_a_tools(tmp_path, record):
    lines = json.dumps(record | {"text": "#a", "mentions": ["8"]})
    population = posts(tmp_path, lines)
    assert (pairs(population), originals(population)) == ([("7", "8")], [("7", "a", "")])
