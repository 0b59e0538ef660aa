"""Hashtags for posts: one stock that all share and one for each community, with long tails."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders.kernels.compiled import Array, helper, in_parallel, kernel
from recommenders.kernels.hashing import uniform
from recommenders.posts import incidence
from recommenders.randomness import stream
from simulator.data.synthetic.draws import below, draws, numbered, starts_of
from simulator.data.synthetic_settings import SyntheticSettings

# Set by the hashtags of conover2010.
ZIPF_EXPONENT = 1.35
STOCK_PER_POST = 2
# The chance that a hashtag is one of the author's few favourites.
HABIT = 0.8
FAVOURITES = 4
# The chance that a community's hashtag comes from the stock of any user, not the author's.
BORROWED = 0.25

SMALLEST_STOCK = 50
# A hashtag that the post already has is drawn again, but only at first from the favourites.
TRIES = 24
HABIT_TRIES = 4


class _Stocks(NamedTuple):
    starts: Array
    """Stock s holds the hashtags from starts[s], commonest first. The last is the shared one."""
    community: Array
    shared: float


def draw_hashtags(
    authors: Array, community: Array, settings: SyntheticSettings, seed: int
) -> tuple[pd.Index, sp.csr_array]:
    """The hashtags that are used, and posts × hashtags."""
    posts, shared = len(authors), settings.shared_hashtags
    use = np.append((1 - shared) * np.bincount(community) / len(community), shared)
    sizes = np.maximum(use * STOCK_PER_POST * posts, SMALLEST_STOCK).astype(np.int64)
    stocks = _Stocks(starts_of(sizes), community, shared)
    counts = np.ones(posts, np.int64)
    if settings.hashtags > 1:
        geometric = np.log1p(-draws(seed, "hashtag counts", posts)) / np.log1p(
            -1 / settings.hashtags
        )
        counts += geometric.astype(np.int64)
    keys = stream(seed, "synthetic hashtags"), stream(seed, "synthetic favourites")
    tags = np.empty(counts.sum(), np.int32)
    in_parallel(_draw, stocks, authors, starts_of(counts), *keys, tags)
    is_used = np.bincount(tags) > 0
    names = numbered("tag", int(is_used.sum()))
    columns = (np.cumsum(is_used, dtype=np.int32) - 1)[tags]
    rows = np.repeat(np.arange(posts, dtype=np.int32), counts)
    return names, incidence(rows, columns, (posts, len(names)))


@kernel
def _draw(
    stocks: _Stocks,
    authors: Array,
    starts: Array,
    key: int,
    favourites_key: int,
    tags: Array,
    part: int,
    parts: int,
) -> None:
    for post in range(len(authors) * part // parts, len(authors) * (part + 1) // parts):
        author = authors[post]
        for slot in range(starts[post], starts[post + 1]):
            for attempt in range(TRIES):
                draw = 6 * attempt
                if attempt < HABIT_TRIES and uniform(key, slot, draw) < HABIT:
                    # A favourite is a draw that is keyed by its user, and so comes again.
                    favourite = below(FAVOURITES, key, slot, draw + 1)
                    tags[slot] = _hashtag(stocks, author, favourites_key, author, 4 * favourite)
                else:
                    tags[slot] = _hashtag(stocks, author, key, slot, draw + 2)
                if tags[slot] not in tags[starts[post] : slot]:
                    break


@helper
def _hashtag(stocks: _Stocks, author: int, key: int, owner: int, draw: int) -> int:
    """Uses four draws, from `draw` on."""
    starts, community, shared = stocks
    if uniform(key, owner, draw) < shared:
        stock = len(starts) - 2
    elif uniform(key, owner, draw + 1) < BORROWED:
        stock = community[below(len(community), key, owner, draw + 2)]
    else:
        stock = community[author]
    size = starts[stock + 1] - starts[stock]
    # The inverse distribution function of a power law on [1, size + 1).
    power = 1 - ZIPF_EXPONENT
    rank = (1 - uniform(key, owner, draw + 3) * (1 - (size + 1) ** power)) ** (1 / power)
    return starts[stock] + min(int(rank), size) - 1
