"""JSON Lines from Twitter's API (v1.1 and v2) and Bluesky's Jetstream, streamed into our table."""

import re
from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from simulator.data.files import fault_at, format_of
from simulator.data.tabular.ids import where
from simulator.data.tabular.json_lines import Record, records, text_array
from simulator.data.tabular.layouts import VERSIONS
from simulator.data.tabular.table import TEXT, Table

RETWEET = re.compile(r"^RT (?P<handle>@\w+)")
WHOLE_TEXT = "whole_text"
_BATCH_ROWS = 1 << 14
_LOOK_AHEAD = 100
# What tells the API's records from someone's own table.
_V1_FIELDS = {"id_str", "entities", "retweeted_status"}
_V2_FIELDS = {"entities", "referenced_tweets", VERSIONS, "author", "__twarc"}


class Post(NamedTuple):
    post_id: str
    user: str
    timestamp: str | None
    repost_of: str | None = None
    repost_of_user: str | None = None
    hashtags: list[str] | None = None
    mentions: list[str] | None = None
    text: str | None = None
    """Only where the record has no field for hashtags and mentions."""
    edit_history_tweet_ids: list[str] | None = None
    """Only where it was edited."""
    whole_text: str | None = None


class Follow(NamedTuple):
    uri: str
    source: str
    target: str
    timestamp: str


class Found:
    """What the records hold besides rows."""

    def __init__(self) -> None:
        self.handles: set[tuple[str, str]] = set()
        self.deleted: set[str] = set()
        self.others = 0
        """How many records gave no row."""


Converter = Callable[[Record, Found], Iterator[Any]]


def read_platform_posts(path: Path) -> Table | None:
    """None if the file is not from a platform."""
    convert = platform_of(path)
    return convert and _stream(path, convert, "posts")


def read_follows(path: Path) -> Table | None:
    convert = platform_of(path)
    if convert not in (None, _jetstream_posts):
        raise InputError(f"{path} holds tweets, and no follows. Give it as `posts`.")
    return convert and _stream(path, _jetstream_follows, "follows")


def platform_of(path: Path) -> Converter | None:
    if format_of(path) != "json":
        return None
    for _, record in islice(records(path), _LOOK_AHEAD):
        if "did" in record and "time_us" in record:
            return _jetstream_posts
        if isinstance(record.get("user"), dict) and record.keys() & _V1_FIELDS:
            return _twitter_v1
        is_tweet = "author_id" in record and record.keys() & _V2_FIELDS
        if is_tweet or (isinstance(record.get("data"), list | dict) and "user" not in record):
            return _twitter_v2
    return None


def _stream(path: Path, convert: Converter, what: str) -> Table:
    found, lines = Found(), array("q")

    def rows() -> Iterator[Any]:
        for line, record in records(path):
            try:
                made = list(convert(record, found))
            except KeyError as error:
                raise fault_at(path, line, f"this record has no field {error}.") from None
            except (TypeError, AttributeError, IndexError):
                raise fault_at(
                    path, line, "this record does not have the platform's form."
                ) from None
            found.others += not made
            lines.extend([line] * len(made))
            yield from made

    batches, stream = [], rows()
    while batch := list(islice(stream, _BATCH_ROWS)):
        cells = zip(batch[0]._fields, zip(*batch, strict=True), strict=True)
        batches.append(pa.table({name: _column(name, values) for name, values in cells}))
    if not batches:
        raise InputError(f"{path} holds no {what}.")
    read = pa.concat_tables(batches).append_column("line", pa.array(lines))
    deleted = where(pc.is_in(read.column(0), pa.array(found.deleted, TEXT)))
    read = read.filter(~deleted) if deleted.any() else read
    if not len(read):
        raise InputError(f"{path} holds no {what} that were not deleted.")
    columns = dict(zip(read.column_names, read.columns, strict=True))
    line = columns.pop("line")
    if WHOLE_TEXT in columns and columns[WHOLE_TEXT].null_count == len(read):
        del columns[WHOLE_TEXT], columns["text"]
    if columns["timestamp"].null_count == len(read):
        del columns["timestamp"]  # v2 gives times only when asked.
    table = Table(path, columns, lambda row: line[row].as_py(), handles=found.handles)
    table.count(found.others, f"records that hold no {what}, skipped")
    table.count(deleted.sum(), f"{what} that were later deleted, dropped")
    return table


def _column(name: str, values: tuple[Any, ...]) -> pa.Array:
    if name in ("hashtags", "mentions", VERSIONS):
        return text_array(values, pa.large_list(TEXT))
    return text_array([value if value is None else str(value) for value in values])


def _id(record: Record) -> str:
    """JavaScript tools round `id`, so v1.1 has it as text too."""
    given = record.get("id_str") or record["id"]
    if not isinstance(given, str | int):
        raise TypeError
    return str(given)


def _user(user: Record, found: Found) -> str:
    """Its id or, in v2's older mentions, only its handle."""
    handle = user.get("screen_name") or user.get("username")
    if handle and not (user.get("id_str") or user.get("id")):
        return f"@{handle}"
    if handle:
        found.handles.add((handle, _id(user)))
    return _id(user)


def _edits(versions: list[Any] | None) -> list[str] | None:
    return list(map(str, versions)) if versions and len(versions) > 1 else None


def _twitter_v1(tweet: Record, found: Found) -> Iterator[Post]:
    if "user" not in tweet and "created_at" not in tweet:
        return
    own = _id(tweet), _user(tweet["user"], found), tweet["created_at"]
    if original := tweet.get("retweeted_status"):
        if "created_at" in original:
            yield from _twitter_v1(original, found)
        yield Post(*own, _id(original), _user(original["user"], found))
        return
    whole = tweet.get("extended_tweet") or tweet
    entities = whole.get("entities") or {}
    hashtags = [str(tag["text"]) for tag in entities.get("hashtags") or ()]
    mentions = [_user(user, found) for user in entities.get("user_mentions") or ()]
    text = whole.get("full_text") or whole.get("text")
    versions = _edits((tweet.get("edit_history") or {}).get("edit_tweet_ids"))
    yield Post(*own, None, None, hashtags, mentions, None if entities else text, versions, text)


def _twitter_v2(record: Record, found: Found) -> Iterator[Post]:
    """A page of results, one streamed tweet, or a tweet that twarc has flattened."""
    includes = record.get("includes") or {}
    for user in includes.get("users", ()):
        _user(user, found)
    included = {tweet["id"]: tweet for tweet in includes.get("tweets", ())}
    tweets = record.get("data") or ([record] if "id" in record else [])
    for tweet in tweets if isinstance(tweets, list) else [tweets]:
        yield from _tweet_v2(tweet, included, found)


def _tweet_v2(tweet: Record, included: dict[str, Record], found: Found) -> Iterator[Post]:
    author = _user(tweet["author"], found) if tweet.get("author") else tweet["author_id"]
    own = _id(tweet), author, tweet.get("created_at")
    whole = tweet.get("note_tweet") or tweet
    entities = whole.get("entities") or {}
    hashtags = [str(tag["tag"]) for tag in entities.get("hashtags") or ()]
    mentions = [_user(user, found) for user in entities.get("mentions") or ()]
    written = whole.get("text")
    text = None if entities else written
    for reference in tweet.get("referenced_tweets") or ():
        if reference["type"] == "retweeted":
            original = included.get(reference["id"], reference)
            if "author_id" in original and ("created_at" in original) == ("created_at" in tweet):
                yield from _tweet_v2(original, {}, found)
            named = RETWEET.match(tweet.get("text") or "")
            credited = original.get("author_id") or (named and named["handle"])
            yield Post(*own, _id(reference), credited, hashtags, None, text, None, written)
            return
    yield Post(*own, None, None, hashtags, mentions, text, _edits(tweet.get(VERSIONS)), written)


def _created(event: Record, found: Found, *collections: str) -> Iterator[tuple[str, Record]]:
    """The address and the record that a Jetstream event creates, if it is of these kinds."""
    commit = event.get("commit") or {}
    if commit.get("collection") in collections:
        uri = f"at://{event['did']}/{commit['collection']}/{commit['rkey']}"
        if commit["operation"] == "delete":
            found.deleted.add(uri)
        elif commit["operation"] == "create":
            yield uri, commit["record"]


def _jetstream_posts(event: Record, found: Found) -> Iterator[Post]:
    for uri, record in _created(event, found, "app.bsky.feed.post", "app.bsky.feed.repost"):
        # When the relay saw it: a record's own createdAt is whatever its client claims.
        own = uri, event["did"], event["time_us"]
        if event["commit"]["collection"] == "app.bsky.feed.repost":
            original = record["subject"]["uri"]
            yield Post(*own, original, original.split("/")[2])
            continue
        features = [
            each for facet in record.get("facets") or () for each in facet.get("features") or ()
        ]
        hashtags = [str(each["tag"]) for each in features if "tag" in each]
        hashtags += map(str, record.get("tags") or ())
        mentions = [str(each["did"]) for each in features if "did" in each]
        text = record.get("text")
        yield Post(*own, None, None, hashtags, mentions, None if hashtags else text, None, text)


def _jetstream_follows(event: Record, found: Found) -> Iterator[Follow]:
    for uri, record in _created(event, found, "app.bsky.graph.follow"):
        yield Follow(uri, event["did"], record["subject"], event["time_us"])
