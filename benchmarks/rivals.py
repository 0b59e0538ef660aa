"""The same jobs as the best libraries do them. Each function takes a data set's name."""

import heapq
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from benchmarks import inputs
from benchmarks.job import Work
from recommenders import RECOMMENDERS, Graph
from recommenders.kernels.compiled import thread_count

SOME_USERS = np.arange(0, 9000, 20)


def _follows(graph: Graph) -> sp.csr_matrix:
    return sp.csr_matrix(graph.neighbours("out", weighted=False))


def _implicit(data: str, new_model: Callable[[], Any]) -> Work:
    from threadpoolctl import threadpool_limits

    follows = _follows(inputs.load(data).dataset.graph)
    threadpool_limits(1, "blas")

    def work() -> object:
        model = new_model()
        model.fit(follows, show_progress=False)
        return model.recommend(np.arange(follows.shape[0]), follows, 10)

    return work


def implicit_factors(data: str) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares

    threads = thread_count()
    return _implicit(data, lambda: AlternatingLeastSquares(300, 150, alpha=41, num_threads=threads))


def implicit_neighbours(data: str) -> Work:
    from implicit.nearest_neighbours import CosineRecommender

    # It warns about a matrix of its own making.
    warnings.filterwarnings("ignore", "Method expects CSR input")
    return _implicit(data, lambda: CosineRecommender(290, num_threads=thread_count()))


def sparse_top_n(data: str) -> Work:
    """It cannot filter, so barred pairs get a large negative score through one more factor."""
    from sparse_dot_topn import sp_matmul_topn

    graph = inputs.load(data).dataset.graph

    def work() -> object:
        fresh = replace(graph)
        scores: Any = RECOMMENDERS.build("bm25").fit(fresh, 0)
        oneself = sp.eye_array(graph.user_count, format="csr")
        barred = fresh.neighbours("both", weighted=False) + oneself
        query = sp.csr_matrix(sp.hstack([scores.query, barred], format="csr"))
        terms = sp.csr_matrix(sp.vstack([scores.terms, -1e9 * oneself], format="csr"))
        return sp_matmul_topn(query, terms, 10, 0.0, sort=True, n_threads=thread_count())

    return work


def networkx_adamic_adar(data: str) -> Work:
    import networkx as nx

    network = inputs.load(data).dataset.graph.to_networkx()

    def top(user: str) -> object:
        near = {far for friend in network[user] for far in network[friend]}
        pairs = [(user, other) for other in near - {user, *network[user]}]
        return heapq.nlargest(10, nx.adamic_adar_index(network, pairs), lambda found: found[2])

    return lambda: [top(user) for user in network]


def networkx_structure(data: str) -> Work:
    """It has two of our three measures."""
    import networkx as nx

    dataset, communities = inputs.load(data)
    network, labels = dataset.graph.to_networkx(), dataset.graph.labels
    parts = [set(labels[communities.of_user == part]) for part in range(communities.count)]
    return lambda: (nx.transitivity(network), nx.community.modularity(network, parts))


def sknetwork_structure(data: str) -> Work:
    """Two of our three measures, of undirected networks alone."""
    from sknetwork.clustering import get_modularity
    from sknetwork.topology import get_clustering_coefficient

    dataset, communities = inputs.load(data)
    matrix = _follows(dataset.graph)
    return lambda: (
        get_clustering_coefficient(matrix, parallelize=True),
        get_modularity(matrix, communities.of_user),
    )


def sknetwork_pagerank(data: str) -> Work:
    from sknetwork.ranking import PageRank

    follows = _follows(inputs.load(data).dataset.graph)
    model = PageRank(0.7, solver="RH", n_iter=21)
    return lambda: [
        np.argpartition(-model.fit_predict(follows, {user: 1}), 10)[:10] for user in SOME_USERS
    ]
