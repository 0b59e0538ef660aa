"""The `tradeoff` reranker in runs, commands and Python alone."""

from typing import ClassVar

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recommenders.rerankers.tradeoff import GOALS
from simulator.behaviour.acceptance import ACCEPTANCE
from simulator.web.controls import changed, sections
from tests.simulator.test_present import CUT, PAST_LINKS, PAST_POSTS, world
from weakties import (
    RECOMMENDERS,
    RERANKERS,
    Acceptance,
    Communities,
    ContextReranker,
    Goal,
    Graph,
    InputError,
    Links,
    Lists,
    Recommender,
    SharedScores,
    SocialNetwork,
    UserAgent,
    evaluate,
    load_scenario,
    sweep,
)

SYNTHETIC = {"synthetic": {"users": 1000, "links": 8}, "start": 0.8}
MEASURES = {goal: f"{goal}_complement" for goal in ("modularity", "community_gini", "clustering")}


def stepped(steps=1, **changes):
    model = SocialNetwork(**({"seed": 1, "steps": steps, "data": SYNTHETIC} | changes))
    model.run_model()
    return model


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("goal", GOALS.built_in)
def test_each_goal_raises_its_measure_with_lists_of_the_same_length(goal, directed):
    changes = {"acceptance": "all", "data": SYNTHETIC | {"directed": directed}}
    plain, mild, strong = (
        stepped(reranker=choice, **changes)
        for choice in ("none", f"tradeoff:goal={goal}", f"tradeoff:goal={goal},loss=0.3")
    )
    values = [run.metrics[MEASURES.get(goal, goal)].iloc[-1] for run in (plain, mild, strong)]
    assert values[0] < values[1] < values[2]
    assert np.array_equal(strong.lists.filled, plain.lists.filled)
    assert strong.metrics.ndcg.iloc[-1] < mild.metrics.ndcg.iloc[-1]


@pytest.mark.parametrize("groups", [4, 8])
def test_the_users_of_a_small_network_do_not_all_fill_the_same_gap(groups):
    size = 320 // groups
    network = nx.stochastic_block_model(
        [size] * groups, np.eye(groups) * 12 / size + 0.01, seed=1, directed=True
    )
    graph, communities = Graph.from_networkx(network), np.arange(320) // size
    communities = Communities.given(communities[graph.labels])
    reranker = RERANKERS.build("tradeoff:goal=community_gini,loss=0.25")
    lists = RECOMMENDERS.build("bm25").recommend(graph, reranker=reranker, communities=communities)
    links = lists.links()
    cells = np.zeros((groups, groups))
    np.add.at(cells, (communities.of_user[links.sources], communities.of_user[links.targets]), 1)
    np.fill_diagonal(cells, 0)
    assert (cells.max(axis=1) / cells.sum(axis=1)).mean() < 0.6


def test_no_loss_leaves_the_lists_as_they_are():
    plain, ours = (stepped(2, reranker=choice).lists for choice in ("none", "tradeoff:loss=0"))
    np.testing.assert_array_equal(ours.candidates, plain.candidates)
    np.testing.assert_array_equal(ours.scores, plain.scores)


def test_a_tighter_cap_changes_each_list_less():
    plain = stepped().lists.candidates

    def fewest_kept(cap):
        lists = stepped(reranker=f"tradeoff:loss=0.1,cap={cap}", acceptance="all").lists.candidates
        return (lists[:, :, None] == plain[:, None]).any(axis=2).sum(axis=1)

    assert np.quantile(fewest_kept(0.1), 0.05) > np.quantile(fewest_kept(1), 0.05)


@pytest.mark.parametrize("followers", [False, True])
def test_outsiders_keep_to_who_may_be_recommended(followers):
    model = SocialNetwork(
        seed=1,
        steps=4,
        cooldown=4,
        list_size=3,
        recommend_followers=followers,
        reranker="tradeoff:loss=0.8,pool=3",
        data={"start": CUT},
        **world(250),
    )
    shown, outsiders, returned = [], 0, 0
    while model.running:
        model.step()
        links, graph = model.lists.links(), model.recommended_on
        assert graph.linked[links.targets].all() and not graph.has(links).any()
        assert (links.sources != links.targets).all()
        returned += graph.has(links.reversed()).sum()
        outsiders += np.isnan(model.lists.scores[model.lists.filled]).sum()
        shown += links.codes().tolist()
    assert outsiders > 100 and len(set(shown)) == len(shown) and bool(returned) == followers


class Watched(Recommender):
    seen: ClassVar[list] = []

    def fit(self, graph, seed):
        self.seen.append(graph)
        return SharedScores(graph.degrees("in"))


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("dated", [True, False])
def test_it_learns_on_less_than_the_present_with_posts_that_give_nothing_away(dated, directed):
    posts = PAST_POSTS if dated else PAST_POSTS.drop(columns="timestamp")
    Watched.seen.clear()
    stepped(recommender=Watched(), reranker="tradeoff", data={"directed": directed}, posts=posts)
    present, *inner = Watched.seen
    assert len(inner) == (3 if dated else 5)
    for graph in inner:
        assert present.has(graph.links()).all()
        assert 0.4 < graph.link_count / present.link_count < 0.9
        interactions = graph.posts.interactions().without_self_links()
        assert len(interactions) and graph.has(interactions).all()
        if dated:
            assert max(graph.events.times.max(), graph.posts.times.max()) < graph.now < present.now


@pytest.mark.parametrize("later_share", [0.05, 0.5, 0.95])
def test_two_waves_of_links_are_split_once_between_them(later_share):
    waves = PAST_LINKS.assign(timestamp=np.linspace(0, 1, len(PAST_LINKS)) > 1 - later_share)
    Watched.seen.clear()
    graph = waves.astype({"timestamp": int})
    stepped(recommender=Watched(), reranker="tradeoff", data={}, graph=graph)
    present, inner = Watched.seen
    assert inner.link_count / present.link_count == pytest.approx(1 - later_share, abs=0.02)


def test_a_run_learns_once_and_for_itself_alone():
    reranker = RERANKERS.build("tradeoff")
    alone = stepped(2, reranker="tradeoff", seed=2).lists.candidates
    stepped(reranker=reranker, recommender="jaccard")
    assert np.array_equal(stepped(2, reranker=reranker, seed=2).lists.candidates, alone)
    fits = []
    for steps in (1, 4):
        Watched.seen.clear()
        stepped(steps, reranker=reranker, recommender=Watched())
        fits.append(len(Watched.seen))
    assert fits[1] == fits[0] + 3


@pytest.mark.parametrize("goal", ["community_gini", "reader_entropy"])
def test_the_order_of_rows_changes_nothing(goal):
    def lists(seed):
        data = {"graph": PAST_LINKS, "posts": PAST_POSTS}
        data = {key: table.sample(frac=1, random_state=seed) for key, table in data.items()}
        return stepped(2, reranker=f"tradeoff:goal={goal}", data={}, **data).lists.candidates

    assert np.array_equal(lists(1), lists(2))


class Restless(UserAgent):
    def step(self):
        if self.index % 50 == self.model.steps:
            self.model.add_user(followees=self.model.labels[[10, 20, 30]])
            self.remove()


@pytest.mark.parametrize("goal", GOALS.built_in)
def test_users_may_join_and_leave(goal):
    model = stepped(3, reranker=f"tradeoff:goal={goal},loss=0.3", agent_class=Restless)
    graph, links = model.recommended_on, model.lists.links()
    assert graph.present[links.sources].all() and graph.present[links.targets].all()
    assert not graph.present[:1000].all() and (links.sources >= 1000).any()


def test_the_loss_is_shared_among_those_who_are_there():
    changes = {"activity": "even:share=0.3", "acceptance": "all"}
    plain, ours = (stepped(reranker=choice, **changes) for choice in ("none", "tradeoff"))
    assert np.array_equal(ours.lists.filled, plain.lists.filled)
    whole = stepped(reranker="tradeoff", acceptance="all")
    some, everyone = (np.isnan(run.lists.scores[run.lists.filled]).mean() for run in (ours, whole))
    assert some == pytest.approx(everyone, rel=0.3)


def test_weak_ties_go_where_they_are_accepted():
    def crossing(reranker, acceptance):
        model = stepped(reranker=reranker, acceptance=acceptance)
        community = model.communities.of_user
        full = model.lists.filled.all(axis=1)
        return (community[model.lists.candidates] != community[:, None])[full].mean(axis=0)

    plain = crossing("none", "all")
    first, every = (crossing("tradeoff:goal=modularity", rule) - plain for rule in ("first", "all"))
    assert first[0] > 0.1 > first[1:].max() and every[-1] > 0.2 > every[0]


class Told(ContextReranker):
    chances: ClassVar[list] = []

    def rerank_in(self, context, pool, k, communities, seed=0):
        self.chances.append(context.chances(pool) * pool.filled)
        return pool


@pytest.mark.parametrize(
    "rule",
    ["all", "first:rate=0.4", "one_at_random:rate=0.7", "position", "position:rate=3,variation=1"],
)
def test_a_rule_states_the_chances_that_it_keeps_to(rule):
    model = stepped(reranker=Told(), acceptance=rule, data={"synthetic": {"users": 4000}})
    chances = Told.chances[-1]
    assert chances.mean(axis=0) == pytest.approx(model.accepted.mean(axis=0), abs=0.03)
    eager = chances.sum(axis=1) >= np.median(chances.sum(axis=1))
    assert chances[eager].mean() == pytest.approx(model.accepted[eager].mean(), abs=0.01)


class Silent(Acceptance):
    def choose(self, model, lists):
        return lists.filled


@pytest.mark.parametrize("rule", [*ACCEPTANCE.built_in, Silent()], ids=str)
def test_stated_chances_give_away_no_draw_and_no_future(rule):
    for seed, choice in ((1, rule), (2, rule), (1, "position")):
        stepped(reranker=Told(), acceptance=choice, seed=seed, data=SYNTHETIC | {"seed": 1})
    first, second, position = Told.chances[-3:]
    assert np.array_equal(first, second)
    if rule not in ("all", "first", "one_at_random"):
        assert np.array_equal(first, position)


class Boastful(Silent):
    def stated_chances(self, model, lists):
        return np.full(lists.candidates.shape, 2)


class Oneself(ContextReranker):
    def rerank_in(self, context, pool, k, communities, seed=0):
        return Lists(np.arange(len(pool.scores))[:, None], pool.scores)


class Uninvited(ContextReranker):
    def rerank_in(self, context, pool, k, communities, seed=0):
        return context.fitted.top(k, context.allowed)


class Slip(Goal):
    kind: str

    def outsiders(self, plan):
        return [[plan.graph.user_count]] if self.kind == "outsiders" else []

    def prices(self, plan, users, candidates):
        return users if self.kind == "shape" else np.full(candidates.shape, np.inf)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reranker": "tradeoff", "acceptance": Boastful()}, "Boastful.*from 0 to 1"),
        ({"reranker": Oneself(), "list_size": 1}, "Oneself.*may not be recommended"),
        ({"reranker": Uninvited(), "activity.share": 0.5}, "Uninvited.*gets no list"),
        ({"reranker": {"name": "tradeoff", "goal": Slip(kind="shape")}}, "Slip.*each candidate"),
        ({"reranker": {"name": "tradeoff", "goal": Slip(kind="value")}}, "Slip.*not finite"),
        ({"reranker": {"name": "tradeoff", "goal": Slip(kind="outsiders")}}, "users' indices"),
        ({"reranker": "tradeoff:goal=novelty"}, "reader_novelty"),
        ({"reranker": "tradeoff:loss=5"}, "loss.*at most 1"),
    ],
)
def test_a_slip_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        stepped(**changes)


def test_a_goal_that_the_data_cannot_serve_is_refused_before_the_first_step():
    graph = nx.complete_graph(6)
    with pytest.raises(InputError, match="goal modularity needs at least two communities"):
        SocialNetwork(graph=graph, reranker="tradeoff:goal=modularity")
    with pytest.raises(InputError, match="needs posts"):
        SocialNetwork(graph=graph, reranker="tradeoff:goal=diversity")


@pytest.mark.parametrize("goal", ["reader_novelty", "reader_entropy", "diversity"])
def test_without_hashtags_the_lists_stay_plain(goal):
    data = {"graph": PAST_LINKS, "posts": PAST_POSTS.assign(hashtags=""), "data": {}}
    plain, ours = (stepped(reranker=each, **data) for each in ("none", f"tradeoff:goal={goal}"))
    assert np.array_equal(ours.lists.candidates, plain.lists.candidates)


@pytest.mark.parametrize("recommender", ["popularity", "random", "qld", "none"])
@pytest.mark.parametrize("times", [None, np.zeros(12), np.arange(12) // 11.0])
def test_it_works_with_next_to_nothing_to_learn_from(recommender, times):
    ring = Links(np.arange(12), (np.arange(12) + 1) % 12, times=times)
    graph, halves = Graph.from_links(pd.RangeIndex(12), ring), Communities.given(np.arange(12) // 6)
    model = RECOMMENDERS.build(recommender)
    lists = model.recommend(graph, 2, reranker=RERANKERS.build("tradeoff"), communities=halves)
    assert np.array_equal(lists.filled, model.recommend(graph, 2).filled)


def test_python_the_commands_and_the_page_all_reach_it(weakties):
    network = nx.karate_club_graph()
    nx.to_pandas_edgelist(network)[["source", "target"]].to_csv("edges.csv", index=False)
    graph, choice = Graph.from_pairs(list(network.edges)), "tradeoff:goal=modularity,loss=0.3"
    bm25, reranker = RECOMMENDERS.build("bm25"), RERANKERS.build(choice)
    ours = bm25.recommend(graph, 3, reranker=reranker).to_frame(graph.labels)
    assert not ours.equals(bm25.recommend(graph, 3).to_frame(graph.labels))
    assert not weakties("recommend", "edges.csv", "-k", 3, "--reranker", choice, "--out", "l.csv")[
        0
    ]
    pd.testing.assert_frame_equal(pd.read_csv("l.csv"), ours)
    with pytest.raises(InputError, match=r"recommend\(graph, k, reranker="):
        reranker.rerank(graph, bm25.recommend(graph), 3, Communities.detect(graph))

    table = evaluate(None, "bm25", rerankers="tradeoff:goal=diversity", data=SYNTHETIC).table
    assert table.ndcg.dropna().nunique() == 2

    settings = changed(load_scenario({}), "reranker.name", "tradeoff")
    settings = changed(changed(settings, "reranker.goal.name", "modularity"), "reranker.loss", 0.3)
    assert settings.reranker == reranker
    sight = {control["key"]: control for control in sections(settings)[1]["sight"]}
    assert sight["reranker.goal.name"]["options"] == sorted(GOALS.built_in)


def test_an_arm_of_a_sweep_is_the_run_by_itself(tmp_path):
    varied = {"reranker.goal": ["modularity", "reader_novelty"], "reranker.loss": [0.05, 0.2]}
    scenario = {"seed": 1, "steps": 2, "data": SYNTHETIC, "reranker": "tradeoff"}
    results = sweep(
        scenario | {"sweep": {"replicates": 1, "beside_random": False} | varied},
        out=tmp_path / "out",
        workers=1,
    )
    last = results.metrics.query("step == 2").set_index(list(varied)).reader_novelty
    alone = stepped(2, reranker="tradeoff:goal=reader_novelty,loss=0.2").metrics.reader_novelty
    assert last.nunique() == 4 and last["reader_novelty", 0.2] == pytest.approx(alone.iloc[-1])
