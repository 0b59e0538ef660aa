"""One small story, as each collecting tool writes it.

Ida mentions Jon, Jon mentions Kai while quoting Ida, and Kai reposts Ida.
"""

import io
import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pandas as pd
import pytest

from recommenders import InputError
from simulator.data.inspecting import key_for
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from simulator.data.tabular.layouts import LAYOUTS
from tests.data.plain import events, notes, originals, pairs, read


class User(NamedTuple):
    id: str
    handle: str
    name: str


class Post(NamedTuple):
    id: str
    by: User
    at: datetime
    words: str
    tags: list[str]
    mentions: list[User]
    reposts: "Post | None" = None
    quotes: "Post | None" = None

    @property
    def text(self):
        return f"RT @{self.reposts.by.handle}: {self.words}" if self.reposts else self.words

    @property
    def twitters(self):
        return f"{self.at:%a %b %d %H:%M:%S +0000 %Y}"

    @property
    def unix(self):
        return int(self.at.timestamp())

    @property
    def local(self):
        return self.at - timedelta(hours=3, minutes=30)


IDA, JON, KAI = (
    User(str(2**60 + number), handle, name)
    for number, (handle, name) in enumerate(
        [("Ida_B", "Ida Berg"), ("jon", "Jon Ek"), ("kai9", "Kai Holm")]
    )
)
AT = [datetime(2022, 5, 6, hour, 15, tzinfo=UTC) for hour in (1, 2, 3)]
FIRST = Post(str(2**62), IDA, AT[0], "Look, @Jon\n#rain and #hail", ["rain", "hail"], [JON])
SECOND = Post(str(2**62 + 1), JON, AT[1], "So, @kai9 #wind", ["wind"], [KAI], quotes=FIRST)
THIRD = Post(str(2**62 + 2), KAI, AT[2], "Look, @Jon\n#rain and #ha…", ["rain"], [IDA, JON], FIRST)
STORY = [FIRST, SECOND, THIRD]


def of(post, path, none=""):
    """An attribute of a post that may be absent."""
    for name in path.split("."):
        post = post and getattr(post, name)
    return post or none


def hydrator(p):
    return {
        "created_at": p.twitters,
        "hashtags": " ".join(p.tags),
        "id": p.id,
        # It rounds these ids.
        "in_reply_to_screen_name": "kai9",
        "in_reply_to_user_id": int(KAI.id) + 22,
        "quote_id": of(p, "quotes.id"),
        "retweet_id": of(p, "reposts.id"),
        "retweet_screen_name": of(p, "reposts.by.handle"),
        "source": "web",
        "text": (p.reposts or p).words,
        "user_created_at": "Fri Jan 01 00:00:00 +0000 2010",
        "user_id": p.by.id,
        "user_name": p.by.name,
        "user_screen_name": p.by.handle,
    }


def twarc_1(p):
    other = p.reposts or p.quotes
    return {
        "id": p.id,
        "created_at": p.twitters,
        "parsed_created_at": p.at,
        "user_screen_name": p.by.handle,
        "text": p.text,
        "tweet_type": "retweet" if p.reposts else "quote" if p.quotes else "original",
        "hashtags": " ".join(p.tags[:1]),
        "retweet_or_quote_id": of(other, "id"),
        "retweet_or_quote_screen_name": of(other, "by.handle"),
        "retweet_or_quote_user_id": of(other, "by.id"),
        "user_id": p.by.id,
        "user_name": p.by.name,
    }


def four_cat(p):
    return {
        "id": p.id,
        "thread_id": p.id,
        "timestamp": f"{p.at:%Y-%m-%d %H:%M:%S}",
        "unix_timestamp": p.unix - 3600,
        "body": p.text,
        "author": p.by.handle,
        "author_fullname": p.by.name,
        "author_id": p.by.id,
        "is_retweet": "yes" if p.reposts else "no",
        "retweeted_user": of(p, "reposts.by.handle"),
        "quoted_user": of(p, "quotes.by.handle"),
        "hashtags": ",".join(p.tags),
        "mentions": ",".join(user.handle for user in p.mentions),
    }


def tcat(p):
    row = {"id": p.id, "time": p.unix, "created_at": f"{p.local:%Y-%m-%d %H:%M:%S}", "text": p.text}
    return row | {"from_user_name": p.by.handle, "from_user_id": p.by.id, "source": "web"}


def tags(p):
    row = {"id_str": p.id, "from_user": p.by.handle, "text": p.text, "created_at": p.twitters}
    return row | {"time": f"{p.local:%d/%m/%Y %H:%M:%S}", "from_user_id_str": p.by.id}


def twint(p):
    return {
        "id": p.id,
        "created_at": f"{p.local:%Y-%m-%d %H:%M:%S} NST",
        "date": f"{p.local:%Y-%m-%d}",
        "time": f"{p.local:%H:%M:%S}",
        "timezone": "-0330",
        "user_id": p.by.id,
        "username": p.by.handle.lower(),
        "name": p.by.name,
        "tweet": p.text,
        "mentions": [{"screen_name": u.handle, "name": u.name, "id": u.id} for u in p.mentions],
        "hashtags": p.tags,
        "retweet": bool(p.reposts),
        "video": 0,
        "thumbnail": "",
        "user_rt_id": of(p, "reposts.by.id"),
        "user_rt": of(p, "reposts.text"),
        "retweet_id": of(p, "reposts.id"),
    }


def rtweet(p):
    def marked(text):
        return text and "x" + text

    return {
        "user_id": marked(p.by.id),
        "status_id": marked(p.id),
        "created_at": f"{p.at:%Y-%m-%d %H:%M:%S}",
        "screen_name": p.by.handle,
        "text": p.text,
        "is_retweet": "TRUE" if p.reposts else "FALSE",
        "hashtags": " ".join(p.tags),
        "mentions_user_id": " ".join(marked(user.id) for user in p.mentions),
        "mentions_screen_name": " ".join(user.handle for user in p.mentions),
        "retweet_status_id": marked(of(p, "reposts.id")),
        "retweet_text": of(p, "reposts.text"),
        "retweet_user_id": marked(of(p, "reposts.by.id")),
        "retweet_screen_name": of(p, "reposts.by.handle"),
        "name": p.by.name,
    }


def academic(p):
    other = p.reposts or p.quotes
    return {
        "tweet_id": p.id,
        "user_username": p.by.handle,
        "text": p.text,
        "author_id": p.by.id,
        "created_at": p.at.isoformat(),
        "user_name": p.by.name,
        "sourcetweet_type": "retweeted" if p.reposts else "quoted" if p.quotes else "NA",
        "sourcetweet_id": of(other, "id", "NA"),
        "sourcetweet_text": of(other, "text", "NA"),
        "sourcetweet_author_id": of(other, "by.id", "NA"),
    }


def minet(p):
    return {
        "id": p.id,
        "timestamp_utc": p.unix,
        "local_time": f"{p.local:%Y-%m-%dT%H:%M:%S}",
        "user_screen_name": p.by.handle,
        "text": f"RT @Ida_B: {p.reposts.text}" if p.reposts else p.text,
        "user_id": p.by.id,
        "user_name": p.by.name,
        "retweeted_id": of(p, "reposts.id"),
        "retweeted_user": of(p, "reposts.by.handle"),
        "retweeted_user_id": of(p, "reposts.by.id"),
        "quoted_id": of(p, "quotes.id"),
        "mentioned_names": "|".join(user.handle.lower() for user in p.mentions),
        "mentioned_ids": "|".join(user.id for user in p.mentions),
        "hashtags": "|".join(p.tags),
    }


def minet_bluesky(p):
    shown = p.reposts or p
    return {
        "uri": shown.id,
        "timestamp_utc": shown.unix,
        "user_did": shown.by.id,
        "user_handle": shown.by.handle,
        "text": shown.text,
        "repost_by_user_did": p.by.id if p.reposts else "",
        "repost_timestamp_utc": p.unix if p.reposts else "",
        "mentioned_user_dids": "|".join(user.id for user in shown.mentions),
        "hashtags": "|".join(shown.tags),
    }


def operations(p):
    return {
        "tweetid": p.id,
        "userid": p.by.id,
        "user_display_name": p.by.name,
        "user_screen_name": p.by.handle,
        "account_creation_date": "2010-01-01",
        "tweet_text": p.text,
        "tweet_time": f"{p.at:%Y-%m-%d %H:%M}",
        "quoted_tweet_tweetid": of(p, "quotes.id"),
        "is_retweet": bool(p.reposts),
        "retweet_userid": "",
        "retweet_tweetid": of(p, "reposts.id"),
        "hashtags": f"[{', '.join(p.tags)}]",
        "user_mentions": f"[{', '.join(user.id for user in p.mentions)}]",
    }


def snscrape(p):
    def user(u):
        return {"username": u.handle, "id": int(u.id), "displayname": u.name}

    return p and {
        "date": p.at.isoformat(),
        "rawContent": p.text,
        "id": int(p.id),
        "user": user(p.by),
        "retweetedTweet": snscrape(p.reposts),
        "quotedTweet": snscrape(p.quotes),
        "mentionedUsers": list(map(user, p.mentions)),
        "hashtags": p.tags,
    }


def mastodon(p):
    def user(u):
        return {"id": u.id, "username": "same", "acct": u.handle + "@example.org"}

    return p and {
        "id": p.id,
        "created_at": f"{p.at:%Y-%m-%dT%H:%M:%S}.000Z",
        "content": "" if p.reposts else "<p>It&#39;s <a href='https://example.org/#no'>wet</a></p>",
        "reblog": mastodon(p.reposts),
        "account": user(p.by) | {"display_name": p.by.name, "created_at": "2010-01-01"},
        "mentions": [] if p.reposts else list(map(user, p.mentions)),
        "tags": [] if p.reposts else [{"name": tag, "url": ""} for tag in p.tags],
    }


def v1(p):
    def user(u):
        return {"id": float(u.id), "id_str": u.id, "screen_name": u.handle, "name": u.name}

    entities = {"hashtags": [{"text": tag} for tag in p.tags]}
    entities["user_mentions"] = list(map(user, p.mentions))
    tweet = {"created_at": p.twitters, "id_str": p.id, "full_text": p.text, "user": user(p.by)}
    return (
        tweet | {"entities": entities} | ({"retweeted_status": v1(p.reposts)} if p.reposts else {})
    )


def as_csv(rows):
    return pd.DataFrame(rows).to_csv(index=False)


def as_workbook(rows):
    pd.DataFrame(rows).astype(str).to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


def as_lines(rows):
    return "\n".join(map(json.dumps, rows))


TABLES = {
    "Hydrator": hydrator,
    "twarc 1": twarc_1,
    "4CAT": four_cat,
    "DMI-TCAT": tcat,
    "TAGS": tags,
    "twint": twint,
    "rtweet": rtweet,
    "academictwitteR": academic,
    "minet, for Twitter": minet,
    "minet, for Bluesky": minet_bluesky,
    "Twitter's information operations": operations,
}
RECORDS = {"snscrape": snscrape, "Mastodon": mastodon, "Twitter API v1.1": v1}
SAVING = {
    "csv": as_csv,
    "by pandas, backwards": lambda rows: pd.DataFrame(rows).iloc[::-1, ::-1].to_csv(sep=";"),
    "in capitals": lambda rows: pd.DataFrame(rows).rename(columns=str.upper).to_csv(index=False),
    "xlsx": as_workbook,
    "parquet": lambda rows: pd.DataFrame(rows).astype(str).to_parquet(),
}
JSON_SAVING = {
    "lines": as_lines,
    "array": json.dumps,
    "indented": lambda rows: "\n" + json.dumps(rows, indent=2),
    "page": lambda rows: json.dumps({"statuses": rows, "search_metadata": {}}, indent=1),
    "pages": lambda rows: as_lines([rows[:1], rows[1:]]),
    "flattened": lambda rows: pd.json_normalize(
        json.loads(json.dumps(rows), parse_int=str)
    ).to_csv(),
}


def check_story(tmp_path, content, tool):
    population = read(tmp_path, "data", content, "posts")
    ends = [(IDA, JON), (JON, KAI), (KAI, IDA)]
    assert events(population) == [
        (a.id, b.id, p.unix) for (a, b), p in zip(ends, STORY, strict=True)
    ]
    assert originals(population) == [(IDA.id, "hail rain", KAI.id), (JON.id, "wind", "")]
    assert list(population.labels) == [IDA.id, JON.id, KAI.id]
    assert f"the layout is that of {tool}." in notes(population)
    assert key_for(tmp_path / "data", DataSettings()) == "posts"


@pytest.mark.parametrize("saving", SAVING)
@pytest.mark.parametrize("tool", TABLES)
def test_each_tools_table_tells_the_story(tmp_path, tool, saving):
    check_story(tmp_path, SAVING[saving](list(map(TABLES[tool], STORY))), tool)


@pytest.mark.parametrize("saving", JSON_SAVING)
@pytest.mark.parametrize("tool", RECORDS)
def test_each_tools_json_tells_the_story(tmp_path, tool, saving):
    check_story(tmp_path, JSON_SAVING[saving](list(map(RECORDS[tool], STORY))), tool)


def test_every_layout_of_posts_is_tried():
    elsewhere = {"twarc-csv", "Twitter API v2", "Jetstream", "twint up to 2.1.20"}
    elsewhere.add("Kaggle's tweets on the war in Ukraine")
    assert {layout.name for layout in LAYOUTS["posts"]} == {*TABLES, *RECORDS, *elsewhere}


@pytest.mark.parametrize("tool", [hydrator, twint, rtweet, academic, snscrape, mastodon, v1])
def test_a_repost_brings_all_the_hashtags_of_a_missing_original(tmp_path, tool):
    population = read(tmp_path, "data", as_lines([tool(THIRD)]), "posts")
    assert [post[1:] for post in originals(population)] == [("hail rain", KAI.id)]


def test_html_is_kept_as_its_text(tmp_path):
    population = read(tmp_path, "data", as_lines(map(mastodon, STORY)), "posts", handles=True)
    assert list(population.corpus.texts) == ["It's wet"] * 2
    assert ("jon@example.org", "kai9@example.org") in pairs(population)


def test_old_twint_has_its_time_in_milliseconds_and_none_for_a_retweet(tmp_path):
    def old(p):
        row = twint(p) | {"created_at": 1000 * p.unix, "timezone": "NST"}
        row["mentions"] = [user.handle.lower() for user in p.mentions]
        return {key: row[key] for key in row if key != "thumbnail"}

    population = read(tmp_path, "data", as_csv(map(old, STORY[:2])), "posts")
    assert events(population)[0] == (IDA.id, JON.id, FIRST.unix)
    with pytest.raises(InputError, match="when each repost was made"):
        read(tmp_path, "data", as_csv(map(old, STORY)), "posts")


def test_hashed_users_are_found_in_retweets(tmp_path):
    hashed = "q+7/" * 10 + "xyz="
    rows = [operations(p) for p in STORY]
    rows[2] |= {"tweet_text": f"RT @{hashed}: hi", "retweet_tweetid": "9", "user_mentions": "[]"}
    rows[1] |= {"userid": hashed, "user_screen_name": hashed}
    rows[0] |= {"user_mentions": f"[{hashed}]"}
    found = pairs(read(tmp_path, "data", as_csv(rows), "posts"))
    assert found == [(IDA.id, hashed), (KAI.id, hashed), (hashed, KAI.id)]


def test_a_retweets_only_mention_is_its_author(tmp_path):
    alone = THIRD._replace(words="#rain", mentions=[IDA])
    population = read(tmp_path, "data", as_csv([operations(alone)]), "posts")
    assert list(population.labels) == [IDA.id, KAI.id]


def test_inspect_names_the_layout_and_each_columns_role(weakties, tmp_path):
    (tmp_path / "data.csv").write_text(as_csv(map(twarc_1, STORY)))
    said = " ".join(weakties("inspect", "data.csv").out.split())
    for fact in ("that of twarc 1", "'user_id' as user", "'tweet_type' as is_repost", " hashtags,"):
        assert fact in said
    with pytest.raises(InputError, match=r"holds posts, from twarc 1\. Give it as `posts`"):
        load_population(DataSettings(edges=tmp_path / "data.csv"))


NODEXL = [
    ["", "", "Visual Properties", "", "Other Columns", "", "", "", ""],
    [
        "Vertex 1",
        "Vertex 2",
        "Color",
        "ID",
        "Relationship Date (UTC)",
        "Date",
        "Time",
        "Source",
        "Tweet",
    ],
    ["ida", "jon", "", 3, datetime(2022, 5, 6, 1, 15), "x", "x", "web", "@jon"],
    ["jon", "jon", "", 4, datetime(2022, 5, 6, 2, 15), "x", "x", "web", "Alone"],
    ["kai", "kai", "", 5, datetime(2022, 5, 6, 3, 15), "x", "x", "web", "Alone"],
]


def test_nodexl_as_a_workbook_and_as_text(tmp_path):
    with pd.ExcelWriter(book := io.BytesIO()) as file:
        pd.DataFrame([["Vertex", "Color"], ["ida", ""]]).to_excel(file, sheet_name="Vertices")
        pd.DataFrame(NODEXL).to_excel(file, sheet_name="Edges", index=False, header=False)
    for content in (book.getvalue(), pd.DataFrame(NODEXL).to_csv(index=False, header=False)):
        population = read(tmp_path, "data", content)
        assert events(population)[0] == ("ida", "jon", FIRST.unix)
        assert key_for(tmp_path / "data", DataSettings()) == "edges"


@pytest.mark.parametrize(
    "table",
    [
        "# index, id, name, group\n0,2,x,p\n1,0,y,q\n2,1,z,q\n",
        "Id,Label,timeset,group\n0,2,,p\n1,0,,q\n2,1,,q\n",
        "Id,Label,group\nn7,0,p\nn8,1,q\nn9,2,q\n",
        ",Visual Properties,\nVertex,Label,Group\n0,2,p\n1,0,q\n2,1,q\n",
        "id,screen_name,group\n77,0,p\n1,1,q\n99,2,q\n",
    ],
)
def test_a_table_of_nodes_joins_on_the_column_that_the_links_use(tmp_path, table):
    (tmp_path / "nodes.csv").write_text(table)
    links = "# source, target\n0,1\n1,2\n"
    population = read(tmp_path, "edges.csv", links, users=tmp_path / "nodes.csv")
    assert population.users["group"].tolist() == ["p", "q", "q"]
    assert key_for(tmp_path / "nodes.csv", DataSettings()) == "users"
