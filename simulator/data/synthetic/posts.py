"""Posts for any network, generated or real."""

from dataclasses import replace

import numpy as np

from recommenders import Communities, Graph, Links
from recommenders.compiled import Array
from simulator.data.dataset import Population
from simulator.data.synthetic.draws import HISTORY, apportion, draws, normals, numbered
from simulator.data.synthetic.hashtags import draw_hashtags
from simulator.data.synthetic.reposts import draw_reposters
from simulator.data.synthetic.settings import SyntheticSettings
from simulator.diffusion.corpus import Corpus, incidence

# Log-normal, set by how unevenly the users of conover2010 post.
ACTIVITY_SPREAD = 1.9


def with_synthetic_posts(
    population: Population, settings: SyntheticSettings, seed: int
) -> Population:
    """The population with generated posts, which lean by the communities that Louvain finds."""
    if not settings.post_count(len(population.labels)):
        return population
    links = population.links.without_self_links()
    graph = Graph.from_links(population.labels, links, population.directed)
    community = Communities.detect(graph, seed).of_user
    corpus = draw_posts(links, population.directed, community, settings, seed)
    note = f"Generated {len(corpus):,} synthetic posts, with {corpus.reposters.nnz:,} reposts."
    provenance = replace(
        population.provenance,
        synthetic=population.provenance.synthetic or "the posts",
        notes=[*population.provenance.notes, note],
    )
    return replace(population, corpus=corpus, provenance=provenance)


def draw_posts(
    links: Links, directed: bool, community: Array, settings: SyntheticSettings, seed: int
) -> Corpus:
    """Posts in time order over the whole history of `links`, which hold no self-link."""
    users = len(community)
    posts = settings.post_count(users)
    followers = incidence(links.targets, links.sources, (users, users))
    if not directed:
        followers = followers + followers.T.tocsr()
    audience = np.diff(followers.indptr)
    activity = np.sqrt(1 + audience) * np.exp(ACTIVITY_SPREAD * normals(seed, "posting", users))
    authors = np.repeat(np.arange(users, dtype=np.int32), apportion(posts, activity, posts))

    is_timed = links.times is not None and len(links)
    first, last = (np.min(links.times), np.max(links.times)) if is_timed else HISTORY
    moments = draws(seed, "post times", posts)
    order = np.argsort(moments)
    authors, times = authors[order], first + (last - first) * moments[order]

    hashtags, tags = draw_hashtags(authors, community, settings, seed)
    reposters = draw_reposters(authors, followers, community, settings, seed)
    return Corpus(numbered("p", posts), authors, times, hashtags, tags, reposters)
