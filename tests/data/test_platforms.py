from datetime import UTC, datetime

import pytest

from recommenders import InputError
from tests.data import platform_records as made
from tests.data.plain import events, notes, originals, pairs, read

ROWS = made.history()
FORMATS = made.in_every_format(ROWS)
REPOST = next(row for row in ROWS if row["repost_of"] and row["user"] != row["repost_of_user"])


def posts(folder, records, **settings):
    return read(folder, "tweets.jsonl", made.lines(records), "posts", **settings)


@pytest.mark.parametrize("name", FORMATS)
def test_one_history_reads_the_same_in_every_format(tmp_path, name):
    ours, theirs = (read(tmp_path, "posts", FORMATS[each], "posts") for each in ("csv", name))
    for view in (events, originals, lambda population: list(population.labels)):
        assert repr(view(theirs)).replace("did:plc:", "") == repr(view(ours))
    assert len(ours.corpus) == sum(not row["repost_of"] for row in ROWS)


def test_a_retweet_brings_its_whole_original(tmp_path):
    original = next(row for row in ROWS if row["post_id"] == REPOST["repost_of"])
    tags = " ".join(sorted({tag.lower() for tag in original["hashtags"]}))
    for record in (made.v1(REPOST, ROWS), made.v2_page([REPOST], ROWS), made.v2_flat(REPOST, ROWS)):
        population = posts(tmp_path, [record])
        assert originals(population) == [(original["user"], tags, REPOST["user"])]
        assert population.corpus.times.tolist() == [original["timestamp"]]


def test_a_retweet_without_its_original_names_the_author_in_its_text(tmp_path):
    users = [{"id": REPOST["repost_of_user"], "username": made.handle(REPOST["repost_of_user"])}]
    population = posts(tmp_path, [{"data": [made.v2(REPOST)], "includes": {"users": users}}])
    assert pairs(population) == [(REPOST["user"], REPOST["repost_of_user"])]
    assert "rebuilt from reposts: 1" in notes(population)


def test_a_quote_or_reply_is_its_authors_own_post(tmp_path):
    row = ROWS[0] | {"hashtags": ["mine"], "mentions": ["7"]}
    quoted = made.v1(row, ROWS) | {"quoted_status": made.v1(ROWS[1], ROWS)}
    references = [{"type": kind, "id": ROWS[1]["post_id"]} for kind in ("quoted", "replied_to")]
    page = {
        "data": [made.v2(row) | {"referenced_tweets": references}],
        "includes": {"tweets": [made.v2(ROWS[1])], "users": [{"id": "7", "username": "User_7"}]},
    }
    for record in (quoted, page):
        assert originals(posts(tmp_path, [record])) == [(row["user"], "mine", "")]


@pytest.mark.parametrize("kept", [(0, 1, 2), (2, 0), (2,)])
@pytest.mark.parametrize("form", ["v1", "v2 pages", "v2 flat", "twarc-csv"])
def test_the_versions_of_an_edited_tweet_are_one_post(tmp_path, form, kept):
    ids = ["10", "11", "12"]
    plain = ROWS[0] | {"hashtags": ["a"], "mentions": []}
    versions = [plain | {"post_id": ids[n], "versions": ids[: n + 1]} for n in range(3)]
    of = {"repost_of_user": plain["user"], "mentions": [], "hashtags": []}
    reposts = [ROWS[n + 1] | of | {"repost_of": ids[n]} for n in kept]
    rows = [versions[n] for n in kept] + reposts + [plain | {"post_id": "20"}]
    population = read(tmp_path, "tweets", made.in_every_format(rows)[form], "posts")
    reposters = " ".join(sorted(row["user"] for row in reposts))
    assert originals(population) == [(plain["user"], "a", reposters), (plain["user"], "a", "")]
    assert list(population.corpus.ids) == ["10", "20"]


def test_users_by_handle(tmp_path):
    population = posts(tmp_path, [made.v1(REPOST, ROWS)], handles=True)
    assert (made.handle(REPOST["user"]), made.handle(REPOST["repost_of_user"])) in pairs(population)


def test_jetstream_deletions_follows_and_text(tmp_path):
    post = {"subject": {"uri": "at://did:a/app.bsky.feed.post/1"}}
    records = [
        {"did": "did:a", "time_us": 1, "kind": "identity", "identity": {}},
        made.commit("did:a", "feed.post", "1", {"text": "No facets #Here \ud83d @bo.bsky.social"}),
        made.commit("did:b", "feed.repost", "2", post),
        made.commit("did:c", "feed.repost", "3", post),
        made.commit("did:c", "feed.repost", "3"),
        made.commit("did:c", "feed.like", "4", post),
        made.commit("did:c", "graph.follow", "5", {"subject": "did:a"}),
        made.commit("did:c", "graph.follow", "6", {"subject": "did:b"}),
        made.commit("did:c", "graph.follow", "6"),
    ]
    population = posts(tmp_path, records)
    assert originals(population) == [("did:a", "here", "did:b")]
    assert list(population.labels) == ["did:a", "did:b"]
    assert "later deleted, dropped: 1" in notes(population)
    assert events(read(tmp_path, "follows", made.lines(records))) == [("did:c", "did:a", 1.7e9)]


def present(event):
    """As Jetstream's present stream wraps it."""
    when = datetime.fromtimestamp(event["time_us"] / 1e6, UTC).isoformat()
    body = event.get("commit") or {"account": event["account"]}
    kind = {"$type": f"network.bsky.jetstream.subscribeEvents#{event['kind']}"}
    return {"$type": "message", "payload": kind | {"did": event["did"], "time": when} | body}


def test_jetstream_reads_the_same_in_its_present_form(tmp_path):
    old = list(map(made.jetstream, ROWS))
    ours, theirs = posts(tmp_path, old), posts(tmp_path, [*map(present, old[:99]), *old[99:]])
    assert (events(theirs), originals(theirs)) == (events(ours), originals(ours))


@pytest.mark.parametrize("form", [dict, present])
def test_nothing_is_left_of_a_deleted_account_or_post(tmp_path, form):
    def repost(did, key, of):
        uri = f"at://{of}/app.bsky.feed.post/{key}"
        return made.commit(did, "feed.repost", "r" + key, {"subject": {"uri": uri}})

    def account(did, status):
        body = {"active": False, "status": status}
        return {"did": did, "time_us": 1, "kind": "account", "account": body}

    facets = [{"features": [{"did": "did:gone"}]}]
    records = [
        made.commit("did:gone", "feed.post", "1", {"text": "#a"}),
        made.commit("did:x", "feed.post", "2", {"text": "#b", "facets": facets}),
        made.commit("did:x", "feed.post", "3", {"text": "#c"}),
        *(
            repost("did:y", key, of)
            for key, of in [("1", "did:gone"), ("2", "did:x"), ("3", "did:x")]
        ),
        repost("did:gone", "2", "did:x"),
        *(
            made.commit("did:y", "graph.follow", did, {"subject": did})
            for did in ("did:x", "did:gone")
        ),
        made.commit("did:x", "feed.post", "3"),
        account("did:gone", "deleted"),
        account("did:x", "deactivated"),
    ]
    for key in ("edges", "posts"):
        population = read(tmp_path, "stream", made.lines(map(form, records)), key)
        assert (pairs(population), len(population.labels)) == ([("did:y", "did:x")], 2)
    assert originals(population) == [("did:x", "b", "did:y")]


def test_a_file_of_mostly_other_records_is_refused(tmp_path):
    with pytest.raises(InputError, match="hold no post, skipped: 3 of 5"):
        posts(tmp_path, [made.v1(REPOST, ROWS), *[{"event": "follow"}] * 3])


def test_faults_name_their_line(tmp_path):
    good = made.v2_flat(ROWS[0], ROWS)
    for bad, message in [
        (made.lines([good])[:50], "the JSON is cut short"),
        (made.lines([good | {"id": "5", "created_at": "noon"}]), "the timestamp 'noon'"),
        (made.lines([{"id": "5", "text": "hi"}]), "the user is empty"),
        (made.lines([good | {"entities": "x"}]), "this record does not have the platform's form"),
    ]:
        with pytest.raises(InputError, match=f"tweets, line 3: {message}"):
            read(tmp_path, "tweets", made.lines([good]) + "\n" + bad, "posts")
    with pytest.raises(InputError, match="Give it as `posts`"):
        read(tmp_path, "tweets", made.lines([good]))
