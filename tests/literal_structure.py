"""The structure measures and the swap pass, word for word and in exact fractions."""

from collections import Counter
from fractions import Fraction
from itertools import permutations


def gini(values):
    if len(values) < 2 or not sum(values):
        return None
    total = sum((2 * i - len(values) - 1) * x for i, x in enumerate(sorted(values), 1))
    return Fraction(total, (len(values) - 1) * sum(values))


def arcs_of(network):
    return set(network.to_directed().edges)


def clustering(arcs, community):
    paths = [(x, z) for x, y in arcs for other, z in arcs if other == y and x != z]
    return 1 - Fraction(sum(path in arcs for path in paths), len(paths)) if paths else None


def modularity(arcs, community):
    if not arcs:
        return None
    inside = sum(community[u] == community[v] for u, v in arcs)
    leaving, entering = (Counter(community[arc[end]] for arc in arcs) for end in (0, 1))
    chance = Fraction(sum(leaving[c] * entering[c] for c in leaving), len(arcs))
    return (1 - (inside - chance) / (len(arcs) - chance)) / 2 if chance != len(arcs) else None


def community_gini(arcs, community):
    counts = Counter((community[u], community[v]) for u, v in arcs)
    cells = [counts[pair] for pair in permutations(set(community.values()), 2)]
    index = gini([*cells, len(arcs) - sum(cells)])
    return None if index is None else 1 - index


MEASURES = {"clustering": clustering, "modularity": modularity, "community_gini": community_gini}


def normalised(values):
    low, high = min(values), max(values)
    return [(value - low) / (high - low) if high > low else 0 for value in values]


def swap_pass(measure, network, community, pools, k, strength, order):
    """`pools` holds each user's candidates and their scores, best first."""
    lists = {user: list(pool)[:k] for user, pool in pools.items()}

    def extended_with(user, place, candidate):
        trial = lists | {user: [*lists[user][:place], candidate, *lists[user][place + 1 :]]}
        extended = network.copy()
        extended.add_edges_from((u, v) for u, listed in trial.items() for v in listed)
        return measure(arcs_of(extended), community) or Fraction(0)

    for user in order:
        for place, holder in enumerate(list(lists[user])):
            rivals = [holder, *(v for v in pools[user] if v not in lists[user])]
            scores = normalised([Fraction(pools[user][v]) for v in rivals])
            prices = normalised([extended_with(user, place, v) for v in rivals])
            worth = [
                (1 - Fraction(strength)) * score + Fraction(strength) * price
                for score, price in zip(scores, prices, strict=True)
            ]
            lists[user][place] = rivals[worth.index(max(worth))]
    return lists
