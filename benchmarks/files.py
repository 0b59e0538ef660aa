"""Input files of every format for the readers' jobs: 20 links and 2 posts a user.

They are written in batches, so that a job's peak memory is the reader's and not the writer's.
"""

import gzip
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

Rows = Callable[[int], Iterator[pa.Table]]
"""Batches of rows, for this many users."""
Writer = Callable[[int, Path], None]

_BATCH = 100_000
_FIRST_TIME = 1_600_000_000
_UNUSED = {f"field_{number}": "x" * 40 for number in range(25)}


def _popular(random: np.random.Generator, among: int, count: int) -> Any:
    """Numbers from 1, of which a few are drawn often and most seldom."""
    return (among * random.random(count) ** 3).astype(int) * 7919 % among + 1


def _named(prefix: str, numbers: Any) -> pa.Array:
    return pc.utf8_replace_slice(pa.array(numbers).cast(pa.string()), 0, 0, prefix)


def links(users: int, prefix: str = "") -> Iterator[pa.Table]:
    random = np.random.default_rng(0)
    for _ in range(20 * users // _BATCH):
        ends = {
            end: _named(prefix, _popular(random, users, _BATCH)) for end in ("source", "target")
        }
        yield pa.table(ends | {"timestamp": _FIRST_TIME + random.integers(10**7, size=_BATCH)})


def posts(users: int) -> Iterator[pa.Table]:
    """Half are reposts. Each has two hashtags, and a fifth of the originals a mention."""
    random, count = np.random.default_rng(0), 2 * users
    ids, authors = (
        10**18 + np.cumsum(random.integers(1, 10**9, count)),
        _popular(random, users, count),
    )
    is_original = random.random(count) < 0.5
    originals = np.flatnonzero(is_original)
    for rows in np.array_split(np.arange(count), max(1, count // _BATCH)):
        size, own = len(rows), is_original[rows]
        reposted, silent = random.choice(originals, size), ~own | (random.random(size) > 0.2)
        tags = [_named("tag", _popular(random, count // 20, size)) for _ in range(2)]
        columns = {
            "post_id": _named("", ids[rows]),
            "user": _named("user", authors[rows]),
            "timestamp": pa.array(_FIRST_TIME + rows * 10**7 // count, pa.timestamp("s", "UTC")),
            "repost_of": _named("", pa.array(ids[reposted], mask=own)),
            "repost_of_user": _named("user", pa.array(authors[reposted], mask=own)),
            "hashtags": pc.binary_join_element_wise(*tags, " "),
            "mentions": _named("user", pa.array(random.choice(authors, size), mask=silent)),
        }
        yield pa.table(columns)


def groups(users: int) -> Iterator[pa.Table]:
    numbers = np.random.default_rng(0).permutation(users) + 1
    yield pa.table({"user": numbers, "group": _named("g", numbers % 2), "community": numbers % 300})


def as_csv(rows: Rows, users: int, path: Path, delimiter: str = ",", between: bytes = b"") -> None:
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        for number, batch in enumerate(rows(users)):
            if not number:
                file.write(delimiter.join(batch.column_names).encode() + b"\n")
            options = {"include_header": False, "delimiter": delimiter, "quoting_style": "none"}
            pyarrow.csv.write_csv(batch, file, pyarrow.csv.WriteOptions(**options))
            file.write(between * (number % 10 == 0))


def as_parquet(rows: Rows, users: int, path: Path) -> None:
    with pyarrow.parquet.ParquetWriter(path, next(rows(users)).schema) as file:
        for batch in rows(users):
            file.write_table(batch)


def as_lines(rows: Rows, line: Callable[[dict[str, Any]], object], users: int, path: Path) -> None:
    """`line` gives a row's text, or a record for JSON."""
    with path.open("w") as file:
        for made in map(line, _each(rows, users)):
            print(made if isinstance(made, str) else json.dumps(made, default=str), file=file)


def _each(rows: Rows, users: int) -> Iterator[dict[str, Any]]:
    parts = (part for batch in rows(users) for part in batch.to_batches(1000))
    return chain.from_iterable(part.to_pylist() for part in parts)


def as_graph(start: str, node: str, middle: str, link: str, end: str) -> Writer:
    def write(users: int, path: Path) -> None:
        nodes = map(node.format, range(1, users + 1))
        edges = map(link.format_map, _each(links, users))
        with path.open("w") as file:
            lines = chain([start.format(users)], nodes, [middle], edges, [end])
            file.writelines(line + "\n" for line in lines)

    return write


def _text(post: dict[str, Any]) -> str:
    opening = f"RT @{post['repost_of_user']}: " if post["repost_of"] else ""
    mention = f" @{post['mentions']}" if post["mentions"] else ""
    return f"{opening}A few words to read{mention} #{post['hashtags'].replace(' ', ' #')}"


def _v1_user(name: str) -> dict[str, Any]:
    return {"id_str": name.removeprefix("user"), "screen_name": name}


def _v1(post: dict[str, Any]) -> object:
    """About 3 kB, most of which is of no use here."""
    entities = {
        "hashtags": [{"text": tag} for tag in post["hashtags"].split()],
        "user_mentions": [_v1_user(post["mentions"])] if post["mentions"] else [],
    }
    tweet = {"id_str": post["post_id"], "user": _v1_user(post["user"]) | _UNUSED, **_UNUSED}
    tweet |= {"created_at": f"{post['timestamp']:%a %b %d %H:%M:%S +0000 %Y}", "entities": entities}
    if post["repost_of"]:
        original = {"id_str": post["repost_of"], "user": _v1_user(post["repost_of_user"])}
        tweet["retweeted_status"] = original
    return tweet


def _v2(post: dict[str, Any]) -> object:
    """As the stream gives it."""
    names = filter(None, (post["user"], post["repost_of_user"], post["mentions"]))
    users = [{"id": name.removeprefix("user"), "username": name} for name in names]
    entities = {
        "hashtags": [{"tag": tag} for tag in post["hashtags"].split()],
        "mentions": users[1:],
    }
    tweet = {"id": post["post_id"], "author_id": users[0]["id"], "text": _text(post)}
    tweet |= {"created_at": f"{post['timestamp']:%Y-%m-%dT%H:%M:%S}.000Z", "entities": entities}
    if post["repost_of"]:
        tweet["referenced_tweets"] = [{"type": "retweeted", "id": post["repost_of"]}]
    return {"data": tweet, "includes": {"users": users}}


def _twarc_csv(users: int) -> Iterator[pa.Table]:
    def cells(post: dict[str, Any]) -> dict[str, Any]:
        return {
            "id": post["post_id"],
            "referenced_tweets.retweeted.id": post["repost_of"],
            "author_id": post["user"].removeprefix("user"),
            "retweeted_user_id": (post["repost_of_user"] or "").removeprefix("user"),
            "created_at": post["timestamp"],
            "text": _text(post),
            "edit_history_tweet_ids": json.dumps([post["post_id"]]),
            "entities.hashtags": json.dumps(["#" + tag for tag in post["hashtags"].split()]),
            "entities.mentions": post["mentions"] and json.dumps(["@" + post["mentions"]]),
            "author.username": post["user"],
        }

    for batch in posts(users):
        for part in batch.to_batches(1000):
            yield pa.Table.from_pylist(list(map(cells, part.to_pylist())))


def _event(user: str, kind: str, key: str, seconds: float, record: object) -> object:
    commit = {"operation": "create", "collection": f"app.bsky.{kind}", "rkey": key}
    when = int(seconds * 10**6)
    return {"did": f"did:plc:{user}", "time_us": when, "commit": commit | {"record": record}}


def _jetstream_post(post: dict[str, Any]) -> object:
    own = post["post_id"], post["timestamp"].timestamp()
    if post["repost_of"]:
        uri = f"at://did:plc:{post['repost_of_user']}/app.bsky.feed.post/{post['repost_of']}"
        return _event(post["user"], "feed.repost", *own, {"subject": {"uri": uri}})
    features = [{"tag": tag} for tag in post["hashtags"].split()]
    features += [{"did": f"did:plc:{post['mentions']}"}] if post["mentions"] else []
    record = {"text": _text(post), "facets": [{"features": [each]} for each in features]}
    return _event(post["user"], "feed.post", *own, record)


def _jetstream_follow(link: dict[str, Any]) -> object:
    when, record = link["timestamp"], {"subject": f"did:plc:{link['target']}"}
    return _event(link["source"], "graph.follow", str(when), when, record)


_ENDS = 'source="{source}" target="{target}"'
WRITERS: dict[str, Writer] = {
    "links.csv": partial(as_csv, links),
    "links, named users.csv": partial(as_csv, partial(links, prefix="user")),
    "links.csv.gz": partial(as_csv, links),
    "links, some comments.csv": partial(as_csv, links, between=b"# the next part\n"),
    "links.parquet": partial(as_parquet, links),
    "links.txt": partial(as_csv, links, delimiter=" "),
    "links, from NetworkX.txt": partial(
        as_lines, links, "{source} {target} {{'weight': 2}}".format_map
    ),
    "links.jsonl": partial(as_lines, links, dict),
    "links, Jetstream.jsonl": partial(as_lines, links, _jetstream_follow),
    "links.graphml": as_graph(
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        '<key id="t" for="edge" attr.name="time" attr.type="long"/><graph edgedefault="directed">',
        '<node id="{}"/>',
        "",
        f'<edge {_ENDS}><data key="t">{{timestamp}}</data></edge>',
        "</graph></graphml>",
    ),
    "links.gexf": as_graph(
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">'
        '<graph mode="dynamic" timeformat="long" defaultedgetype="directed"><nodes>',
        '<node id="{}"/>',
        "</nodes><edges>",
        f'<edge {_ENDS} start="{{timestamp}}"/>',
        "</edges></graph></gexf>",
    ),
    "links.gml": as_graph(
        "graph [ directed 1 multigraph 1",
        'node [\n  id {0}\n  label "{0}"\n]',
        "",
        "edge [\n  source {source}\n  target {target}\n  time {timestamp}\n]",
        "]",
    ),
    "links.net": as_graph("*Vertices {}", '{0} "{0}"', "*Arcs", "{source} {target} 1", ""),
    "posts.csv": partial(as_csv, posts),
    "posts.parquet": partial(as_parquet, posts),
    "posts.jsonl": partial(as_lines, posts, dict),
    "posts, text only.jsonl": partial(
        as_lines, posts, lambda post: {"user": post["user"], "text": _text(post)}
    ),
    "posts, twarc.csv": lambda users, path: pyarrow.csv.write_csv(
        pa.concat_tables(_twarc_csv(users)), path
    ),
    "posts, Twitter v1.1.jsonl": partial(as_lines, posts, _v1),
    "posts, Twitter v2.jsonl": partial(as_lines, posts, _v2),
    "posts, Jetstream.jsonl": partial(as_lines, posts, _jetstream_post),
    "users.csv": partial(as_csv, groups),
}
"""By the file's name, whose first word says what it holds."""
