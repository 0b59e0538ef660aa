"""Tables from no known tool are read right, or refused with a remedy that works."""

import io
import json
import pickle
import re
import sqlite3
import tomllib
from datetime import date, time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from tests.data.plain import events, notes, originals, pairs, read, utc


def posts(folder, text, **settings):
    return read(folder, "posts.csv", text, "posts", **settings)


def saved(folder, **tables):
    for key, text in tables.items():
        (folder / f"{key}.csv").write_text(text)
    return {key: folder / f"{key}.csv" for key in tables}


@pytest.mark.parametrize(
    ("key", "text", "role"),
    [
        ("edges", "from,from_id,to,to_id\na,1,b,2\n", "source"),
        ("edges", "source,target,count,strength\na,b,1,2\n", "weight"),
        ("edges", "source,target,created_at,date\na,b,2024-01-01,2024-01-02\n", "timestamp"),
        ("edges", "source,target,date,time\na,b,2024-01-01,1700000000\n", "timestamp"),
        ("edges", "source,target,date,time\na,b,2024-01-01 03:00,04:00\n", "timestamp"),
        ("posts", "user_id,author_id,mentions\n1,2,3\n", "user"),
        ("posts", "user_name,username,text\nIda,ida,@jon\n", "user"),
        ("posts", "author,screen_name,text\nIda Berg,ida,@jon\n", "user"),
        ("posts", "author,screen_name,text\nIda,ida_b,@jon\nIda,ida_k,hi\n", "user"),
        ("posts", "user,username,text\nIda,ida_b,@jon\nIda,ida_k,hi\n", "user"),
        ("posts", "id,user,text,retweet\n71,ida,hi,\n72,jon,hi,71\n", "repost_of"),
        ("posts", f"id,user,text,rt\n{2**60},ida,hi,0\n72,jon,hi,{2**60}\n", "repost_of"),
        ("posts", "id,user,text,repost\n1,ida,hi,NA\n2,jon,hi,1\n3,kai,hi,2\n", "repost_of"),
        ("posts", "id,user,text,retweeted\n1,ida,hi,\n2,jon,hi,ida\n", "repost_of_user"),
        ("posts", "id,user,text,share_of\n1,ida,hi,\n2,jon,hi,1\n", "repost_of"),
        ("posts", "id,user,text,shared_post_id\n1,ida,hi,\n2,jon,hi,1\n", "repost_of"),
        ("posts", "user,text,retweet\nida,hi,1\njon,RT @ida: hi,1\nkai,@ida,0\n", "is_repost"),
        ("posts", "user,tweet,content\nida,@jon,@kai\n", "text"),
        ("posts", "user,text,rt_from_user\nida,hi,jon\n", "repost_of_user"),
        ("posts", "id,user,text,parent_retweet_id\n1,ida,hi,\n2,jon,hi,1\n", "repost_of"),
        ("posts", "id,user,text,original_id\n1,ida,hi,\n2,jon,hi,1\n", "repost_of"),
        ("edges", "source,target,followed_at\na,b,2024-01-01\n", "timestamp"),
    ],
)
def test_a_doubt_prints_the_columns_to_paste(tmp_path, key, text, role):
    with pytest.raises(InputError, match=rf"\[data.columns\]\n{role} = ") as refusal:
        read(tmp_path, "data.csv", text, key, start=0.5)
    pasted = tomllib.loads(re.search(r"(?s)\[data\.columns\]\n.*", str(refusal.value))[0])
    population = read(tmp_path, "data.csv", text, key, start=0.5, **pasted["data"])
    assert f"'{pasted['data']['columns'][role]}' as {role}" in notes(population)


def test_a_role_can_go_without_a_column(tmp_path):
    text = "source,target,count,strength\na,b,1,2\n"
    assert events(read(tmp_path, "links.csv", text, columns={"weight": ""})) == [("a", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "user,text\nIda Berg,hi @jon_e\nJon Ek,hi\n",
            "display names.* mentioned users have handles",
        ),
        ("user,text\nIda Berg,RT @jon_e: hi\n", "display names.* reposted users have handles"),
        ("user,text\n田中,@suzuki_k\n鈴木,@tanaka1\n", "display names.* have handles"),
        ("user,text\nИда,@jon_e\nЙон,hi\n", "display names.* have handles"),
        ("user,text\nIda🌻,@jon_e\nJon(he/him),hi\n", "display names.* have handles"),
        ("user_id,user_name,text\n501,田中,@suzuki_k\n", "by handles: 1 of 1"),
        ("user_id,user_name,text\n501,Ida,@ida_k\n502,Ida,hi\n", "by handles: 1 of 1"),
        ("user,mentions\nIda Berg,jon_e\n", "display names.* mentioned users have handles"),
        ("user,repost_of_user\nida,Jon Ek\n", "handles.* reposted users have display names"),
        ("user,mentions\nida,502\njon,ida\n", "handles.* mentioned users have ids"),
        ("user,text\nhttps://example.org/ida,@jon\n", "addresses.* mentioned users have handles"),
        ("user,repost_of_user\nida,502\n", "handles.* reposted users have ids"),
        ("user,mentions\n501,jon\n502,ida\n", "users go by ids here and these by handles: 2 of 2"),
        ("user_id,user_name,text\n501,Ida Berg,@jon_e\n", "by handles: 1 of 1. Give a table"),
        (f"user,text\n{'3fa9' * 8},@jon\n", "by handles: 1 of 1"),
        ("user,text\n" + "".join(f"anon{n},@jon\n" for n in range(9)), "by handles: 9 of 9"),
    ],
)
def test_two_kinds_of_name_never_make_two_users(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        posts(tmp_path, text)


@pytest.mark.parametrize("column", ["text", "mentions"])
def test_handles_may_be_in_any_script(tmp_path, column):
    text = f"user,{column}\n田中,@鈴木\n鈴木,@kai @liv\n"
    assert pairs(posts(tmp_path, text)) == [("田中", "鈴木"), ("鈴木", "kai"), ("鈴木", "liv")]


def test_handles_in_any_script_find_their_ids(tmp_path):
    text = "user_id,screen_name,text\n501,田中,@鈴木\n502,鈴木,@佐藤\n"
    assert pairs(posts(tmp_path, text)) == [("501", "502"), ("502", "@佐藤")]


def test_the_notes_show_how_few_of_the_mentioned_are_authors(tmp_path):
    population = posts(tmp_path, "user,text\nIda,@jon_e\nJon,@ida_b\n")
    assert "0 of 2 mentioned users are authors too" in notes(population)


@pytest.mark.parametrize("parent", ["parent_id", "referenced_tweet_id", "repost_of"])
@pytest.mark.parametrize(
    ("column", "post", "repost", "reply"),
    [
        ("type", "post", "share", "comment"),
        ("kind", "status", "Boost", "answer"),
        ("action", "tweet", "reblogged", "reply"),
        ("is_share", "0", "1", "0"),
    ],
)
def test_a_parent_is_reposted_only_by_a_repost(tmp_path, parent, column, post, repost, reply):
    text = f"id,user,hashtags,{parent},{column}\n1,ida,a,,{post}\n"
    text += f"2,jon,,1,{repost}\n3,kai,b,1,{reply}\n"
    assert originals(posts(tmp_path, text)) == [("ida", "a", "jon"), ("kai", "b", "")]


@pytest.mark.parametrize(
    "more", [{"retweeted": [True, False]}, {"kind": ["photo", "link"]}, {"rt": [7, 0]}]
)
def test_a_column_that_only_looks_like_a_flag_hides_no_repost(more):
    frame = pd.DataFrame({"post_id": [1, 2], "user": ["ida", "jon"], "repost_of": [None, 1]})
    population = load_population(DataSettings(), posts=frame.assign(**more))
    assert originals(population) == [("ida", "", "jon")]


@pytest.mark.parametrize(
    "more",
    [
        {"retweet": [1, 0, 0]},
        {"rt": [1, 0, 1]},
        {"type": ["photo", "link", "share"]},
        {"action": ["post", "post", "forward"]},
    ],
)
@pytest.mark.parametrize(
    "said",
    [
        {"repost_of": [None, 1, None]},
        {"repost_of_user": ["NA", "ida", "NA"]},
        {"text": ["#a", "RT @ida: #a", "#b"]},
    ],
)
def test_a_count_or_a_kind_of_post_drops_no_post(more, said):
    rows = {"post_id": [1, 2, 3], "user": ["ida", "jon", "kai"], "hashtags": ["a", "a", "b"]}
    population = load_population(DataSettings(), posts=pd.DataFrame(rows | said | more))
    assert originals(population) == [("ida", "a", "jon"), ("kai", "b", "")]
    assert "marks other rows than the reposts" in notes(population)


def test_the_parents_of_replies_do_not_hide_that_reposts_are_lost(tmp_path):
    text = "id,user,text,parent_id,retweet\n1,ida,hi,,0\n2,jon,hi,,1\n3,kai,@ida,1,0\n"
    with pytest.raises(InputError, match="reposts of an unknown post and author"):
        posts(tmp_path, text)


@pytest.mark.parametrize("nobody", ["unknown", "None", "[deleted]"])
def test_accounts_without_a_handle_leave_the_others_paired(tmp_path, nobody):
    rows = [f"{n},{f'p{n}' if n < 100 else nobody},@p{(n + 1) % 100}" for n in range(120)]
    population = posts(tmp_path, "\n".join(["user_id,username,text", *rows]))
    assert pairs(population) == sorted((str(n), str((n + 1) % 100)) for n in range(120))


def test_the_user_says_which_column_marks_reposts(tmp_path):
    text = "id,user,mentions,parent_id,type,passed_on\n1,ida,kai,,share,0\n2,jon,,1,share,1\n"
    told = posts(tmp_path, text, columns={"is_repost": "passed_on"})
    assert originals(told) == [("ida", "", "jon")]
    assert len(posts(tmp_path, text, columns={"is_repost": ""}).corpus) == 2


def test_a_missing_first_time_does_not_hide_the_others(tmp_path):
    with pytest.raises(InputError, match="line 1: the timestamp 'NA'"):
        read(tmp_path, "links.csv", "5,6,1,NA\n6,7,1,31 Jan 2024\n")


def test_a_parent_alone_may_be_answered_and_is_not_used(tmp_path):
    population = posts(tmp_path, "id,user,mentions,parent_id\n1,ida,jon,\n2,jon,,1\n")
    assert originals(population) == [("ida", "", ""), ("jon", "", "")]
    assert "'parent_id' is not used" in notes(population)


@pytest.mark.parametrize("nothing", ["No {}", "no {} found", "NO_{}", "None", "none", "Not found"])
def test_a_phrase_for_nothing_is_no_list(tmp_path, nothing):
    tags, users = nothing.format("hashtags"), nothing.format("mentions")
    text = f"user,hashtags,mentions\nida,no rain,jon\njon,{tags},{users}\n"
    population = posts(tmp_path, text)
    assert (list(population.corpus.hashtags), pairs(population)) == (
        ["no", "rain"],
        [("ida", "jon")],
    )


@pytest.mark.parametrize("error", ["#NAME?", "#VALUE!", "#¿NOMBRE?"])
@pytest.mark.parametrize("column", ["mentions", "hashtags", "repost_of_user"])
def test_a_spreadsheets_error_is_lost_data(tmp_path, column, error):
    text = f"user,text,{column}\nida,@jon,\njon,@ida,\nkai,hi,{error}\n"
    with pytest.raises(InputError, match=f"{column} .* spreadsheet's error.* data.allow_loss"):
        posts(tmp_path, text)
    population = posts(tmp_path, text, allow_loss=True)
    assert (len(population.labels), len(population.corpus.hashtags)) == (3, 0)


def test_a_text_that_a_spreadsheet_lost_is_counted_and_has_no_hashtag(tmp_path):
    population = posts(tmp_path, "user,text\nida,@jon\njon,#NAME?\n")
    assert not len(population.corpus.hashtags)
    assert "spreadsheet's error, left empty: 1" in notes(population)


def test_an_edge_list_has_one_kind_of_name(tmp_path):
    text = "source,target\n1,ida\n2,jon\n3,kai\n"
    with pytest.raises(InputError, match="sources have ids, but the targets have handles"):
        read(tmp_path, "links.csv", text)
    assert len(read(tmp_path, "links.csv", text, whole_ids=True).labels) == 6


def test_a_column_of_handles_is_matched_in_any_case(tmp_path):
    text = "screen_name,mentions\nIda,jon\nJon,IDA\n"
    assert pairs(posts(tmp_path, text)) == [("Ida", "Jon"), ("Jon", "Ida")]


def test_counts_are_neither_hashtags_nor_marks_of_a_repost(tmp_path):
    text = "user,text,hashtags,retweet\nida,#rain @jon,1,1\njon,hi,0,12\n"
    with pytest.raises(InputError, match=r'counts.*\n.*\nhashtags = ""'):
        posts(tmp_path, text)
    found = originals(posts(tmp_path, text, columns={"hashtags": ""}))
    assert found == [("ida", "rain", ""), ("jon", "", "")]


@pytest.mark.parametrize(
    "text",
    [
        "id,user,retweet_id,text\n1,ida,,#a\n2,jon,,RT @ida: #a\n3,kai,,RT @ida: #a\n",
        "id,user,retweet_id,is_retweet,text\n1,ida,,0,#a\n2,jon,1,1,\n3,kai,,1,RT @ida: #a\n",
    ],
)
def test_an_empty_cell_does_not_hide_a_retweet(tmp_path, text):
    assert originals(posts(tmp_path, text)) == [("ida", "a", "jon kai")]


def test_a_tools_own_column_is_not_read_in_other_tables(tmp_path):
    text = "user,date,time,utc_offset,reposted_by,text\nida,2024-01-01,10:00,3600,a b,@jon\n"
    assert events(posts(tmp_path, text)) == [("ida", "jon", utc(2024, 1, 1, 10))]


def test_a_retweets_handle_may_have_dots_and_accents(tmp_path):
    text = "user,text\nzoë.example.org,#rain\njon,RT @zoë.example.org: #rain\n"
    assert originals(posts(tmp_path, text)) == [("zoë.example.org", "rain", "jon")]


BY_ID = "id,author,text\n1,501,Hi @Jon #rain\n2,502,At @930 or @503\n3,503,RT @ida: Hi @Jon #rain\n"
PEOPLE = "id,name,username,group\n501,Ida Berg,ida,p\n502,Jon Ek,jon,q\n503,Kai Holm,kai,q\n"


def test_the_users_table_pairs_ids_with_handles(tmp_path):
    users = saved(tmp_path, users=PEOPLE)
    for handles, (ida, jon, kai) in [(False, ["501", "502", "503"]), (True, ["ida", "jon", "kai"])]:
        population = posts(tmp_path, BY_ID, handles=handles, **users)
        assert pairs(population) == [(ida, jon), (jon, kai), (kai, ida)]
        assert originals(population) == [(ida, "rain", kai), (jon, "", "")]
        assert population.users["group"].tolist() == ["p", "q", "q"]
    assert pairs(posts(tmp_path, "user,mentions\nida,502\n", **users)) == [("ida", "jon")]


def test_beside_a_network_mentions_may_be_left_out():
    frame = pd.DataFrame({"user": [1, 2], "text": ["@jon", "@ida"]})
    links = pd.DataFrame({"source": [1], "target": [2]})
    assert "by handles: 2" in notes(load_population(DataSettings(), graph=links, posts=frame))


def test_a_users_table_whose_index_fits_better_than_its_id_is_asked_about(tmp_path):
    users = saved(tmp_path, users="index,id,group\n0,1,p\n1,2,q\n2,3,q\n")
    with pytest.raises(InputError, match='user = "index"  # or "id"'):
        read(tmp_path, "links.csv", "0,1\n1,2\n", **users)
    assert read(tmp_path, "links.csv", "1,2\n2,3\n", **users).users["group"][0] == "p"


@pytest.mark.parametrize("opening", ["RT @ida: ", "rt @Ida ", "b'RT @ida: "])
def test_a_shortened_retweet_finds_its_original_by_its_text(tmp_path, opening):
    rows = ["ida,Snow #a and #b", "ida,Rain #a and #c", f"jon,{opening}Rain #a an…"]
    found = originals(posts(tmp_path, "\n".join(["user,text", *rows, f"kai,{opening}Sun #a"])))
    assert sorted(found) == [("ida", "a", "kai"), ("ida", "a b", ""), ("ida", "a c", "jon")]


OWN = "id,user,date,text\n1,ida,2024-01-01,#rain\n2,jon,2024-01-02,#wind\n"


@pytest.mark.parametrize(
    ("row", "reposts"),
    [
        ("3,kai,2024-01-03,#rain @eve\n", "post_id,repost_of\n3,1\n"),
        ("3,kai,2024-01-03,RT @ida: #rain\n", "source,target\n3,1\n"),
        ("", "user,tweet_id,created_at\nkai,1,2024-01-03\n"),
        ("", "id_str,retweeter,retweeted_id,date\n3,kai,1,2024-01-03\n"),
        ("3,kai,2024-01-03,\n", "post_id,user,repost_of,date\n3,kai,1,2024-01-03\n"),
    ],
)
@pytest.mark.parametrize(
    "mentions", ["post,user\n1,jon\n2,kai\n", "tweet_id,mentions\n1,@Jon\n2,kai\n"]
)
def test_side_tables_of_reposts_and_mentions(tmp_path, row, reposts, mentions):
    population = posts(tmp_path, OWN + row, **saved(tmp_path, reposts=reposts, mentions=mentions))
    days = [utc(2024, 1, day) for day in (1, 2, 3)]
    assert events(population) == list(
        zip(["ida", "jon", "kai"], ["jon", "kai", "ida"], days, strict=True)
    )
    assert originals(population) == [("ida", "rain", "kai"), ("jon", "wind", "")]
    assert population.provenance.checksums.keys() == {"posts", "reposts", "mentions"}


def test_side_tables_as_frames():
    population = load_population(
        DataSettings(),
        posts=pd.DataFrame({"post_id": [1], "user": ["ida"]}),
        reposts=pd.DataFrame({"user": ["jon", "kai"], "repost_of": [1, 1]}),
        mentions=pd.DataFrame({"post_id": [1], "user": ["kai"]}),
    )
    assert pairs(population) == [("ida", "kai"), ("jon", "ida"), ("kai", "ida")]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"reposts": "source,target\n1,2\n"}, "line 2: .* older than the post it reposts"),
        ({"reposts": "source,target\n2,1\n2,7\n"}, "line 2: .* reposts two posts"),
        ({"reposts": "source,target\nkai,ida\n"}, "no post, dropped: 1 of 1"),
        ({"reposts": "user,repost_of\nkai,1\n"}, "when each repost was made"),
        ({"reposts": "user,repost_of,date\nkai,1,2024-01-03\nkai,2,soon\n"}, "line 3: .*'soon'"),
        ({"reposts": "tweet_id,retweet_id\n1,2\n"}, "needs a column `repost_of`"),
        ({"mentions": "post,user\n8,jon\n9,jon\n1,jon\n"}, "unknown post, dropped: 2 of 3"),
    ],
)
def test_a_side_table_that_does_not_fit(tmp_path, tables, message):
    with pytest.raises(InputError, match=rf"{next(iter(tables))}\.csv.*{message}"):
        posts(tmp_path, OWN, **saved(tmp_path, **tables))


def test_a_side_table_needs_posts(tmp_path):
    with pytest.raises(InputError, match="`reposts` refers to posts"):
        read(tmp_path, "links.csv", "a,b\n", **saved(tmp_path, reposts="source,target\n1,2\n"))


@pytest.mark.parametrize(
    ("key", "text", "what"),
    [
        ("posts", "user,mentions,text\n1,2,\n2,,RT @ida: a\n", "unknown post and author"),
        ("posts", "user,is_retweet,text\nida,0,@jon\njon,1,a\n", "unknown post and author"),
        ("posts", "id,user,date,text\n1,ida,1,@jon\n1,ida,2,b\n", "share their post_id"),
        ("posts", "user,type,text\nida,tweet,@jon\njon,retweet,a\n", "unknown post and author"),
        ("posts", "id,user,text\n1,ida,@jon\n1,ida,b\n", "share their post_id"),
        ("edges", "source,target\na,a\nb,b\na,b\n", "self-links"),
        ("edges", "a,b\n#c,d\n#e,f\n", "comments"),
    ],
)
def test_losing_most_rows_is_an_error_unless_allowed(tmp_path, key, text, what):
    with pytest.raises(InputError, match=f"{what}.*: \\d of \\d\\. .*allow_loss"):
        read(tmp_path, "data.csv", text, key)
    assert what in notes(read(tmp_path, "data.csv", text, key, allow_loss=True))


@pytest.mark.parametrize("word", ["NA", "NULL", "None", "nan", "N/A", "#N/A", r"\N", "<NA>"])
def test_a_word_for_nothing_is_no_hashtag(tmp_path, word):
    text = f"user,hashtags,mentions\nida,rain na,jon\njon,{word},{word}\nida,{word},jon\n"
    population = posts(tmp_path, text)
    assert (list(population.corpus.hashtags), list(population.labels)) == (
        ["na", "rain"],
        ["ida", "jon"],
    )


@pytest.mark.parametrize(("other", "count"), [("", 1), ("NA rain", 2), ("rain", 0)])
def test_a_column_can_show_that_na_is_a_hashtag(tmp_path, other, count):
    population = posts(tmp_path, f"user,hashtags,mentions\nida,NA,jon\njon,{other},\n")
    assert sum("na" in tags.split() for _, tags, _ in originals(population)) == count


def test_a_few_empty_cells_and_lists_do_not_make_many_nas_a_hashtag(tmp_path):
    cells = ["NA"] * 100 + [""] * 100 + ["NA rain"]
    population = posts(tmp_path, "user,hashtags,mentions\n" + "".join(f"a,{c},b\n" for c in cells))
    assert [tags for _, tags, _ in originals(population) if tags] == ["na rain"]


@pytest.mark.parametrize("mark", [",", ";", "\t", " "])
def test_a_bare_na_among_quoted_names_is_no_user(tmp_path, mark):
    rows = ['"from"~"to"', '"ida"~"NA"', '"jon"~NA', 'NA~"kai"', '"jon"~"an NA b"', '"jon"~NA']
    population = read(tmp_path, "links.csv", "\n".join(rows).replace("~", mark), whole_ids=True)
    assert pairs(population) == [("ida", "NA"), ("jon", "an NA b")]
    assert "which are no links: 3" in notes(population)


def test_na_is_a_user_unless_the_file_shows_otherwise(tmp_path):
    for text in ("from,to\nida,NA\n", 'from,to\n"Berg, Ida",NA\n'):
        assert "NA" in read(tmp_path, "links.csv", text, whole_ids=True).labels
    assert pairs(read(tmp_path, "links.csv", '"from","to"\n1,2\n2,NA\n')) == [("1", "2")]
    with pytest.raises(InputError, match="line 3: the target 'NA' is no id"):
        read(tmp_path, "links.csv", "from,to\n1,2\n2,NA\n")


@pytest.mark.parametrize(
    "cells",
    ["2024-01-31,14:05", "31.01.2024,14:05:00", "1/31/24,2:05 PM", "45322,14:05", "20240131,14:05"],
)
def test_a_date_and_a_time_of_day_are_one_time(tmp_path, cells):
    population = read(tmp_path, "links.csv", f"from,to,Date,Time\na,b,{cells}\n")
    assert events(population) == [("a", "b", utc(2024, 1, 31, 14, 5))]


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("time", "1.70671E+12", "rounded"),
        ("time", '"1,70671E+09"', "rounded"),
        ("time", "14:05:00", "is not a date"),
        ("time", "Jan 31 14:05", "is not a date"),
        ("time", "January 2024", "is not a date"),
        ("time", "2024-01-31 14:05 NDT", "is not a date"),
        ("time", "05:00.0", "is not a date"),
        ("time", "2024-01-31 25:00", "is not a date"),
        ("time", "2024-01-31 14:05 PM x", "is not a date"),
        ("year,month,day", "2024,1,31", "several columns"),
    ],
)
def test_a_time_must_be_whole(tmp_path, header, cells, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "links.csv", f"from,to,{header}\na,b,{cells}\n")


def test_days_and_months_are_never_mixed(tmp_path):
    with pytest.raises(InputError, match="line 4: the timestamp '01/15/2024'"):
        read(tmp_path, "l.csv", "from,to,date\na,b,13/01/2024\na,b,14/01/2024\na,b,01/15/2024\n")


@pytest.mark.parametrize("zone", ["GMT+0530", "UTC+05:30", "+0530"])
def test_an_offset_keeps_its_sign_after_a_zones_name(tmp_path, zone):
    text = f"from,to,date\na,b,Wed Jan 31 2024 19:35:00 {zone}\n"
    assert events(read(tmp_path, "l.csv", text))[0][2] == utc(2024, 1, 31, 14, 5)


WORDS = st.text("ab ,;|\t\n\"'", max_size=30)


@given(st.lists(WORDS, min_size=3, max_size=3), st.sampled_from(",;\t|"))
def test_any_text_leaves_the_separator_clear(tmp_path_factory, texts, separator):
    frame = pd.DataFrame({"id": [1, 2, 3], "from_user": ["ida", "jon", "kai"]})
    frame["text"] = [
        f"{text} @{name} x" for text, name in zip(texts, ["jon", "kai", "ida"], strict=True)
    ]
    population = posts(tmp_path_factory.getbasetemp(), frame.to_csv(sep=separator, index=False))
    assert pairs(population) == [("ida", "jon"), ("jon", "kai"), ("kai", "ida")]


def workbook(**sheets):
    with pd.ExcelWriter(book := io.BytesIO()) as file:
        for name, rows in sheets.items():
            frame = pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)
            frame.to_excel(file, sheet_name=name, index=False, header=False, startrow=1, startcol=2)
    return book.getvalue()


def test_a_workbook_keeps_its_numbers_dates_and_rows(tmp_path):
    header = ["From", "To", "Weight", "Date", "Time"]
    rows = [["Who follows whom"], [], header, [7, "007", 1.5, date(2024, 1, 2), time(3, 4)]]
    population = read(tmp_path, "book.xlsx", workbook(Notes=[["By me"]], Data=rows))
    assert events(population) == [("7", "007", 1.5, utc(2024, 1, 2, 3, 4))]
    with pytest.raises(InputError, match=r"line 6: the source .* rounded"):
        read(tmp_path, "book.xlsx", workbook(Data=[*rows, [2**60, *rows[-1][1:]]]))
    with pytest.raises(InputError, match=r"2 sheets with a table \(May, June\)"):
        read(tmp_path, "book.xlsx", workbook(May=rows, June=rows))


def test_a_key_that_only_a_late_record_has_is_read(tmp_path):
    rows = [{"post_id": number, "user": "ida"} for number in range(500)]
    rows.append({"post_id": 500, "user": "jon", "repost_of": 3.0})
    assert pairs(posts(tmp_path, json.dumps(rows))) == [("jon", "ida")]


def test_a_format_that_is_not_read_is_named(tmp_path):
    frame, feather = pd.DataFrame({"source": ["a"], "target": ["b"]}), io.BytesIO()
    frame.to_feather(feather)
    frame.to_sql("links", database := sqlite3.connect(":memory:"))
    for content, name in [
        (feather.getvalue(), "Feather"),
        (pickle.dumps(frame), "pickle"),
        (database.serialize(), "SQLite"),
        ('window.YTD.like.part0 = [{"like": {}}]', "personal Twitter archive"),
    ]:
        with pytest.raises(InputError, match=name):
            posts(tmp_path, content)
    database.close()
