"""Each goal's price against its definition, word for word, on small random networks."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recommenders import Communities, Corpus, Graph, Lists
from recommenders.posts import PostsSoFar, Reposts, incidence
from recommenders.rerankers.tradeoff import GOALS, Plan
from tests import literal_structure as literal
from tests.networks import random_network

USERS, K, WIDTH, POSTS = 12, 2, 5, 40


class World:
    """Each user has a row of candidates whom it does not follow. Some rows are short."""

    def __init__(self, seed, directed, hashtags, chances):
        rng = np.random.default_rng(seed)
        graph = Graph.from_networkx(random_network(seed, USERS, 0.25, directed))
        both_ways = graph.links(both_ways=True)
        self.arcs = set(zip(both_ways.sources.tolist(), both_ways.targets.tolist(), strict=True))
        self.directed, self.community = directed, {user: user % 3 for user in range(USERS)}
        self.candidates = np.full((USERS, WIDTH), -1, np.int32)
        for user in range(USERS):
            free = [v for v in rng.permutation(USERS) if v != user and (user, v) not in self.arcs]
            free = free[: rng.integers(1, WIDTH + 3)][:WIDTH]
            self.candidates[user, : len(free)] = free
        self.chances = rng.choice(chances, (USERS, K))
        self.lists = self.candidates[:, :K].copy()

        self.authors = rng.integers(USERS - 3, size=POSTS).astype(np.int32)
        self.tags = [set(rng.integers(hashtags, size=rng.integers(hashtags))) for _ in range(POSTS)]
        self.reposts = sorted({(rng.integers(POSTS), rng.integers(USERS)) for _ in range(POSTS)})
        self.hashtags = hashtags
        tagged = np.array([(post, tag) for post in range(POSTS) for tag in self.tags[post]]).T
        corpus = Corpus(
            pd.RangeIndex(POSTS).astype(str),
            self.authors,
            None,
            pd.RangeIndex(hashtags).astype(str),
            incidence(*tagged, (POSTS, hashtags)),
            Reposts(*np.array(self.reposts, np.int32).T, None),
            incidence([], [], (POSTS, USERS)),
        )
        graph = replace(graph, posts_so_far=PostsSoFar(corpus, np.ones(POSTS, bool), np.inf))
        plain = Lists(self.lists.copy(), np.zeros((USERS, K)))
        self.plan = Plan(graph, Communities.given(np.arange(USERS) % 3), plain, self.chances)

    def prices(self, goal):
        """For each (user, candidate)."""
        users = np.arange(USERS, dtype=np.int32)[:, None]
        prices = GOALS.build(goal).prices(self.plan, users, self.candidates)
        places = zip(*np.nonzero(self.candidates >= 0), strict=True)
        return {(u, self.candidates[u, slot]): prices[u, slot] for u, slot in places}

    def change_some_lists(self):
        users = np.flatnonzero(self.candidates[:, K] >= 0)[::2].astype(np.int32)
        self.lists[users] = self.candidates[users][:, [K, 0]]
        self.plan.settle(users, self.lists[users])

    def ways(self, u, v):
        return [(u, v)] if self.directed else [(u, v), (v, u)]

    def expected_arcs(self):
        weights = Counter(self.arcs)
        for u, place in zip(*np.nonzero(self.lists >= 0), strict=True):
            for arc in self.ways(u, self.lists[u, place]):
                weights[arc] += Fraction(self.chances[u, place])
        return weights

    def sent(self, user):
        counts = Counter()
        for post, tags in enumerate(self.tags):
            weight = 1 if self.authors[post] == user else 0.5 * ((post, user) in self.reposts)
            counts.update(dict.fromkeys(sorted(tags), weight))
        return +counts

    def sent_as_compared(self, user):
        """Beyond its 16 main hashtags, a user's are like nobody else's."""
        ranked = sorted(self.sent(user).items(), key=lambda item: (-item[1], item[0]))
        return {(tag if i < 16 else (user, tag)): x for i, (tag, x) in enumerate(ranked)}

    def reading(self, user, candidate, weight):
        sources = {v: 1 for u, v in self.arcs if u == user}
        sources |= {
            v: c for v, c in zip(self.lists[user], self.chances[user], strict=True) if v >= 0
        }
        read = Counter()
        for source, share in (sources | {candidate: weight}).items():
            read.update({tag: share * x for tag, x in self.sent_as_compared(source).items()})
        return +read


def worlds(chances=(0, 0.25, 0.5, 1)):
    seeds, hashtags = st.integers(0, 10**6), st.sampled_from([4, 12, 30])
    return st.builds(World, seeds, st.booleans(), hashtags, st.just(chances))


def cells_of(weights, community):
    cells = Counter()
    for (u, v), weight in weights.items():
        cells[community[u], community[v]] += weight
    return cells


def modularity(cells):
    links, inside = sum(cells.values()), sum(cells[c, c] for c in range(3))
    ends = [[sum(x for cell, x in cells.items() if cell[i] == c) for c in range(3)] for i in (0, 1)]
    chance = Fraction(sum(a * b for a, b in zip(*ends, strict=True))) / links
    return (1 - (inside - chance) / (links - chance)) / 2


def community_gini(cells):
    between = [cells[a, b] for a in range(3) for b in range(3) if a != b]
    return 1 - literal.gini([*between, sum(cells.values()) - sum(between)])


@pytest.mark.parametrize(
    ("goal", "measure", "step"),
    [("modularity", modularity, Fraction(1, 10**9)), ("community_gini", community_gini, 1)],
)
@given(world=worlds())
def test_a_price_is_what_the_link_adds_to_its_cell_as_lists_change(goal, measure, step, world):
    today = cells_of(Counter(world.arcs), world.community)
    assert measure(today) == literal.MEASURES[goal](world.arcs, world.community)
    for _ in range(2):
        cells = cells_of(world.expected_arcs(), world.community)
        for (u, v), price in world.prices(goal).items():
            more = (cells_of({arc: step}, world.community) for arc in world.ways(u, v))
            gain = sum(measure(cells + each) - measure(cells) for each in more) / step
            assert price == pytest.approx(float(gain), abs=1e-9)
        world.change_some_lists()


def closed_and_paths(arcs):
    paths = [(x, z) for x, y in arcs for other, z in arcs if other == y and x != z]
    return sum(path in arcs for path in paths), len(paths)


@given(worlds(chances=(0, 1)))
def test_the_price_of_clustering_counts_the_paths_that_the_link_opens_and_closes(world):
    likely = set(+world.expected_arcs())
    closed, paths = closed_and_paths(likely)
    assume(paths)
    for (u, v), price in world.prices("clustering").items():
        link = set(world.ways(u, v))
        more_closed, more = np.subtract(*map(closed_and_paths, (likely | link, likely - link)))
        assert price == pytest.approx((more * closed / paths - more_closed) / paths, abs=1e-12)


@given(worlds())
def test_the_price_of_novelty_is_what_the_link_adds_to_the_readers_share(world):
    for (u, v), price in world.prices("reader_novelty").items():
        known = set().union(*(world.tags[post] for post in np.flatnonzero(world.authors == u)))
        before, after = (
            sum(x for tag, x in read.items() if tag not in known) / read.total() if read else 0.5
            for read in (world.reading(u, v, 0), world.reading(u, v, 1))
        )
        assert price == pytest.approx(after - before if known else 0, abs=1e-9)


@given(worlds())
def test_the_price_of_entropy_is_what_the_link_adds_to_the_readers(world):
    for (u, v), price in world.prices("reader_entropy").items():
        before, after = (
            -sum(x / read.total() * math.log2(x / read.total()) for x in read.values())
            for read in (world.reading(u, v, 0), world.reading(u, v, 1))
        )
        assert price == pytest.approx(after - before, abs=1e-9)


@given(worlds())
def test_the_price_of_diversity_adds_up_the_hashtags_that_gain_a_reader(world):
    sent, linked = list(map(world.sent, range(USERS))), len({u for arc in world.arcs for u in arc})
    for _ in range(2):
        arcs = world.expected_arcs()
        sendings = [
            sum(x for (_, v), x in arcs.items() if h in sent[v]) for h in range(world.hashtags)
        ]
        reach = [Fraction(linked * (1 - math.exp(-each / linked))) for each in sendings]
        gains = [
            literal.gini(reach) - literal.gini([x + (h == tag) for h, x in enumerate(reach)])
            for tag in range(world.hashtags)
        ]
        main = list(map(world.sent_as_compared, range(USERS)))
        for (u, v), price in world.prices("diversity").items():
            received = {tag for a, b in world.arcs if a == u for tag in main[b]} & main[v].keys()
            gain = sum(gains[tag] for tag in sent[v].keys() - received)
            assert price == pytest.approx(float(gain), abs=1e-9)
        world.change_some_lists()


@pytest.mark.parametrize("directed", [True, False])
def test_the_price_of_clustering_is_the_same_beside_users_who_follow_many(directed):
    network = random_network(1, 120, 0.02, directed)
    network.add_edges_from((f"u{hub}", f"u{user}") for hub in (0, 1) for user in range(2, 100))
    graph = Graph.from_networkx(network)
    arcs = set(zip(*map(np.ndarray.tolist, graph.follows.nonzero()), strict=True))
    users = np.arange(120, dtype=np.int32)[::9, None]
    candidates = np.where(users > 1, [0, 1, 7], -1).astype(np.int32)
    plan = Plan(graph, Communities.given([0] * 120), Lists.empty(120, 1), np.ones(1))
    prices = GOALS.build("clustering").prices(plan, users, candidates)
    closed, paths = closed_and_paths(arcs)
    for row, slot in zip(*np.nonzero(candidates >= 0), strict=True):
        u, v = users[row, 0], candidates[row, slot]
        link = {(u, v)} if directed else {(u, v), (v, u)}
        more_closed, more = np.subtract(*map(closed_and_paths, (arcs | link, arcs - link)))
        assert prices[row, slot] == pytest.approx((more * closed / paths - more_closed) / paths)
