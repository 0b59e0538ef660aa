"""The records inside the pages of Twitter's API and the events of Bluesky's Jetstream."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

Record = dict[str, Any]

_PAGES = ("data", "statuses", "tweets", "posts")
# What tells a tweet of API v2 from a row of someone's own table.
_V2_FIELDS = {"entities", "referenced_tweets", "edit_history_tweet_ids", "author", "__twarc"}
_COLLECTIONS = {
    "posts": ("app.bsky.feed.post", "app.bsky.feed.repost"),
    "edges": ("app.bsky.graph.follow",),
}


def unpaged(record: Record, handles: set[tuple[str, str]]) -> Iterator[Record]:
    """The record, or those that it is a page of. Each handle that a page shows is added."""
    key = next((key for key in _PAGES if isinstance(record.get(key), list | dict)), None)
    is_page = key is not None and record.keys().isdisjoint(
        ("user", "author", "id", "source", "from")
    )
    rows = record[str(key)] if is_page else record
    includes = record.get("includes") or {}
    handles.update((user["username"], user["id"]) for user in includes.get("users", ()))
    included = {tweet["id"]: tweet for tweet in includes.get("tweets", ())}
    for row in rows if isinstance(rows, list) else [rows]:
        is_v2 = "author_id" in row and (is_page or row.keys() & _V2_FIELDS)
        yield _tweet_v2(row, included) if is_v2 else in_full(row)


def _tweet_v2(tweet: Record, included: dict[str, Record]) -> Record:
    """With the tweet that it retweets inside, as v1.1 has it. v2 leaves out empty lists."""
    tweet = in_full(tweet) | {"retweeted": {"id": None}}
    if tweet.get("entities"):
        tweet["entities"] = {"hashtags": [], "mentions": []} | tweet["entities"]
    for reference in tweet.get("referenced_tweets") or ():
        if reference["type"] == "retweeted":
            tweet["retweeted"] = _tweet_v2(included.get(reference["id"], reference), {})
    return tweet


def in_full(tweet: Record) -> Record:
    """A long tweet has its whole text and entities apart."""
    whole = tweet.get("extended_tweet") or tweet.get("note_tweet")
    return tweet | {"entities": None, "extended_tweet": None} | whole if whole else tweet


def is_jetstream(record: Record) -> bool:
    """The present stream wraps each event, and the old one does not."""
    event = record["payload"] if isinstance(record.get("payload"), dict) else record
    return "did" in event and ("time_us" in event or "jetstream" in event.get("$type", ""))


class Jetstream:
    """Its posts and reposts, or its follows, without what `deletions` take back."""

    def __init__(self, kind: str, deletions: Iterable[Record]) -> None:
        self.collections = _COLLECTIONS.get(kind, ())
        self.deleted: set[str] = set()
        """Records by their addresses, and accounts by their DIDs."""
        self.dropped = 0
        for event, commit in map(_event, deletions):
            if commit.get("operation") == "delete":
                self.deleted.add(_address(event, commit))
            if (event.get("account") or {}).get("status") == "deleted":
                self.deleted.add(event["did"])

    def created(self, message: Record) -> Iterator[Record]:
        event, commit = _event(message)
        if commit.get("collection") not in self.collections or commit["operation"] != "create":
            return
        # When the relay saw it: a record's own createdAt is whatever its client claims.
        seen = event.get("time_us") or round(
            datetime.fromisoformat(event.get("witnessedAt") or event["time"]).timestamp() * 1e6
        )
        row = {"uri": _address(event, commit), "did": event["did"], "time_us": seen}
        record, named = commit["record"], [row["uri"], row["did"]]
        if commit["collection"] == "app.bsky.graph.follow":
            row["subject"] = record["subject"]
            named.append(record["subject"])
        elif commit["collection"] == "app.bsky.feed.repost":
            uri = record["subject"]["uri"]
            row["subject"] = {"uri": uri, "did": uri.split("/")[2]}
            named += row["subject"].values()
        else:
            row |= self._post(record)
        if self.deleted.isdisjoint(named):
            yield row
        else:
            self.dropped += 1

    def _post(self, record: Record) -> Record:
        features = [
            each for facet in record.get("facets") or () for each in facet.get("features") or ()
        ]
        tags = [each["tag"] for each in features if "tag" in each] + (record.get("tags") or [])
        mentions = [each["did"] for each in features if "did" in each]
        kept = [did for did in mentions if did not in self.deleted]
        return {"text": record.get("text"), "tags": tags or None, "mentions": kept}


def _event(message: Record) -> tuple[Record, Record]:
    event = message.get("payload") or message
    return event, event.get("commit") or event


def _address(event: Record, commit: Record) -> str:
    return f"at://{event['did']}/{commit['collection']}/{commit['rkey']}"
