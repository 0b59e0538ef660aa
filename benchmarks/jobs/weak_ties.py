"""Rerankers, the three structure measures together, and finding communities."""

from dataclasses import replace
from functools import partial

from benchmarks import inputs, rivals
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS, RERANKERS, Communities
from recommenders.structure.measures import measure_structure

TWITTER = "twitter_1month"
# Our target and RELISON's time, in yardsticks.
_RERANKERS = {"modularity": (0.15, 3.2), "community_gini": (0.3, 7), "clustering": (6, 2600)}
_AWKWARD = ["1M users + celebrity", "100k users + 300 communities", "conover2010 + 100 steps"]


def _rerank(name: str, data: str) -> Work:
    dataset, communities = inputs.load(data)
    pool = RECOMMENDERS.build("bm25").recommend(replace(dataset.graph), 100)
    reranker = RERANKERS.build(name)
    return lambda: reranker.rerank(replace(dataset.graph), pool, 10, communities)


def _command(name: str, data: str) -> Work:
    edges = inputs.edge_list(data)
    return inputs.command("recommend", edges, "--reranker", name, "--out", "lists.csv")


def _measure(data: str) -> Work:
    dataset, communities = inputs.load(data)
    return lambda: measure_structure(replace(dataset.graph), communities)


def _detect(data: str) -> Work:
    graph = inputs.load(data).dataset.graph
    return lambda: Communities.detect(replace(graph))


def _reranker_jobs(name: str, target: float, relison: float) -> list[Job]:
    title, rerank = f"{name} reranker", partial(_rerank, name)
    return [
        *inputs.on([TWITTER], title, rerank, target=target, relison=relison),
        *inputs.on([*inputs.SIZES, *_AWKWARD], title, rerank, repeats=1),
        *inputs.on(
            [TWITTER, *inputs.SIZES],
            f"weakties recommend --reranker {name}",
            partial(_command, name),
            repeats=1,
            warm_up=False,
        ),
    ]


_MEASURES = "three structure measures"
_NETWORKX = ("NetworkX", rivals.networkx_structure)
JOBS = [
    *(job for name, times in _RERANKERS.items() for job in _reranker_jobs(name, *times)),
    *inputs.on([TWITTER], _MEASURES, _measure, _NETWORKX, target=0.15, relison=24),
    *inputs.on(["facebook"], _MEASURES, _measure, ("scikit-network", rivals.sknetwork_structure)),
    *inputs.on([*inputs.SIZES, *_AWKWARD], _MEASURES, _measure),
    *inputs.on([TWITTER, *inputs.SIZES], "communities", _detect),
]
