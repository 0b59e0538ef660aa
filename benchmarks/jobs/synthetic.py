"""Generating the synthetic population, and posts for a real network."""

from functools import partial

from benchmarks.job import DATA, Job, Work
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from simulator.data.synthetic.population import generate
from simulator.data.synthetic.posts import with_synthetic_posts
from simulator.data.synthetic.settings import SyntheticSettings


def _population(users: int) -> Work:
    # A small one loads the kernels, which spares the large ones a run to warm up.
    generate(SyntheticSettings(users=100), 0, 0.8)
    return partial(generate, SyntheticSettings(users=users), 0, 0.8)


def _networkx(users: int) -> Work:
    """Its nearest model: heavy tails and triangles, with no direction, communities or posts."""
    import networkx as nx

    return partial(nx.powerlaw_cluster_graph, users, 25, 0.3, seed=0)


def _posts() -> Work:
    population = load_population(DataSettings(edges=DATA / "twitter_1month/train.tsv"))
    return partial(with_synthetic_posts, population, SyntheticSettings(), 0)


JOBS = [
    Job(
        "generate 10k users",
        partial(_population, 10_000),
        rival=("NetworkX powerlaw_cluster_graph", partial(_networkx, 10_000)),
        repeats=3,
        warm_up=False,
    ),
    Job("generate 100k users", partial(_population, 100_000), repeats=3, warm_up=False),
    Job("generate 1M users", partial(_population, 1_000_000), repeats=1, warm_up=False, large=True),
    Job("posts for twitter_1month, with Louvain", _posts),
]
