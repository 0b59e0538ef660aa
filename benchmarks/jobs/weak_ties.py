"""Structure measures, communities and rerankers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import inputs
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS, RERANKERS, Communities, Graph
from recommenders.structure.measures import measure_structure
from simulator.preparation import find_communities


def _start(data: str) -> tuple[Graph, Communities]:
    settings, dataset = inputs.load(data)
    return dataset.graph, find_communities(settings, dataset)


def _rerank(name: str, data: str = "twitter_1month", own_communities: int = 0) -> Work:
    graph, communities = _start(data)
    if own_communities:
        communities = Communities.given(np.arange(graph.user_count) % own_communities)
    pool, reranker = RECOMMENDERS.build("bm25").recommend(graph, 100), RERANKERS.build(name)
    return lambda: reranker.rerank(replace(graph), pool, 10, communities)


def _extended(data: str) -> tuple[Graph, Communities]:
    graph, communities = _start(data)
    return graph.with_links(RECOMMENDERS.build("bm25").recommend(graph).links()), communities


def _measure(data: str) -> Work:
    graph, communities = _extended(data)
    return lambda: measure_structure(replace(graph), communities)


def _networkx_measure(data: str) -> Work:
    import networkx as nx

    graph, communities = _extended(data)
    network = graph.to_networkx()
    parts = [set(graph.labels[communities.of_user == part]) for part in range(communities.count)]
    return lambda: (nx.transitivity(network), nx.community.modularity(network, parts))


def _sknetwork_measure(data: str) -> Work:
    from scipy.sparse import csr_matrix
    from sknetwork.clustering import get_modularity
    from sknetwork.topology import get_clustering_coefficient

    graph, communities = _extended(data)
    matrix = csr_matrix(graph.neighbours("out", weighted=False))
    return lambda: (
        get_clustering_coefficient(matrix, parallelize=True),
        get_modularity(matrix, communities.of_user),
    )


def _detect(data: str) -> Work:
    graph = inputs.load(data)[1].graph
    return lambda: Communities.detect(replace(graph))


_AT_EACH_SIZE: dict[str, Callable[[str], Work]] = {
    "modularity reranker": partial(_rerank, "modularity"),
    "community_gini reranker": partial(_rerank, "community_gini"),
    "clustering reranker": partial(_rerank, "clustering"),
    "three structure measures": _measure,
    "communities": _detect,
}

JOBS = [
    Job("modularity reranker", partial(_rerank, "modularity"), target=0.15, relison=3.2),
    Job("community_gini reranker", partial(_rerank, "community_gini"), target=0.3, relison=7),
    Job("clustering reranker", partial(_rerank, "clustering"), target=6, relison=2600),
    Job(
        "community_gini reranker, 300 communities",
        partial(_rerank, "community_gini", own_communities=300),
    ),
    Job(
        "three structure measures",
        partial(_measure, "twitter_1month"),
        target=0.15,
        relison=24,
        rival=("NetworkX", partial(_networkx_measure, "twitter_1month")),
    ),
    Job(
        "three structure measures, facebook",
        partial(_measure, "facebook"),
        rival=("scikit-network", partial(_sknetwork_measure, "facebook")),
    ),
    Job("communities", partial(_detect, "twitter_1month")),
    *(
        inputs.at_size(name, size, prepare)
        for name, prepare in _AT_EACH_SIZE.items()
        for size in inputs.SIZES
    ),
]
