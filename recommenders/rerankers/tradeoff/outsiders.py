"""Candidates from beyond the recommender's pool."""

import numpy as np

from recommenders.candidates import CandidateFilter
from recommenders.components.errors import InputError
from recommenders.kernels.bits import has, no_users, put
from recommenders.kernels.compiled import Array, Rows, in_parallel, kernel, share_of
from recommenders.kernels.hashing import uniform
from recommenders.lists import NOBODY
from recommenders.randomness import stream, uniforms
from recommenders.rerankers.tradeoff.goal import Plan

MOST_OUTSIDERS = 32
_TIERS, _TIER = 20, 10


def best_first(plan: Plan, merits: Array) -> Array:
    """The users with a link, by falling merit. Equals come in seeded order."""
    users = np.flatnonzero(plan.graph.linked)
    users = users[np.argsort(uniforms(stream(plan.seed, "outsiders' order"), users))]
    return users[np.argsort(-merits[users], kind="stable")]


def in_tiers(plan: Plan, merits: Array) -> list[Array]:
    """The best users by this merit, as groups: the first ten, the next ten, and so on."""
    best = best_first(plan, merits)[: _TIERS * _TIER]
    return [best[first : first + _TIER] for first in range(0, len(best), _TIER)]


def as_rows(groups: list[Array], user_count: int) -> Rows:
    """A goal's groups for the kernel, which does not check bounds."""
    groups = [group for group in map(np.asarray, groups) if group.size]
    for group in groups:
        is_indices = group.ndim == 1 and group.dtype.kind in "iu"
        if not (is_indices and group.min() >= 0 and group.max() < user_count):
            raise InputError("`outsiders` must return a list of arrays of users' indices.")
    return Rows.of(np.cumsum([0, *map(len, groups)]), np.concatenate([np.empty(0, int), *groups]))


def with_outsiders(
    users: Array, pools: Array, groups: Rows, allowed: CandidateFilter, seed: int
) -> Array:
    """Each user's pool, then an allowed newcomer from each group, or from some of many groups."""
    more = min(len(groups.starts) - 1, MOST_OUTSIDERS)
    candidates = np.full((len(users), pools.shape[1] + more), NOBODY, np.int32)
    candidates[:, : pools.shape[1]] = pools
    in_parallel(_draw, users, candidates, more, groups, allowed, stream(seed, "outsiders"))
    return candidates


@kernel
def _draw(
    users: Array,
    candidates: Array,
    more: int,
    groups: Rows,
    allowed: CandidateFilter,
    key: int,
    part: int,
    parts: int,
) -> None:
    taken, group_count = no_users(len(allowed.linked)), len(groups.starts) - 1
    starts, barred = allowed.barred
    for row in share_of(len(users), part, parts):
        user, own = users[row], candidates[row]
        for other in barred[starts[user] : starts[user + 1]]:
            put(taken, other, 1)
        for candidate in own:
            put(taken, candidate if candidate != NOBODY else user, 1)
        first = int(uniform(key, user, group_count) * group_count)
        for index in range(more):
            group = (first + index * group_count // more) % group_count
            start = np.int64(groups.starts[group])
            size = np.int64(groups.starts[group + 1]) - start
            drawn = int(uniform(key, user, group) * size)
            for attempt in range(size):
                member = groups.items[start + (drawn + attempt) % size]
                if allowed.linked[member] and not has(taken, member):
                    own[len(own) - more + index] = member
                    put(taken, member, 1)
                    break
        for other in barred[starts[user] : starts[user + 1]]:
            put(taken, other, 0)
        for candidate in own:
            put(taken, candidate if candidate != NOBODY else user, 0)
        put(taken, user, 0)
