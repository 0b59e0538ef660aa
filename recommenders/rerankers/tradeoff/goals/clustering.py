"""The goal of few closed triangles."""

import numpy as np

from recommenders.graph import Graph
from recommenders.kernels.bits import has, no_users, put
from recommenders.kernels.compiled import (
    Array,
    Rows,
    as_input,
    in_parallel,
    kernel,
    rows_of,
    share_of,
)
from recommenders.kernels.prefetch import prefetch
from recommenders.kernels.search import row_holds
from recommenders.lists import NOBODY
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.outsiders import in_tiers
from recommenders.structure.clustering import closed_and_paths

# Searching a row for one user takes as long as reading this many of its entries.
_SEARCH_COST = 20


class Clustering(Goal):
    """Links that open many paths and close few.

    The price is what the link adds to the clustering complement of a likely next network: today's,
    with each link of the plain lists drawn by its chance.
    """

    name = "clustering"

    def outsiders(self, plan: Plan) -> list[Array]:
        return in_tiers(plan, plan.graph.degrees("out"))

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        graph, (closed, paths) = plan.reuse(_likely_network), plan.reuse(_closed_and_paths)
        prices = np.zeros(candidates.shape)
        if paths:
            network = rows_of(graph.follows), rows_of(graph.followers), graph.directed
            pairs = as_input(users[:, 0]), as_input(candidates)
            in_parallel(_price, *network, *pairs, closed / paths, prices)
        return prices / max(paths, 1)


def _likely_network(plan: Plan) -> Graph:
    users, places = np.ogrid[: len(plan.chances), : plan.chances.shape[1]]
    draws = uniforms(stream(plan.seed, "likely network"), users, places)
    return plan.graph.with_links(plan.plain.links(draws < plan.chances))


def _closed_and_paths(plan: Plan) -> Array:
    return closed_and_paths(plan.reuse(_likely_network))


@kernel
def _price(
    follows: Rows,
    followers: Rows,
    directed: bool,
    users: Array,
    candidates: Array,
    closed_share: float,
    prices: Array,
    part: int,
    parts: int,
) -> None:
    """The paths that each link is part of, at the closed share, less the closed paths."""
    starts, items = follows
    followed, following = no_users(len(starts)), no_users(len(starts))
    offered = no_users(len(starts))
    # For each candidate, the neighbours of the user who follow it.
    reached = np.zeros(len(starts), np.int32)
    for row in share_of(len(users), part, parts):
        user = users[row]
        own = items[starts[user] : starts[user + 1]]
        theirs = followers.items[followers.starts[user] : followers.starts[user + 1]]
        for other in own:
            put(followed, other, 1)
        for other in theirs:
            put(following, other, 1)
        for candidate in candidates[row]:
            if candidate != NOBODY:
                put(offered, candidate, 1)
                prefetch(items, starts[candidate])
        # Only rows of followees are read, since a hub's followers may be everyone.
        for neighbours in (own, theirs):
            for neighbour in neighbours[: len(neighbours) * directed]:
                if starts[neighbour + 1] - starts[neighbour] > _SEARCH_COST * candidates.shape[1]:
                    for candidate in candidates[row]:
                        if candidate != NOBODY:
                            reached[candidate] += row_holds(follows, neighbour, candidate)
                    continue
                for entry in range(starts[neighbour], starts[neighbour + 1]):
                    if has(offered, items[entry]):
                        reached[items[entry]] += 1
        for slot, candidate in enumerate(candidates[row]):
            if candidate == NOBODY:
                continue
            shared, size = 0, np.int64(starts[candidate + 1]) - np.int64(starts[candidate])
            if size > _SEARCH_COST * len(own):
                for other in own:
                    shared += row_holds(follows, candidate, other)
            else:
                for entry in range(starts[candidate], starts[candidate + 1]):
                    shared += has(followed, items[entry])
            paths = len(theirs) + size - 2 * has(following, candidate)
            # An undirected link is two links, and its triangle six closed paths.
            closed = shared + reached[candidate] if directed else 6 * shared
            prices[row, slot] = closed_share * paths * (1 if directed else 2) - closed
            reached[candidate] = 0
            put(offered, candidate, 0)
        for other in own:
            put(followed, other, 0)
        for other in theirs:
            put(following, other, 0)
