"""Conover et al.'s retweet and mention edges, as our posts and users tables."""

from pathlib import Path

import pandas as pd

from simulator.data.files import checksum, opened
from simulator.data.writing import write_csv

_DAY = 24 * 60 * 60
CHECKSUMS = {
    "posts": "510f9b72cd39eceefad887eb53ed10f6032a532c1a27ffe1a009d4aa59fb5e72",
    "users": "7e9d3c0321c5e53390366d9943bd84536d917f2ca699a90b779949411045937e",
}


def converted(edgelist: Path, nodes: Path, folder: Path) -> dict[str, Path]:
    """The two tables, which are made once and kept in `folder`."""
    paths = {key: folder / f"{key}.csv" for key in CHECKSUMS}
    if not all(path.exists() and checksum(path) == CHECKSUMS[key] for key, path in paths.items()):
        write_csv(posts_table(_rows(edgelist)), paths["posts"])
        users = pd.DataFrame(_rows(nodes), columns=["user", "group"])
        write_csv(users.replace({"group": {"-": ""}}), paths["users"])
    return paths


def _rows(path: Path) -> list[list[str]]:
    with opened(path) as stream:
        return [line.decode().split() for line in stream if line.strip()]


def posts_table(rows: list[list[str]]) -> pd.DataFrame:
    """A row A, B is B retweeting A, or A mentioning B. Its type, URL count, time and tags follow.

    The source has no originals. Retweets of one author with the same hashtags, each within a day
    of the last, are taken for reposts of one post, written a second before the first of them.
    """
    edges = pd.DataFrame(
        sorted(
            (
                row[0],
                " ".join(sorted({tag.lstrip("#") for tag in row[5:]})),
                int(row[4]),
                row[1],
                row[2],
            )
            for row in set(map(tuple, rows))
        ),
        columns=["author", "hashtags", "timestamp", "other", "type"],
    )
    keys = ["author", "hashtags"]
    retweets = edges[edges["type"] == "retweet"]
    opens = ~(retweets.groupby(keys)["timestamp"].diff() < _DAY)
    retweets = retweets.assign(repost_of=opens.cumsum())
    originals = retweets[opens].assign(timestamp=retweets["timestamp"][opens] - 1)
    mentions = edges[edges["type"] != "retweet"].groupby([*keys, "timestamp"], as_index=False)
    posts = pd.concat(
        [
            originals[[*keys, "timestamp"]].rename(columns={"author": "user"}),
            retweets.rename(columns={"other": "user", "author": "repost_of_user"}),
            mentions.agg(mentions=("other", " ".join)).rename(columns={"author": "user"}),
        ],
        ignore_index=True,
    )
    posts = posts.assign(post_id=posts.index + 1, repost_of=posts["repost_of"].astype("Int64"))
    return posts[
        ["post_id", "user", "timestamp", "repost_of", "repost_of_user", "hashtags", "mentions"]
    ]
