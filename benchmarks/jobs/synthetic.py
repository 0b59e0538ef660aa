"""Generating the synthetic population, posts for a real network, and agents for users."""

from functools import partial

from benchmarks import inputs
from benchmarks.job import DATA, Job, Work
from benchmarks.parts import bare_model
from simulator.agents import UserAgent
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from simulator.data.synthetic.population import generate
from simulator.data.synthetic.posts import with_synthetic_posts
from simulator.data.synthetic_settings import SyntheticSettings


def _population(size: str) -> Work:
    return partial(generate, SyntheticSettings(users=inputs.SIZES[size]), 0, 0.8)


def _networkx(size: str) -> Work:
    """Its nearest model: heavy tails and triangles, with no direction, communities or posts."""
    import networkx as nx

    return partial(nx.powerlaw_cluster_graph, inputs.SIZES[size], 25, 0.3, seed=0)


def _posts() -> Work:
    population = load_population(DataSettings(edges=DATA / "twitter_1month/train.tsv"))
    return partial(with_synthetic_posts, population, SyntheticSettings(), 0)


def _agents(size: str) -> Work:
    """Each call populates a model of its own, made beforehand."""
    models = [bare_model(size, 0) for _ in range(1 if size == _LARGE[-1] else 4)]
    return lambda: models.pop().populate(UserAgent)


_SMALL, *_LARGE = inputs.SIZES
JOBS = [
    *inputs.on([_SMALL], "generate", _population, ("NetworkX powerlaw_cluster_graph", _networkx)),
    *inputs.on(_LARGE, "generate", _population),
    Job("posts for twitter_1month, with Louvain", _posts),
    *inputs.on(inputs.SIZES, "create agents", _agents),
]
