"""Posts for any network, generated or real."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from recommenders import Communities, Graph, Links
from recommenders.kernels.compiled import Array
from recommenders.posts import Corpus, Reposts, incidence
from simulator.data.dataset import Population
from simulator.data.synthetic.draws import HISTORY, apportion, draws, normals, numbered, shuffled
from simulator.data.synthetic.hashtags import draw_hashtags
from simulator.data.synthetic.reposts import draw_reposters
from simulator.data.synthetic_settings import SyntheticSettings

# Log-normal, set by how unevenly the users of conover2010 post.
ACTIVITY_SPREAD = 1.9


def with_synthetic_posts(
    population: Population, settings: SyntheticSettings, seed: int
) -> Population:
    """The population with generated posts in place of any that it has.

    They lean by the users table's communities or, without those, by the ones that Louvain finds.
    """
    notes = [*population.provenance.notes]
    if population.corpus is not None:
        notes.append("Left out the data's own posts, because [data.synthetic] is set.")
    if unused := settings.changed_network_keys():
        notes.append(f"Ignored {', '.join(unused)} in [data.synthetic]: the network is given.")
    corpus, synthetic = None, population.provenance.synthetic
    if settings.post_count(len(population.labels)):
        links, directed = population.links.without_self_links(), population.directed
        if "community" in population.users:
            communities = Communities.given(population.users["community"])
        else:
            graph = Graph.from_links(population.labels, links, directed)
            communities = Communities.detect(graph, seed, smallest=0)
        corpus = draw_posts(links, directed, communities.of_user, settings, seed)
        notes.append(posts_note(corpus))
        synthetic = "the network and the posts" if "network" in synthetic else "the posts"
    provenance = replace(population.provenance, synthetic=synthetic, notes=notes)
    # A generated post does not make a real user appear.
    roster = population.roster and population.roster._replace(
        first_posts=np.full(len(population.labels), np.inf)
    )
    return replace(population, corpus=corpus, provenance=provenance, roster=roster)


def posts_note(corpus: Corpus) -> str:
    return f"Generated {len(corpus):,} synthetic posts and {len(corpus.reposts):,} reposts."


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
    # Rounding passes from each user to the next, which must not be its neighbour by index.
    queue = shuffled(seed, "posting queue", users)
    authors = np.repeat(queue, apportion(posts, activity[queue], posts))

    first, last = HISTORY
    if links.times is not None and len(links):
        first, last = links.times.min(), links.times.max()
    moments = draws(seed, "post times", posts)
    order = np.argsort(moments)
    authors, times = authors[order], first + (last - first) * moments[order]

    hashtags, tags = draw_hashtags(authors, community, settings, seed)
    reposters = draw_reposters(authors, followers, community, settings, seed)
    reposted, users_reposting = reposters.tocoo().coords
    reposts = Reposts(reposted, users_reposting, times[reposted])
    mentions = sp.csr_array((posts, users), dtype=bool)
    return Corpus(numbered("p", posts), authors, times, hashtags, tags, reposts, mentions)
