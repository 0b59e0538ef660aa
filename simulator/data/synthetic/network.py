"""A network that grows by following back, closing triangles and following appealing strangers.

Here users are numbered community by community: a community is then a range of numbers, and
most of what a user looks at lies close together in memory.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.compiled import Array, helper, in_parallel, kernel, share_of
from recommenders.randomness import stream, uniform
from simulator.data.synthetic.draws import HISTORY, apportion, below, normals, starts_of
from simulator.data.synthetic.settings import SyntheticSettings

# Log-normal spreads and their correlation, set by the degrees of twitter_1month.
ACTIVITY_SPREAD = 1.25
APPEAL_SPREAD = 2.2
CORRELATION = 0.35
# Links form in rounds, and a user sees the others as they were before the round.
GROWTH_PER_ROUND = 1.15
FOLLOWERS_KEPT = 15
# How often one way of finding a link is tried before the next, and how many draws a try may use.
TRIES = 8
DRAWS_PER_TRY = 2

FOLLOW_BACK, FRIEND_OF_FRIEND, STRANGER, ANYONE_THERE, ANYONE = range(5)


class _Strangers(NamedTuple):
    """Users laid end to end on a line, each as long as its appeal, which is 1 on average."""

    edges: Array
    at_whole: Array
    """The user at each whole number of the line, from where a search is short."""


class _Network(NamedTuple):
    """User u's links lie in time order from `starts[u]`. Those before `ends[u]` can be seen."""

    starts: Array
    ends: Array
    targets: Array
    times: Array
    followers: Array
    """A row a user: its number of followers, then an even sample of them."""
    community: Array
    community_starts: Array


class _Chances(NamedTuple):
    mixing: float
    closure: float
    reciprocity: float


def grow(settings: SyntheticSettings, community: Array, link_count: int, seed: int) -> sp.csr_array:
    """Entry (u, v) is the time at which u follows v. `community` is sorted."""
    users = settings.users
    activity = normals(seed, "activity", users)
    own_appeal = math.sqrt(1 - CORRELATION**2) * normals(seed, "appeal", users)
    appeal = np.exp(APPEAL_SPREAD * (CORRELATION * activity + own_appeal))
    edges = starts_of(appeal / appeal.mean())
    strangers = _Strangers(edges, np.searchsorted(edges[:-1], np.arange(users + 1), "right") - 1)

    most = min(users - 1, max(users // 4, math.ceil(2 * link_count / users)))
    starts = starts_of(apportion(link_count, np.exp(ACTIVITY_SPREAD * activity), most))
    network = _Network(
        starts,
        starts[:-1].copy(),
        np.empty(link_count, np.int32),
        _link_times(stream(seed, "synthetic link times"), starts, *HISTORY),
        np.zeros((users, 1 + FOLLOWERS_KEPT), np.int32),
        community,
        starts_of(np.bincount(community)),
    )
    chances = _Chances(settings.mixing, settings.closure, settings.reciprocity)
    link_key, sample_key = stream(seed, "synthetic links"), stream(seed, "synthetic followers")
    first, last = HISTORY
    # The first round ends when there is about one link for every four users.
    for rounds_left in range(int(math.log(4 * link_count / users, GROWTH_PER_ROUND)), -1, -1):
        until = first + (last - first) / GROWTH_PER_ROUND**rounds_left
        in_parallel(_make_links, network, strangers, chances, until, link_key)
        _show_links(network, until, sample_key)
    return sp.csr_array((network.times, network.targets, starts.astype(np.int32)), (users, users))


@kernel
def _link_times(key: int, starts: Array, first: float, last: float) -> Array:
    """Uniform times, in order within each row: running sums of exponential gaps, scaled."""
    times = np.empty(starts[-1])
    for user in range(len(starts) - 1):
        row = times[starts[user] : starts[user + 1]]
        elapsed = 0.0
        for link in range(len(row)):
            elapsed -= math.log(1 - uniform(key, user, link))
            row[link] = elapsed
        elapsed -= math.log(1 - uniform(key, user, len(row)))
        for link in range(len(row)):
            row[link] = first + (last - first) * (row[link] / elapsed)
    return times


@kernel
def _make_links(
    network: _Network,
    strangers: _Strangers,
    chances: _Chances,
    until: float,
    key: int,
    part: int,
    parts: int,
) -> None:
    starts, ends, targets, times, followers, community, community_starts = network
    users = len(ends)
    taken_by = np.full(users, -1, np.int32)
    for index in share_of(users, part, parts):
        user = np.int64(index)
        link = ends[user]
        if link == starts[user + 1] or times[link] > until:
            continue
        taken_by[user] = user
        for earlier in range(starts[user], link):
            taken_by[targets[earlier]] = user
        low, high = community_starts[community[user]], community_starts[community[user] + 1]

        while link < starts[user + 1] and times[link] <= until:
            outside = uniform(key, link, 0) < chances.mixing and high - low < users
            follows_back = uniform(key, link, 1) < chances.reciprocity and followers[user, 0] > 0
            closes = uniform(key, link, 2) < chances.closure and link > starts[user]
            tries = 0
            while True:
                way = tries // TRIES
                if (way == FOLLOW_BACK and not follows_back) or (
                    way == FRIEND_OF_FRIEND and not closes
                ):
                    tries += TRIES
                    continue
                draw = 3 + DRAWS_PER_TRY * tries
                tries += 1
                if way == FOLLOW_BACK:
                    kept = min(followers[user, 0], FOLLOWERS_KEPT)
                    target = followers[user, 1 + below(kept, key, link, draw)]
                elif way == FRIEND_OF_FRIEND:
                    friend = targets[starts[user] + below(link - starts[user], key, link, draw)]
                    seen = ends[friend] - starts[friend]
                    if not seen:
                        continue
                    target = targets[starts[friend] + below(seen, key, link, draw + 1)]
                elif way == STRANGER:
                    target = _stranger(strangers, low, high, outside, uniform(key, link, draw))
                elif way == ANYONE_THERE and not outside:
                    target = low + below(high - low, key, link, draw)
                else:
                    target = below(users, key, link, draw)
                is_there = (low <= target < high) != outside
                if (is_there or way >= ANYONE) and taken_by[target] != user:
                    break
            targets[link] = target
            taken_by[target] = user
            link += 1


@helper
def _stranger(strangers: _Strangers, low: int, high: int, outside: bool, draw: float) -> int:
    """A user inside or outside range(low, high), in proportion to appeal."""
    edges, at_whole = strangers
    inside = edges[high] - edges[low]
    if outside:
        place = draw * (edges[-1] - inside)
        place += inside * (place >= edges[low])
    else:
        place = edges[low] + draw * inside
    user = at_whole[int(place)]
    while user < len(edges) - 2 and edges[user + 1] <= place:
        user += 1
    return user


@kernel
def _show_links(network: _Network, until: float, key: int) -> None:
    """End a round: its links can now be seen, from both of their ends."""
    starts, ends, targets, times, followers, _, _ = network
    for user in range(len(ends)):
        link = ends[user]
        while link < starts[user + 1] and times[link] <= until:
            target = targets[link]
            count = followers[target, 0]
            followers[target, 0] = count + 1
            # Reservoir sampling.
            slot = count if count < FOLLOWERS_KEPT else below(count + 1, key, link, 0)
            if slot < FOLLOWERS_KEPT:
                followers[target, 1 + slot] = user
            link += 1
        ends[user] = link
