"""A network that grows by following back, closing triangles and following appealing strangers.

While it grows, users are numbered by side and community. Each of those is then a range of
numbers, and most of what a user looks at lies close together in memory.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders import Links
from recommenders.kernels.compiled import Array, helper, in_parallel, kernel, share_of
from recommenders.kernels.hashing import uniform
from recommenders.randomness import stream
from simulator.data.synthetic.draws import HISTORY, apportion, below, normals, starts_of
from simulator.data.synthetic_settings import SyntheticSettings

# Log-normal spreads and their correlation, set by the degrees of twitter_1month.
ACTIVITY_SPREAD = 1.25
APPEAL_SPREAD = 2.2
CORRELATION = 0.2
# The chance that a user who looks outside its community looks only on its own side.
OWN_SIDE = 0.5

GROWTH_PER_ROUND = 1.25
FOLLOWERS_KEPT = 15

# The ways of finding someone to follow. Each is tried a few times before the next.
FOLLOW_BACK, FRIEND_OF_FRIEND, STRANGER, ANYONE_THERE, ANYONE = range(5)
TRIES = 8


class _Users(NamedTuple):
    community: Array
    community_starts: Array
    first_side: int
    """The number of users on the first side."""
    edges: Array
    """Users lie end to end on a line, each as long as its appeal, which is 1 on average."""
    at_whole: Array
    """The user at each whole number of that line, from where a search is short."""


class _Network(NamedTuple):
    """User u's links lie in time order from `starts[u]`.

    Those before `ends[u]` are made, and those before `seen[u]` are from earlier rounds. Others
    see only these, so that the order of users within a round does not matter.
    """

    starts: Array
    seen: Array
    ends: Array
    targets: Array
    times: Array
    followers: Array
    """A row a user: its number of followers, then an even sample of them."""


def grow(
    settings: SyntheticSettings, community: Array, side: Array, link_count: int, seed: int
) -> Links:
    """Distinct timed links, by source. `side` is 0 or 1, and the same throughout a community."""
    count = settings.users
    place = side * settings.communities + community
    number = np.argsort(place, kind="stable").astype(np.int32)

    activity = normals(seed, "activity", count)
    own_appeal = math.sqrt(1 - CORRELATION**2) * normals(seed, "appeal", count)
    appeal = np.exp(APPEAL_SPREAD * (CORRELATION * activity + own_appeal))
    edges = starts_of(appeal / appeal.mean())
    at_whole = np.searchsorted(edges[:-1], np.arange(count + 1), "right").astype(np.int32) - 1
    users = _Users(
        place[number], starts_of(np.bincount(place)), int(count - side.sum()), edges, at_whole
    )

    most = min(count - 1, max(count // 4, math.ceil(2 * link_count / count)))
    degrees = apportion(link_count, np.exp(ACTIVITY_SPREAD * activity), most)
    times = _history(users, starts_of(degrees).astype(np.int32), settings, seed)[np.argsort(number)]
    sources = np.repeat(np.arange(count, dtype=np.int32), np.diff(times.indptr))
    return Links(sources, number[times.indices], times=times.data)


def _history(users: _Users, starts: Array, settings: SyntheticSettings, seed: int) -> sp.csr_array:
    """Entry (u, v) is the time at which u follows v."""
    count, (first, last) = settings.users, HISTORY
    network = _Network(
        starts,
        starts[:-1].copy(),
        starts[:-1].copy(),
        np.empty(starts[-1], np.int32),
        _link_times(stream(seed, "synthetic link times"), starts, first, last),
        np.zeros((count, 1 + FOLLOWERS_KEPT), np.int32),
    )
    chances = np.array([settings.mixing, settings.closure, settings.reciprocity], float)
    link_key, sample_key = stream(seed, "synthetic links"), stream(seed, "synthetic followers")
    # The first round ends when there is about one link for every four users.
    rounds = 1 + int(math.log(4 * len(network.targets) / count, GROWTH_PER_ROUND))
    for rounds_left in reversed(range(rounds)):
        until = first + (last - first) / GROWTH_PER_ROUND**rounds_left
        in_parallel(_make_links, network, users, chances, until, link_key)
        _end_round(network, sample_key)
    return sp.csr_array((network.times, network.targets, starts), (count, count))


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
    network: _Network, users: _Users, chances: Array, until: float, key: int, part: int, parts: int
) -> None:
    starts, seen, ends, targets, times, followers = network
    community, community_starts, first_side, edges, at_whole = users
    mixing, closure, reciprocity = chances
    count = len(ends)
    taken_by = np.full(count, -1, np.int32)
    for user in share_of(count, part, parts).astype(np.int64):
        first, link = starts[user], ends[user]
        if link == starts[user + 1] or times[link] > until:
            continue
        taken_by[user] = user
        for earlier in range(first, link):
            taken_by[targets[earlier]] = user
        home = community_starts[community[user]], community_starts[community[user] + 1]
        side = (0, first_side) if user < first_side else (first_side, count)

        while link < starts[user + 1] and times[link] <= until:
            low, high, gap_low, gap_high = _where(home, side, count, mixing, key, link)
            follows_back = uniform(key, link, 2) < reciprocity and followers[user, 0] > 0
            closes = uniform(key, link, 3) < closure and link > first
            tries = 0 if follows_back else TRIES
            while True:
                if tries == FRIEND_OF_FRIEND * TRIES and not closes:
                    tries += TRIES
                way, draw = tries // TRIES, 4 + 2 * tries
                tries += 1
                if way == FOLLOW_BACK:
                    kept = min(followers[user, 0], FOLLOWERS_KEPT)
                    target = followers[user, 1 + below(kept, key, link, draw)]
                elif way == FRIEND_OF_FRIEND:
                    friend = targets[first + below(link - first, key, link, draw)]
                    follows = seen[friend] - starts[friend]
                    if not follows:
                        continue
                    target = targets[starts[friend] + below(follows, key, link, draw + 1)]
                elif way == STRANGER:
                    bounds = edges[low], edges[high], edges[gap_low], edges[gap_high]
                    point = _point(bounds, uniform(key, link, draw))
                    target = at_whole[int(point)]
                    while target < count - 1 and edges[target + 1] <= point:
                        target += 1
                elif way == ANYONE_THERE:
                    target = int(_point((low, high, gap_low, gap_high), uniform(key, link, draw)))
                else:
                    target = below(count, key, link, draw)
                is_there = low <= target < high and not gap_low <= target < gap_high
                if (is_there or way >= ANYONE) and taken_by[target] != user:
                    break
            targets[link] = target
            taken_by[target] = user
            link += 1
        ends[user] = link


@helper
def _where(
    home: tuple[int, int], side: tuple[int, int], count: int, mixing: float, key: int, link: int
) -> tuple[int, int, int, int]:
    """The users among whom this link is sought: a range, and a gap in it. Uses draws 0 and 1."""
    low, high = home
    if uniform(key, link, 0) >= mixing or high - low == count:
        return low, high, high, high
    if uniform(key, link, 1) < OWN_SIDE and side != home:
        return side[0], side[1], low, high
    return 0, count, low, high


@helper
def _point(bounds: tuple[float, float, float, float], draw: float) -> float:
    """A point of a range that is not in its gap."""
    low, high, gap_low, gap_high = bounds
    point = low + draw * (high - low - (gap_high - gap_low))
    return point if point < gap_low else point + (gap_high - gap_low)


@kernel
def _end_round(network: _Network, key: int) -> None:
    """The round's links can now be seen, from both of their ends."""
    _, seen, ends, targets, _, followers = network
    for user in range(len(ends)):
        for link in range(seen[user], ends[user]):
            target = targets[link]
            count = followers[target, 0]
            followers[target, 0] = count + 1
            # Reservoir sampling.
            slot = count if count < FOLLOWERS_KEPT else below(count + 1, key, link, 0)
            if slot < FOLLOWERS_KEPT:
                followers[target, 1 + slot] = user
        seen[user] = ends[user]
