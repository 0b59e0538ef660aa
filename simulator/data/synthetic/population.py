"""A whole synthetic population: users in communities and groups, their links and their posts."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders import Links
from recommenders.compiled import Array
from simulator.data.dataset import Population, Provenance
from simulator.data.synthetic.draws import apportion, draws, numbered, shuffled
from simulator.data.synthetic.network import grow
from simulator.data.synthetic.posts import draw_posts
from simulator.data.synthetic.settings import SyntheticSettings

GROUPS = pd.Series(["majority", "minority"])


def generate(settings: SyntheticSettings, seed: int, start_share: float) -> Population:
    """A history of which `cut(start_share)` leaves `settings.links` links per user."""
    link_count = settings.link_count(start_share)
    community = planted_communities(settings, seed)
    # Users grow their links in the order of their communities, which their numbers must not tell.
    by_community = np.argsort(community, kind="stable").astype(np.int32)
    links = _renumbered(grow(settings, community[by_community], link_count, seed), by_community)

    # Communities lean towards the two groups in turn, by size, which makes the first the larger.
    dissents = draws(seed, "groups", settings.users) >= settings.polarisation
    users = GROUPS.take((community + dissents) % 2).to_frame("group").reset_index(drop=True)

    has_posts = settings.post_count(settings.users) > 0
    corpus = draw_posts(links, True, community, settings, seed) if has_posts else None
    note = f"Generated {settings.users:,} synthetic users and {link_count:,} links"
    if corpus is not None:
        note += f", and {len(corpus):,} posts with {corpus.reposters.nnz:,} reposts"
    provenance = Provenance(
        "synthetic population",
        "the network and the posts" if has_posts else "the network",
        notes=[f"{note}."],
    )
    return Population(numbered("u", settings.users), links, True, None, corpus, users, provenance)


def planted_communities(settings: SyntheticSettings, seed: int) -> Array:
    """Each user's community in `generate`'s population, numbered from the largest."""
    ranks = np.arange(settings.communities, dtype=np.int32)
    sizes = apportion(settings.users, 1 / (1 + ranks), settings.users)
    return np.repeat(ranks, sizes)[shuffled(seed, "communities", settings.users)]


def _renumbered(times: sp.csr_array, number: Array) -> Links:
    """The links with user u called number[u], by source: later steps then need not sort them."""
    times = times[np.argsort(number)]
    sources = np.repeat(np.arange(len(number), dtype=np.int32), np.diff(times.indptr))
    return Links(sources, number[times.indices], times=times.data)
