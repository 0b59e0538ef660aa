"""Who reposts each post: a cascade through followers, with a few outsiders."""

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import Array, Rows, kernel, rows_of
from recommenders.kernels.hashing import uniform
from recommenders.kernels.search import row_holds
from recommenders.posts import incidence
from recommenders.randomness import stream
from simulator.data.synthetic.draws import apportion, below, normals, starts_of
from simulator.data.synthetic_settings import SyntheticSettings

# Log-normal, so that as in conover2010 most posts get next to none and a few get hundreds.
APPEAL_SPREAD = 1.6
# The chance that a follower reposts from the author, and not from an earlier reposter.
FROM_AUTHOR = 0.7
TRIES = 32


def draw_reposters(
    authors: Array,
    followers: sp.csr_array,
    community: Array,
    settings: SyntheticSettings,
    seed: int,
) -> sp.csr_array:
    """posts × users. A post gets at most as many reposts as its author has followers."""
    posts = len(authors)
    audience = np.diff(followers.indptr)[authors]
    weights = np.sqrt(audience) * np.exp(APPEAL_SPREAD * normals(seed, "post appeal", posts))
    counts = apportion(round(settings.reposts * posts), weights, audience)
    key = stream(seed, "synthetic reposts")
    users = _cascades(
        rows_of(followers), community, authors, starts_of(counts), settings.outside_reposts, key
    )
    found = users >= 0
    rows = np.repeat(np.arange(posts, dtype=np.int32), counts)
    return incidence(rows[found], users[found], (posts, len(community)))


@kernel
def _cascades(
    followers: Rows, community: Array, authors: Array, starts: Array, outside: float, key: int
) -> Array:
    """Each post's reposters, from its start. Places for which nobody was found hold -1."""
    reposters = np.full(starts[-1], -1, np.int32)
    last_post = np.full(len(community), -1, np.int32)
    for post, author in enumerate(authors):
        first = end = starts[post]
        for slot in range(first, starts[post + 1]):
            last_post[author] = post
            wants_outsider = uniform(key, slot, 0) < outside
            for attempt in range(2 * TRIES):
                draw = 1 + 3 * attempt
                if wants_outsider and attempt < TRIES:
                    # The source of any link: as among followers, busy users come up more often.
                    user = followers.items[below(len(followers.items), key, slot, draw)]
                    if community[user] == community[author] or row_holds(followers, author, user):
                        continue
                else:
                    sender = author
                    if end > first and uniform(key, slot, draw) >= FROM_AUTHOR:
                        sender = reposters[first + below(end - first, key, slot, draw + 1)]
                    row = followers.items[followers.starts[sender] : followers.starts[sender + 1]]
                    if not len(row):
                        continue
                    user = row[below(len(row), key, slot, draw + 2)]
                if last_post[user] != post:
                    last_post[user] = post
                    reposters[end] = user
                    end += 1
                    break
    return reposters
