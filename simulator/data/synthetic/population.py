"""A whole synthetic population: users in communities and groups, their links and their posts."""

import numpy as np
import pandas as pd

from recommenders.kernels.compiled import Array
from simulator.data.dataset import Population, Provenance
from simulator.data.synthetic.draws import apportion, draws, numbered, shuffled
from simulator.data.synthetic.network import grow
from simulator.data.synthetic.posts import draw_posts, posts_note
from simulator.data.synthetic_settings import SyntheticSettings

GROUPS = pd.Series(["majority", "minority"])


def generate(settings: SyntheticSettings, seed: int, start_share: float) -> Population:
    """A history of which `cut(start_share)` leaves `settings.links` links per user."""
    link_count = settings.link_count(start_share)
    community = planted_communities(settings, seed)
    # Communities lean towards the two groups in turn, by size, which makes the first the larger.
    side = community % 2
    links = grow(settings, community, side, link_count, seed)
    dissents = draws(seed, "groups", settings.users) >= settings.polarisation
    users = GROUPS.take(side ^ dissents).to_frame("group").reset_index(drop=True)

    corpus, generated = None, "the network"
    notes = [f"Generated {settings.users:,} synthetic users and {link_count:,} links."]
    if settings.post_count(settings.users):
        corpus = draw_posts(links, True, community, settings, seed)
        generated += " and the posts"
        notes.append(posts_note(corpus))
    provenance = Provenance("synthetic population", generated, notes=notes)
    return Population(numbered("u", settings.users), links, True, None, corpus, users, provenance)


def planted_communities(settings: SyntheticSettings, seed: int) -> Array:
    """Each user's community in `generate`'s population, numbered from the largest."""
    ranks = np.arange(settings.communities, dtype=np.int32)
    sizes = apportion(settings.users, 1 / (1 + ranks), settings.users)
    return np.repeat(ranks, sizes)[shuffled(seed, "communities", settings.users)]
