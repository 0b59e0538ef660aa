"""Recommenders, rerankers and rules know the present, and nothing after it."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommenders.evaluation.lists import LIST_MEASURES
from simulator.setup.catalogue import FAMILIES
from tests.literal_structure import gini
from tests.networks import random_network
from tests.recommenders.test_contract import SMALL, TRADEOFFS, VARIANTS
from weakties import (
    Acceptance,
    DataSettings,
    Graph,
    InputError,
    Links,
    Organic,
    ProductScores,
    Recommender,
    Reranker,
    SharedScores,
    SocialNetwork,
    evaluate,
    export,
    load_dataset,
    network_at,
    run,
    uniforms,
)

DAY = 86_400
BEGIN = 1_700_000_000
START = BEGIN + 10 * DAY
CUT = pd.Timestamp(START, unit="s", tz="UTC")
EARLY = [f"u{user:03}" for user in range(0, 240, 3)]
LATE = [f"u{user:03}" for user in range(1, 240, 3)] + [f"a{user}" for user in range(200)]
STRUCTURE = [
    "links",
    "linked_users",
    "weak_tie_share",
    "clustering_complement",
    "modularity_complement",
    "community_gini_complement",
    "in_degree_gini",
    "out_degree_gini",
    "reciprocity",
    "degree_assortativity",
    "components",
    "largest_component",
    "embeddedness",
    *LIST_MEASURES,
]


def period(seed, name, users, begin, earlier=None, count=150):
    """Ten days of posts, reposts and links. Some reposts are of the `earlier` posts."""
    rng = np.random.default_rng(seed)
    hashtags = [*"abcdefgh", *(f"{name}{seed % 7}{tag}" for tag in range(5))]
    originals = pd.DataFrame(
        {
            "post_id": [f"{name}{post}" for post in range(count)],
            "user": rng.choice(users, count),
            "timestamp": begin + rng.integers(5 * DAY, size=count),
            "repost_of": "",
            "hashtags": [" ".join(rng.choice(hashtags, 2)) for _ in range(count)],
            "mentions": np.where(rng.random(count) < 0.3, rng.choice(users, count), ""),
            "text": [f"{name} words {post}" for post in range(count)],
        }
    )
    known = pd.concat([earlier, originals]).query("repost_of == ''")
    reposts = pd.DataFrame(
        {
            "post_id": [f"{name} repost {post}" for post in range(2 * count)],
            "user": rng.choice(users, 2 * count),
            "timestamp": begin + 5 * DAY + rng.integers(5 * DAY, size=2 * count),
            "repost_of": rng.choice(known.post_id, 2 * count),
        }
    )
    ends = {end: rng.choice(users, 2 * count) for end in ("source", "target")}
    links = pd.DataFrame({**ends, "timestamp": begin + rng.integers(10 * DAY, size=2 * count)})
    return pd.concat([originals, reposts], ignore_index=True), links


PAST_POSTS, PAST_LINKS = period(0, "past", EARLY, BEGIN)
USERS = pd.DataFrame({"user": EARLY + LATE}).assign(group=lambda t: np.where(t.index % 3, "x", "y"))


def world(seed, apart=True, late=None):
    """The same past, and a future of its own, with users of its own unless `late` is given."""
    users = EARLY + (LATE[: seed % len(LATE)] if late is None else [])
    posts, links = period(seed + 1, "later", users, START, PAST_POSTS)
    if late:
        posts = pd.concat(
            [posts, pd.DataFrame({"user": late, "post_id": late, "timestamp": START})]
        )
    data = {"posts": pd.concat([PAST_POSTS, posts], ignore_index=True)}
    return data | ({"graph": pd.concat([PAST_LINKS, links])} if apart else {})


def outcome(data, start=CUT, **changes):
    model = SocialNetwork(seed=5, steps=3, list_size=4, **{"data.start": start}, **data, **changes)
    shown = []
    while model.running:
        model.step()
        shown.append(model.lists.to_frame(model.graph.labels))
    return pd.concat(shown), model.link_changes, model.metrics[STRUCTURE]


def assert_same(first, second):
    for ours, theirs in zip(first, second, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


class Anyone(Organic):
    """Takes every row for a user."""

    def new_links(self, model, key):
        users = np.arange(model.graph.user_count)
        return Links(users, (uniforms(key, users) * len(users)).astype(int))


def built_in_parts():
    # Users may react to what they have read, which under a replay includes the later posts.
    look_further = {"real_future", "reposts"}
    for key, family in FAMILIES.items():
        for name in sorted(family.built_in.keys() - look_further):
            choice = {"even": "even:share=0.5", "by_posts": "by_posts:share=0.5"} | SMALL
            choice |= {"age": "age:lifetime=1", "newcomers": "newcomers:rate=0.2"}
            part = {name: choice.get(name, name)} if key == "organic" else choice.get(name, name)
            yield {key: part} | ({"recommend_followers": True} if name == "follow_back" else {})
    yield from ({"recommender": choice} for choice in VARIANTS)
    yield from ({"reranker": choice} for choice in TRADEOFFS)
    yield {"reranker": "tradeoff", "acceptance": "position:variation=1", "cooldown": 2}
    yield {"organic": {"own": Anyone()}}
    yield {"cooldown": 2, "intervention.treated": 0.6, "acceptance": "position:variation=1"}


@pytest.mark.parametrize("part", list(built_in_parts()), ids=str)
@settings(max_examples=3)
@given(
    seeds=st.lists(st.integers(0, 999), min_size=2, max_size=2, unique=True), apart=st.booleans()
)
def test_rewriting_the_future_changes_no_list_link_or_structure(part, seeds, apart):
    # Newcomers are drawn from the data's users without links, so there the users stay the same.
    late = LATE if "newcomers" in part.get("organic", ()) else None
    users = {"users": USERS} if "group_affinity" in part.values() else {}
    first, second = (outcome(world(seed, apart, late) | users, **part) for seed in seeds)
    assert len(first[0]) or part == {"recommender": "none"}
    assert_same(first, second)


@pytest.mark.parametrize("part", [{"acceptance": "real_future"}, {"organic": {"real_future": {}}}])
def test_rewriting_the_future_does_change_the_rules_that_may_see_it(part):
    assert not outcome(world(1), **part)[1].equals(outcome(world(2), **part)[1])


@pytest.mark.parametrize("apart", [True, False])
@pytest.mark.parametrize("directed", [True, False])
def test_a_cut_gives_what_deleting_the_later_rows_gives(apart, directed):
    changes = {"acceptance": "hashtag_affinity", "reranker": "community_gini"}
    changes["data.directed"] = directed
    past = {"posts": PAST_POSTS} | ({"graph": PAST_LINKS} if apart else {})
    assert_same(outcome(world(250, apart), **changes), outcome(past, 1.0, **changes))


def test_a_community_of_later_users_alone_is_in_no_measure():
    everyone = USERS.assign(community=np.where(USERS.user.isin(LATE), "new", USERS.index % 3))
    whole = world(250) | {"users": everyone}
    past = {"posts": PAST_POSTS, "graph": PAST_LINKS, "users": everyone[: len(EARLY)]}
    changes = {"reranker": "community_gini"}
    assert_same(outcome(whole, **changes), outcome(past, 1.0, **changes))


def test_later_users_count_in_no_mean_and_have_no_row():
    record = {"record.users": True, "intervention.treated": 0.5, "data.start": CUT}
    model = SocialNetwork(seed=1, **world(250), **record)
    assert (
        sorted(agent.label for agent in model.agents) == EARLY == model.user_metrics.user.tolist()
    )
    network, row = model.to_networkx(), model.metrics.iloc[0]
    assert row.in_degree_gini == pytest.approx(float(gini([d for _, d in network.in_degree])))
    treated = [agent.label for agent in model.agents if model.treated[agent.index]]
    followees = [network.out_degree(label) for label in treated]
    assert row["treatment_followees[treated]"] == pytest.approx(np.mean(followees))
    assert not model.user(LATE[0]).present and len(model.agents) == len(EARLY)


@pytest.mark.parametrize(
    "changes", [{"organic.real_future": {}}, {"diffusion.schedule": "timeline"}]
)
@pytest.mark.parametrize("recommender", ["bm25", SMALL["imf"], SMALL["lambdamart"]])
def test_later_users_appear_with_their_first_link_or_post(changes, recommender):
    data = world(250)
    model = SocialNetwork(
        seed=1, steps=3, recommender=recommender, data={"start": CUT}, **data, **changes
    )
    counts = []
    while model.running:
        model.step()
        agents = {agent.label for agent in model.agents}
        assert agents == set(model.to_networkx()) == {*EARLY, *model.user_changes.user}
        assert not (model.graph.linked & ~model.people.present).any()
        counts.append(len(agents))
    assert len(EARLY) < counts[0] < counts[1] < counts[2]
    later = data["graph"].query("source != target")
    posts = data["posts"].query("repost_of == ''")
    assert agents >= (
        {*later.source, *later.target} if "organic.real_future" in changes else {*posts.user}
    )


class Spy(Recommender):
    def fit(self, graph, seed):
        SEEN.append(graph)
        return SharedScores(graph.degrees("in"))


class SpyingReranker(Reranker):
    def rerank(self, graph, pool, k, communities, seed=0):
        assert graph is SEEN[-1] and len(communities.of_user) == graph.user_count
        return pool


SEEN = []


def named(graph, links):
    return list(zip(graph.labels[links.sources], graph.labels[links.targets], strict=True))


@pytest.mark.parametrize("schedule", ["replay", "timeline"])
def test_a_recommender_gets_the_posts_and_reposts_before_the_present(schedule):
    data, SEEN[:] = world(250), []
    parts = {"recommender": Spy(), "reranker": SpyingReranker(), "diffusion.schedule": schedule}
    SocialNetwork(seed=1, steps=3, data={"start": CUT}, **data, **parts).run_model()
    rows = data["posts"]
    later = sorted(rows.query(f"repost_of == '' and timestamp >= {START}").timestamp)
    presents = [START, later[50], later[100]] if schedule == "timeline" else [START] * 3
    for graph, present in zip(SEEN, presents, strict=True):
        known, posts = rows[rows.timestamp < present], graph.posts
        originals, reposts = known[known.repost_of == ""], known[known.repost_of != ""]
        assert graph.present.all()
        assert sorted(
            zip(posts.ids, graph.labels[posts.authors], posts.texts, strict=True)
        ) == sorted(zip(originals.post_id, originals.user, originals.text, strict=True))
        assert set(posts.hashtags) == set(" ".join(originals.hashtags).split())
        ours = (
            posts.ids[posts.reposts.posts],
            graph.labels[posts.reposts.users],
            posts.reposts.times,
        )
        assert sorted(zip(*ours, strict=True)) == sorted(
            zip(reposts.repost_of, reposts.user, reposts.timestamp, strict=True)
        )
        assert posts.mentions.nnz == (originals.mentions != "").sum()
    assert [graph.now for graph in SEEN] == presents or schedule == "replay"


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("timed", [True, False])
def test_links_have_the_times_of_their_events_or_of_their_step(directed, timed):
    SEEN[:], links = [], world(250)["graph"].query("source != target")
    data = {"start": CUT if timed else 1.0, "directed": directed}
    links = links if timed else PAST_LINKS.query("source != target").drop(columns="timestamp")
    rules = {"unfollowing": "random:rate=0.3", "acceptance": "all", "list_size": 30}
    model = SocialNetwork(seed=1, steps=4, graph=links, data=data, recommender=Spy(), **rules)
    model.run_model()
    key = tuple if directed else frozenset
    start, length = (START, (START - links.timestamp.min()) / 20) if timed else (0, 0.05)
    times = {}
    for row in (links[links.timestamp < START] if timed else links).itertuples():
        times.setdefault(key((row.source, row.target)), []).append(row.timestamp if timed else 0)
    for step, graph in enumerate(SEEN):
        assert graph.now == pytest.approx(start + step * length)
        events, ours = graph.events, {}
        for pair, time, weight in zip(
            named(graph, events), events.times, events.weights, strict=True
        ):
            ours.setdefault(key(pair), []).extend([time] * int(weight))
        assert ours == {pair: pytest.approx(sorted(own), abs=1e-6) for pair, own in times.items()}
        for row in model.link_changes.query(f"step == {step + 1}").itertuples():
            times.pop(key((row.source, row.target)), None)
            if row.origin != "unfollowed":
                times[key((row.source, row.target))] = [start + step * length]


def test_without_link_times_a_share_cuts_the_posts_by_their_own():
    posts = world(0)["posts"]
    dataset = load_dataset(
        DataSettings(start=0.25), graph=PAST_LINKS[["source", "target"]], posts=posts
    )
    assert len(dataset.graph.posts) == len(dataset.corpus) // 4
    assert dataset.graph.posts.times.max() < np.sort(dataset.corpus.times)[len(dataset.corpus) // 4]


def test_posts_from_the_first_test_link_on_are_in_the_future():
    data = world(0)
    later = data["graph"].query(f"timestamp >= {START} and source != target")
    dataset = load_dataset(DataSettings(), graph=PAST_LINKS, test_edges=later, posts=data["posts"])
    originals = data["posts"].query("repost_of == ''")
    assert len(dataset.graph.posts) == (originals.timestamp < later.timestamp.min()).sum()


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    ("table", "data"),
    [
        ({}, {"posts": PAST_POSTS.drop(columns="timestamp")}),
        ({}, {"posts": PAST_POSTS.drop(columns="timestamp"), "graph": PAST_LINKS}),
        ({"synthetic": {"users": 300}}, {}),
        ({"synthetic": {"posts": 20}}, {"graph": random_network(1, 60, 0.1)}),
    ],
    ids=["undated posts", "undated posts and timed links", "generated", "generated posts"],
)
def test_no_repost_or_mention_so_far_gives_a_held_out_link_away(table, data, directed):
    dataset = load_dataset(DataSettings(start=0.6, directed=directed, **table), **data)
    graph = dataset.graph
    held_out = Graph.from_links(graph.labels, dataset.future[~graph.has(dataset.future)], directed)
    assert held_out.has(dataset.corpus.interactions()).any()
    assert len(graph.posts.reposts) and not held_out.has(graph.posts.interactions()).any()


class Copycat(Recommender):
    """Recommends whom the posts so far show a user to have reposted or mentioned."""

    needs = ("posts",)

    def fit(self, graph, seed):

        return ProductScores.of_matrix(
            Graph.from_links(graph.labels, graph.posts.interactions()).follows
        )


def test_a_pair_that_the_posts_so_far_disclose_is_no_hit(tmp_path):
    changes = {"diffusion.schedule": "timeline", "acceptance": "position:rate=0", "data.start": CUT}
    model = SocialNetwork(
        seed=1, steps=4, recommender=Copycat(), **world(0, apart=False), **changes
    )
    model.run_model()
    assert model.metrics.shown.iloc[-1] > 10
    assert model.metrics.ndcg.max() == 0

    PAST_POSTS.to_csv(tmp_path / "posts.csv", index=False)
    network = nx.gnp_random_graph(len(EARLY), 0.3, seed=1, directed=True)
    network = nx.relabel_nodes(network, dict(enumerate(EARLY)))
    options = {"data": {"posts": tmp_path / "posts.csv"}, "start": 0.9}
    table = evaluate(network, [Copycat(), "popularity"], **options).table.set_index("recommender")
    assert table.ndcg[str(Copycat())] == 0 < table.ndcg["popularity"]


def reading(look, needs=()):
    """Run a rule that does nothing but `look(model)`, and return what it saw."""
    seen = []

    def new_links(self, model, key):
        seen.append(look(model))
        return Links.none()

    members = {"new_links": new_links, "needs": needs, "__module__": __name__}
    rule = type(Organic)("Nosy", (Organic,), members)()
    SocialNetwork(
        seed=1, steps=1, data={"start": CUT}, organic={"x": rule}, **world(30)
    ).run_model()
    return seen[0]


@pytest.mark.parametrize(
    "look",
    [
        lambda model: model.future,
        lambda model: model.metrics,
        lambda model: model.datacollector,
        lambda model: model.user(LATE[0]),
        lambda model: model.dataset.future,
        lambda model: model.dataset.corpus,
        lambda model: model.spread.corpus,
    ],
)
def test_a_rule_sees_the_future_only_if_it_says_so(look):
    with pytest.raises(InputError, match=r"the rule '.*Nosy'.*needs = \(\"future\",\)"):
        reading(look)
    assert reading(look, ("future",)) is not None


def test_a_rule_has_the_names_of_the_manual_for_the_present():
    assert reading(lambda model: model.corpus.times.max()) < START
    assert reading(lambda model: model.corpus.times.max(), ("future",)) > START
    own = PAST_POSTS.query(f"user == '{EARLY[0]}' and repost_of == ''").hashtags
    assert reading(lambda model: model.user(EARLY[0]).known_hashtags) == set(" ".join(own).split())
    sizes = reading(
        lambda model: [
            len(model.agents),
            len(model.to_networkx()),
            len(model.people.present),
            len(model.labels),
            len(model.groups),
            model.graph.user_count,
            model.dataset.graph.user_count,
            model.corpus.by_author.shape[0],
            len(model.lists.candidates),
            len(model.communities.of_user),
            len(model.spread.counts.received),
            len(model.agents.select(lambda agent: agent in {model.user(agent.label)})),
        ]
    )
    assert set(sizes) == {len(EARLY)}
    with pytest.raises(AttributeError, match="not its `model`"):
        reading(lambda model: model.agents[0].model)
    with pytest.raises(InputError, match="only reads"):
        reading(lambda model: setattr(model, "graph", None))


def test_only_a_rule_can_ask_for_the_future():
    class Oracle(Spy):
        needs = ("future",)

    class Misspelt(Acceptance):
        needs = "future"

        def choose(self, model, lists):
            return lists.filled

    with pytest.raises(InputError, match=r"Oracle.*only the present"):
        outcome(world(0), recommender=Oracle())
    with pytest.raises(InputError, match=r"Misspelt.*must be a tuple"):
        outcome(world(0), acceptance=Misspelt())
    with pytest.raises(InputError, match=r"Copycat.*needs posts"):
        outcome({"graph": PAST_LINKS}, recommender=Copycat())


def crawl(late_names):
    """A network that is not cut, and posts whose last are by users outside it."""
    last = pd.DataFrame({"user": late_names, "post_id": late_names, "timestamp": START})
    links = PAST_LINKS[["source", "target"]]
    return {"graph": links, "posts": pd.concat([PAST_POSTS, last.assign(hashtags="z")])}


def test_a_timeline_over_a_whole_crawl_starts_before_its_first_post(tmp_path):
    changes = {"diffusion.schedule": "timeline", "reranker": "community_gini"}
    first, second = (outcome(crawl(late), 1.0, **changes) for late in (LATE[:20], LATE[-20:]))
    assert_same(*((lists, links, metrics[:3]) for lists, links, metrics in (first, second)))

    files = {key: tmp_path / f"{key}.csv" for key in ("graph", "posts")}
    for key, table in crawl(LATE[:20]).items():
        table.to_csv(files[key], index=False)
    models = []
    results = run(None, changes | {"steps": 3}, out=tmp_path / "out", watch=models.append, **files)
    start = models[0].dataset.graph
    linked = len({*PAST_LINKS.source, *PAST_LINKS.target})
    assert len(start.posts) == 0
    assert results.manifest["data"]["later_users"] == len(EARLY) + 20 - linked
    for step, users in ((0, linked), (3, len(EARLY) + 20)):
        assert len(export(results, tmp_path / f"{step}.graphml", step).labels) == users
        assert network_at(start, results.links, step, results.user_changes).present.sum() == users


def test_posts_that_cannot_be_cut_cost_no_test_link():
    whole = load_dataset(DataSettings(), posts=PAST_POSTS).graph.to_networkx()
    links = nx.to_pandas_edgelist(whole).sample(frac=1, random_state=0)
    data = {"graph": links[:250], "test_edges": links[250:], "steps": 1, "seed": 1}
    models = SocialNetwork(**data), SocialNetwork(posts=PAST_POSTS, **data)
    for model in models:
        model.step()
    assert models[0].metrics.ndcg[1] == pytest.approx(models[1].metrics.ndcg[1], rel=0.3)
    assert not models[1].future.has(models[1].graph.posts.interactions()).any()
