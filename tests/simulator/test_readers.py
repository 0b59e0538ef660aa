"""What each reader reads, and who gains, against versions that store every reception."""

import math
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import entropy

from tests.literal_structure import gini
from tests.networks import networks, random_network, random_posts
from tests.recommenders.test_descriptions import approx, mean
from tests.simulator.test_diffusion import readers_of, tags_of
from tests.simulator.test_present import CUT, EARLY, world
from weakties import (
    Acceptance,
    Collector,
    DataSettings,
    InputError,
    SocialNetwork,
    UserAgent,
    describe,
    evaluate,
    load_scenario,
    run,
    sweep,
)

READERS = ["reader_novelty", "reader_entropy", "reader_hashtags"]


@given(
    networks(),
    st.integers(0, 99),
    st.sampled_from(["replay", "timeline"]),
    st.sampled_from(["written", "reposted"]),
    st.sampled_from(["1", "3"]),
)
def test_reading_agrees_with_the_definition(monkeypatch, network, seed, schedule, known, threads):
    assume(network.number_of_edges())
    monkeypatch.setenv("WEAKTIES_THREADS", threads)
    posts = random_posts(seed, network)
    options = {"diffusion": {"schedule": schedule, "known": known}, "record": {"users": True}}
    model = SocialNetwork(seed=1, graph=network, posts=posts, steps=2, list_size=1, **options)
    model.step()
    network, originals = model.to_networkx(), posts[posts.repost_of == ""].sort_values("timestamp")
    published, reposts = originals, posts[posts.repost_of != ""]
    if schedule == "timeline":
        published, reposts = (
            originals[:10],
            reposts[reposts.timestamp < originals.timestamp.iloc[10]],
        )
    knows, received, of_author = defaultdict(set), defaultdict(Counter), Counter()
    for post in pd.concat([published, reposts[: None if known == "reposted" else 0]]).itertuples():
        knows[post.user] |= tags_of(post)
    carried = []
    for post in published.itertuples():
        readers = readers_of(network, posts, post, lambda *_: True, lambda *_: False)
        carried += [
            u in readers for u in {*posts.user[posts.repost_of == post.post_id]} - {post.user}
        ]
        for reader in readers:
            received[reader].update(tags_of(post))
        if tags_of(post):
            of_author[post.user] += len(readers) * len(tags_of(post))

    def own(user):
        tags, is_linked = received[user], network.degree(user) > 0
        new = sum(count for tag, count in tags.items() if tag not in knows[user])
        return [
            new / tags.total() if knows[user] and tags else math.nan,
            (entropy(list(tags.values()), base=2) if tags else 0) if is_linked else math.nan,
            len(tags) if is_linked else math.nan,
        ]

    expected = pd.DataFrame({user: own(user) for user in network}, READERS).T.sort_index()
    users = model.user_metrics.query("step == 1").set_index("user")
    row = model.metrics.astype(float).iloc[1]
    np.testing.assert_allclose(users[READERS], expected, atol=1e-7)
    np.testing.assert_allclose(row[READERS], expected.mean(), atol=1e-7)
    assert row.reposts_carried == approx(mean(carried))
    assert 1 - row.diversity_authors == approx(gini(list(of_author.values())))
    for agent in model.agents:
        assert agent.known_hashtags == knows[agent.label]
        new = Counter(agent.timeline().new.explode().dropna())
        assert new == {
            t: n for t, n in received[agent.label].items() if t not in knows[agent.label]
        }


def test_the_reposts_carried_are_the_networks_whatever_readers_do():
    network = random_network(1, 30, 0.15)
    data = {"seed": 1, "graph": network, "posts": random_posts(1, network, 80)}
    plain, skimming = (
        SocialNetwork(**data),
        SocialNetwork(**data, attention={"read": 0.3, "repost": 0.2}),
    )
    assert 0 < plain.metrics.reposts_carried[0] == skimming.metrics.reposts_carried[0] < 1
    del data["seed"]
    assert f"can carry: {plain.metrics.reposts_carried[0]:.1%}" in " ".join(
        describe(DataSettings(), **data)
    )


@pytest.mark.parametrize("spelling", [["a", "É"], "#A, é", "[a,é]", ("＃a", "e\u0301")])
def test_ignoring_hashtags_is_like_deleting_them(spelling):
    network = random_network(1, 30, 0.15)
    posts = random_posts(1, network, 80)
    cleaned = posts.assign(hashtags=posts.hashtags.str.replace(r"(?i)\ba\b|é|É", "", regex=True))
    ignoring = SocialNetwork(seed=1, graph=network, posts=posts, data={"ignore_hashtags": spelling})
    pd.testing.assert_frame_equal(
        ignoring.metrics, SocialNetwork(seed=1, graph=network, posts=cleaned).metrics
    )
    assert "Ignored #a, #é." in ignoring.dataset.provenance.notes


def test_a_hashtag_on_many_posts_is_named_and_an_unknown_one_refused():
    network = random_network(1, 30, 0.15)
    tags = [f"tag{post} " + "crawl" * (post % 2) for post in range(100)]
    data = {"graph": network, "posts": pd.DataFrame({"user": "u1", "hashtags": tags})}
    assert "share of the posts: #crawl (50%)." in " ".join(describe(DataSettings(), **data))
    assert "large share" not in " ".join(describe(DataSettings(ignore_hashtags="crawl"), **data))
    with pytest.raises(InputError, match=r"hashtag 'crawll'\. Did you mean 'crawl'"):
        describe(DataSettings(ignore_hashtags="crawll"), **data)


def test_who_gains_agrees_with_the_users_table():
    record = {"by": ["followers", "activity", "newcomers", "community"], "users": True, "groups": 3}
    data, rules = world(250), {"organic": {"real_future": {}}, "activity": "even:share=0.8"}
    model = SocialNetwork(seed=1, steps=3, data={"start": CUT}, record=record, **data, **rules)
    model.step()
    model.user(EARLY[0]).remove()
    before = model.to_networkx()
    model.step()
    start, users = (model.user_metrics.query("step == @step").set_index("user") for step in (0, 2))
    starters = start.index[start.followers + start.followees > 0]
    activity = data["posts"].query(f"timestamp < {CUT.timestamp()}").user.value_counts()

    def bands(values):
        values = values.reindex(starters, fill_value=0)
        below = values.map(lambda value: (values < value).mean())
        names = ["bottom 50%", "next 40%", "next 9%", "top 1%"]
        return pd.cut(below, [0, 0.5, 0.9, 0.99, 1], right=False, labels=names)

    largest = start.community.value_counts().index[:3]
    partitions = {
        "followers": bands(start.followers),
        "activity": bands(activity),
        "newcomers": pd.Series(
            np.where(users.index.isin(starters), "linked at the start", "newcomers"), users.index
        ),
        "community": users.community[users.community.isin(largest)].astype(str),
    }
    shown = model.lists.to_frame(model.graph.labels).candidate
    linked, row = [user for user, degree in before.degree if degree], model.metrics.iloc[2]
    users["gained"] = users.followers - start.followers.reindex(users.index, fill_value=0)
    for by, part_of in partitions.items():
        for part, members in users.groupby(part_of, observed=True):
            fair = members.index.isin(linked).sum() / len(linked)
            expected = {
                "followers_gained": members.gained.mean(),
                "exposure": shown.isin(members.index).mean() / fair,
                **members[["ndcg", *READERS]].mean(),
                "users": len(members),
            }
            found = {name: row[f"{name}_by_{by}[{part}]"] for name in expected}
            assert found == {name: approx(value) for name, value in expected.items()}
    assert row["users_by_newcomers[newcomers]"] > 20


@pytest.mark.parametrize("given", ["Followers", "[followers]", ["followers", "followers"]])
def test_record_by_is_read_as_it_is_typed(given):
    assert load_scenario(None, {"record.by": given}).record.by == ("followers",)
    with pytest.raises(InputError, match=r"record\.by: .*Did you mean 'community'"):
        load_scenario(None, {"record.by": "communities"})


def test_costly_measures_come_only_when_listed_and_change_no_other():
    network = random_network(1, 40, 0.1)
    plain = SocialNetwork(seed=1, graph=network).metrics
    more = SocialNetwork(
        seed=1, graph=network, **{"record.collectors": "[paths,local_bridges]"}
    ).metrics
    pd.testing.assert_frame_equal(more[list(plain)], plain)
    assert more.path_length_error[0] == 0 < more.local_bridges[0]
    assert {"path_length", "local_bridges"}.isdisjoint(plain)


def test_a_users_own_measure_may_have_a_built_in_ones_name():
    class Own(Collector):
        def collect(self, model):
            return {"reciprocity": -1}

    options = {"record": {"collectors": [Own()]}, "collectors": {"components": lambda model: -2}}
    model = SocialNetwork(seed=1, graph=nx.path_graph(4), **options)
    assert model.metrics.loc[0, ["reciprocity", "components"]].tolist() == [-1, -2]
    assert model.measures["reciprocity"]["section"] == "Your measures"


SMALL = {
    "steps": 2,
    "record.by": ["followers"],
    "sweep.replicates": 3,
    "sweep.beside_random": False,
}
SMALL |= {"sweep.recommender": ["none", "popularity"]}


@pytest.mark.parametrize(
    ("data", "is_drawn"),
    [
        ({"synthetic": {"users": 100, "links": 4}}, True),
        ({"synthetic": {"users": 100, "links": 4}, "seed": 7}, False),
        ({"edges": "untimed.csv", "start": 0.7}, True),
        ({"edges": "untimed.csv"}, False),
        ({"edges": "timed.csv", "start": 0.7}, False),
    ],
)
def test_each_replicate_draws_its_own_data_and_a_run_repeats_it(weakties, data, is_drawn):
    links = world(0)["graph"]
    links.to_csv("timed.csv", index=False)
    links[["source", "target"]].to_csv("untimed.csv", index=False)
    results = sweep({"data": data}, SMALL, workers=1)
    starts = results.metrics.query("step == 0").pivot(index="replicate", columns="recommender")
    assert starts.in_degree_gini.nunique(axis=1).eq(1).all()
    assert starts.in_degree_gini.popularity.nunique() == (3 if is_drawn else 1)

    again = run({"data": data}, {"steps": 2, "recommender": "popularity", "seed": 3})
    rows = results.metrics.query("replicate == 2 and recommender == 'popularity'")
    assert again.metrics.in_degree_gini.tolist() == rows.in_degree_gini.tolist()
    assert again.dataset().graph.link_count == again.metrics.links[0]
    assert weakties("export", again.folder, "--out", "last.csv").status == 0
    assert len(pd.read_csv("last.csv")) == again.metrics.links.iloc[-1]

    effect = results.effects.set_index("measure").loc["followers_gained_by_followers[next 9%]"]
    assert effect.difference > 0 and math.isnan(effect.share)
    assert "Who gains by followers" in (results.folder / "report.html").read_text()


def test_evaluate_takes_posts_or_a_scenario_and_judges_as_a_run_does(weakties, tmp_path):
    world(0, apart=False)["posts"].to_csv("posts.csv", index=False)
    (tmp_path / "study.toml").write_text(
        'list_size = 4\nrecommender = "bm25"\n[data]\nposts = "posts.csv"\nstart = 0.6\n'
    )
    from_scenario = evaluate("study.toml").table
    from_posts = evaluate("posts.csv", "bm25", k=4, start=0.6, seed=1).table
    in_memory = evaluate(None, "bm25", posts=pd.read_csv("posts.csv"), k=4, start=0.6, seed=1).table
    for other in (from_posts, in_memory):
        pd.testing.assert_frame_equal(
            *(table.drop(columns="seconds") for table in (from_scenario, other))
        )
    row = run("study.toml", {"steps": 1}).metrics.iloc[1]
    for name in ("ndcg", "coverage", "top_accounts_share", "list_diversity", "without_list"):
        # Equal scores are ordered by another draw.
        assert from_scenario[name][0] == pytest.approx(row[name], abs=0.03)

    assert "coverage" in weakties("evaluate", "quickstart", "--set", "synthetic.users=200").out
    refused = weakties("evaluate", "study.toml", "--out", "posts.csv", "--overwrite")
    assert refused.status == 2 and "is an input" in refused.err
    assert "at least one recommender" in weakties("evaluate", "posts.csv").err


def test_those_who_leave_after_reading_are_in_no_mean_over_readers():
    class Leaver(UserAgent):
        def step(self):
            if self.model.steps == 2 and self.label.endswith(("1", "2")):
                self.remove()

    network = random_network(1, 30, 0.15)
    options = {"recommender": "none", "steps": 3, "record": {"users": True}}
    model = SocialNetwork(
        seed=1, graph=network, posts=random_posts(1, network, 80), agent_class=Leaver, **options
    )
    model.run_model()
    means = model.user_metrics.groupby("step")[READERS].mean()
    np.testing.assert_allclose(model.metrics[READERS], means)
    assert means.reader_hashtags[1] != means.reader_hashtags[2]


def test_an_ignored_hashtag_is_taken_off_what_agents_write():
    network = random_network(1, 30, 0.15)
    data = {"graph": network, "posts": random_posts(1, network), "data": {"ignore_hashtags": "a"}}
    model = SocialNetwork(seed=1, communities={"smallest": 0}, **data)
    model.user("u1").post("#A fresh")
    model.step()
    assert "fresh" in model.corpus.hashtags and "a" not in model.corpus.hashtags


def test_what_a_rule_sees_of_reading_tells_nothing_of_reposts_that_nobody_read():
    seen = []

    class Curious(Acceptance):
        def choose(self, model, lists):
            seen.append(model.spread and model.spread.measures())
            return np.zeros_like(lists.filled)

    rows = [("1", "a", 10, "", "x"), ("2", "a", 20, "", "y"), ("3", "b", 30, "1", "")]
    for more in ([], [("4", "c", 40, "1", "")]):
        columns = ["post_id", "user", "timestamp", "repost_of", "hashtags"]
        SocialNetwork(
            {"steps": 2, "recommender": "random", "diffusion": {"schedule": "timeline"}},
            seed=1,
            graph=nx.DiGraph(["ba", "dc"]),
            posts=pd.DataFrame(rows + more, columns=columns),
            acceptance=Curious(),
        ).run_model()
    assert seen[1]["receptions"] and seen[1] == pytest.approx(seen[3], nan_ok=True)


def test_seeds_may_be_added_to_a_sweep_whose_data_they_draw(tmp_path):
    scenario = {"steps": 1, "data": {"synthetic": {"users": 60, "links": 4}}}
    options = {"out": tmp_path, "workers": 1}
    small = {"sweep.replicates": 1, "sweep.beside_random": False}
    sweep(scenario, small | {"sweep.seed": [10]}, **options)
    assert sweep(scenario, small | {"sweep.seed": [1, 10]}, **options).manifest["runs"] == 2


@pytest.mark.parametrize("seed", [None, 0])
def test_a_report_says_whether_its_intervals_cover_the_drawing_of_data(tmp_path, seed):
    data = {"synthetic": {"users": 60, "links": 4}} | ({} if seed is None else {"seed": seed})
    results = sweep({"data": data}, SMALL | {"record.by": []}, out=tmp_path, workers=1)
    report = (results.folder / "report.html").read_text()
    assert ("variation: any random split" in report) == (seed is None)


def test_figures_are_saved_however_long_their_key_is(weakties):
    network = nx.relabel_nodes(nx.cycle_graph(100), str)
    users = pd.DataFrame({"user": list(network)})
    users["group"] = "a group with a name as long as a line " + users.user
    results = run(None, {"steps": 0, "record.groups": 100}, graph=network, users=users)
    assert weakties("report", results.folder, "--figures", "svg").status == 0
    assert (results.folder / "figures" / "group_homophily.svg").is_file()
