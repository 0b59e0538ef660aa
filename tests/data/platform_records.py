"""One made-up history, written as each platform's API and tools write it."""

import json
import random
from datetime import UTC, datetime

import pandas as pd


def history(count=150):
    draw, rows = random.Random(1), []
    users = [str(2**60 + number) for number in range(25)]
    for number in range(count):
        row = {"post_id": str(2**62 + number), "user": users[number % len(users)]}
        row |= {"timestamp": 1_700_000_000 + 60 * number, "repost_of": None, "repost_of_user": None}
        row |= {"hashtags": [], "mentions": []}
        if number >= len(users) and draw.random() < 0.6:
            original = draw.choice([each for each in rows if not each["repost_of"]])
            row |= {"repost_of": original["post_id"], "repost_of_user": original["user"]}
        else:
            row["hashtags"] = draw.sample(["Vote", "vote", "null", "NA", "Мир", "日本", "x1"], 2)
            row["mentions"] = draw.sample(users, draw.randrange(3))
        rows.append(row)
    return rows


def handle(user):
    return f"User_{user[-3:]}"


def text_of(row):
    return " ".join(
        ["Hi", *("@" + handle(u) for u in row["mentions"]), *("#" + t for t in row["hashtags"])]
    )


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(rows):
    return pd.DataFrame(rows).assign(
        **{c: [" ".join(row[c]) for row in rows] for c in ("hashtags", "mentions")}
    )


def _moment(row):
    return datetime.fromtimestamp(row["timestamp"], UTC)


def _original(row, rows):
    return next(each for each in rows if each["post_id"] == row["repost_of"])


def _versions(row):
    return row.get("versions", [row["post_id"]])


def v1(row, rows):
    def user(name):
        return {"id": int(float(name)), "id_str": name, "screen_name": handle(name)}

    tweet = {"id": int(float(row["post_id"])), "id_str": row["post_id"], "user": user(row["user"])}
    tweet |= {"created_at": f"{_moment(row):%a %b %d %H:%M:%S +0000 %Y}", "text": "Cut #sho…"}
    tweet["entities"] = {"hashtags": [{"text": "sho"}], "user_mentions": []}
    tweet["edit_history"] = {"edit_tweet_ids": _versions(row)}
    if row["repost_of"]:
        return tweet | {"retweeted_status": v1(_original(row, rows), rows)}
    entities = {
        "hashtags": [{"text": tag} for tag in row["hashtags"]],
        "user_mentions": [user(name) for name in row["mentions"]],
    }
    return tweet | {"extended_tweet": {"full_text": text_of(row), "entities": entities}}


def v2(row):
    tweet = {"id": row["post_id"], "author_id": row["user"]}
    tweet["created_at"] = f"{_moment(row):%Y-%m-%dT%H:%M:%S}.000Z"
    tweet["edit_history_tweet_ids"] = _versions(row)
    if row["repost_of"]:
        name = handle(row["repost_of_user"])
        entities = {"mentions": [{"username": name}], "hashtags": [{"tag": "sho"}]}
        references = [{"type": "retweeted", "id": row["repost_of"]}]
        return tweet | {
            "text": f"RT @{name}: #sho…",
            "entities": entities,
            "referenced_tweets": references,
        }
    entities = {
        "hashtags": [{"tag": tag} for tag in row["hashtags"]],
        "mentions": [{"username": handle(name).lower()} for name in row["mentions"]],
    }
    return tweet | {"text": text_of(row), "entities": entities}


def _v2_user(name):
    return {"id": name, "username": handle(name)}


def v2_page(page, rows):
    reposted = [_original(row, rows) for row in page if row["repost_of"]]
    users = [_v2_user(name) for name in {row["user"] for row in page + reposted}]
    includes = {"users": users, "tweets": [v2(row) for row in reposted]}
    return {"data": [v2(row) for row in page], "includes": includes, "meta": {}}


def v2_flat(row, rows):
    tweet = v2(row) | {"author": _v2_user(row["user"])}
    if row["repost_of"]:
        tweet["referenced_tweets"][0] |= v2_flat(_original(row, rows), rows)
    return tweet


def twarc_csv(rows):
    def cells(row):
        shown = _original(row, rows) if row["repost_of"] else row
        return {
            "id": row["post_id"],
            "conversation_id": row["post_id"],
            "referenced_tweets.retweeted.id": row["repost_of"],
            "author_id": row["user"],
            "retweeted_user_id": row["repost_of_user"],
            "retweeted_username": row["repost_of"] and handle(row["repost_of_user"]),
            "created_at": v2(row)["created_at"],
            "text": text_of(shown).replace(" ", r"\n"),
            "edit_history_tweet_ids": json.dumps(_versions(row)),
            "source": "Twitter Web App",
            "entities.hashtags": json.dumps(["#" + tag for tag in shown["hashtags"]]),
            "entities.mentions": json.dumps(["@" + handle(name) for name in shown["mentions"]]),
            "author.id": row["user"],
            "author.created_at": "2010-01-01T00:00:00.000Z",
            "author.username": handle(row["user"]),
        }

    return pd.DataFrame(map(cells, rows)).to_csv(index=False)


def commit(did, collection, key, record=None, time=1_700_000_000):
    """A Jetstream event that creates a record or, without one, deletes it."""
    body = {
        "operation": "create" if record else "delete",
        "collection": f"app.bsky.{collection}",
        "rkey": key,
    }
    body |= {"record": record | {"createdAt": "2001-01-01T00:00:00Z"}} if record else {}
    return {"did": did, "time_us": time * 10**6, "kind": "commit", "commit": body}


def jetstream(row):
    if row["repost_of"]:
        uri = f"at://did:plc:{row['repost_of_user']}/app.bsky.feed.post/{row['repost_of']}"
        kind, record = "feed.repost", {"subject": {"uri": uri}}
    else:
        features = [{"$type": "app.bsky.richtext.facet#tag", "tag": t} for t in row["hashtags"]]
        features += [
            {"$type": "app.bsky.richtext.facet#mention", "did": f"did:plc:{u}"}
            for u in row["mentions"]
        ]
        kind, record = (
            "feed.post",
            {"text": text_of(row), "facets": [{"features": [f]} for f in features]},
        )
    return commit(f"did:plc:{row['user']}", kind, row["post_id"], record, row["timestamp"])


def in_every_format(rows):
    notices = [{"limit": {"track": 5}}, {"delete": {"status": {"id": 1}}}]
    return {
        "csv": table(rows).to_csv(index=False),
        "shuffled": table(rows).sample(frac=1, random_state=0).to_csv(index=False, sep=";"),
        "parquet": pd.DataFrame(rows).to_parquet(),
        "jsonl": lines(rows),
        "text": table(rows)
        .drop(columns=["hashtags", "mentions"])
        .assign(text=list(map(text_of, rows)), username=[handle(row["user"]) for row in rows])
        .to_csv(),
        "v1": lines(notices + [v1(row, rows) for row in rows[::-1]]),
        "v2 pages": lines(v2_page(rows[at : at + 40], rows) for at in range(0, len(rows), 40)),
        "v2 stream": lines([{"errors": []}] + [v2_page([r], rows) | {"data": v2(r)} for r in rows]),
        "v2 flat": lines(v2_flat(row, rows) for row in rows),
        "twarc-csv": twarc_csv(rows),
        "jetstream": lines(map(jetstream, rows)),
    }
