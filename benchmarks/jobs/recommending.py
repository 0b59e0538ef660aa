"""Everyone's top 10 under each recommender, fitting included."""

import heapq
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from benchmarks import inputs
from benchmarks.job import DATA, Job, Work
from recommenders import RECOMMENDERS, Graph
from recommenders.compiled import thread_count
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from simulator.data.synthetic.settings import SyntheticSettings

TWITTER = DataSettings(edges=DATA / "twitter_1month/train.tsv")
COLLEGE = DataSettings(edges=DATA / "collegemsg/CollegeMsg.txt.gz", directed=False)
SOME_USERS = np.arange(0, 9000, 20)


def _ours(choice: str, data: DataSettings = TWITTER, users: Any = None) -> Work:
    graph, recommender = load_dataset(data).graph, RECOMMENDERS.build(choice)
    recommender.recommend(Graph.from_pairs([(user, (user + 1) % 9) for user in range(9)]))
    # A fresh graph each time, so that its cached transposes are paid for.
    return lambda: recommender.recommend(replace(graph), users=users)


def _implicit(factorise: bool) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import CosineRecommender
    from threadpoolctl import threadpool_limits

    follows = sp.csr_matrix(load_dataset(TWITTER).graph.neighbours("out", weighted=False))
    threadpool_limits(1, "blas")
    # Its nearest-neighbour model warns about a matrix of its own making.
    warnings.filterwarnings("ignore", "Method expects CSR input")

    def work() -> object:
        model = (
            AlternatingLeastSquares(300, 150, alpha=41, num_threads=thread_count())
            if factorise
            else CosineRecommender(290, num_threads=thread_count())
        )
        model.fit(follows, show_progress=False)
        return model.recommend(np.arange(follows.shape[0]), follows, 10)

    return work


def _sparse_dot_topn() -> Work:
    """It cannot filter, so barred pairs get a large negative score through one more factor."""
    from sparse_dot_topn import sp_matmul_topn

    graph = load_dataset(TWITTER).graph

    def work() -> object:
        fresh = replace(graph)
        scores: Any = RECOMMENDERS.build("bm25").fit(fresh, 0)
        oneself = sp.eye_array(graph.user_count, format="csr")
        barred = fresh.neighbours("both", weighted=False) + oneself
        query = sp.csr_matrix(sp.hstack([scores.query, barred], format="csr"))
        terms = sp.csr_matrix(sp.vstack([scores.terms, -1e9 * oneself], format="csr"))
        return sp_matmul_topn(query, terms, 10, 0.0, sort=True, n_threads=thread_count())

    return work


def _networkx_adamic_adar() -> Work:
    import networkx as nx

    network = load_dataset(COLLEGE).graph.to_networkx()

    def top(user: str) -> object:
        near = {far for friend in network[user] for far in network[friend]}
        pairs = [(user, other) for other in near - {user, *network[user]}]
        return heapq.nlargest(10, nx.adamic_adar_index(network, pairs), lambda found: found[2])

    return lambda: [top(user) for user in network]


def _sknetwork_pagerank() -> Work:
    from sknetwork.ranking import PageRank

    follows = sp.csr_matrix(load_dataset(TWITTER).graph.neighbours("out", weighted=False))
    model = PageRank(0.7, solver="RH", n_iter=21)
    return lambda: [
        np.argpartition(-model.fit_predict(follows, {user: 1}), 10)[:10] for user in SOME_USERS
    ]


def _job(name: str, target: float, relison: float | None = None, **options: Any) -> Job:
    return Job(name, partial(_ours, name), target, relison, **options)


def _on_synthetic(choice: str, size: str) -> Work:
    return _ours(
        choice, DataSettings(synthetic=SyntheticSettings(users=inputs.SIZES[size], posts=0))
    )


_PLAIN = ["bm25", "extreme_bm25", "bir", "qljm", "qld", "qll", "vsm"]
_FRIENDS = ["common_neighbours", "adamic_adar", "resource_allocation", "jaccard", "cosine"]
# One of each kernel. Exact walks and factor scores grow with the square of the users.
_SCALABLE = [
    *["bm25", "popularity", "random", "user_knn", "item_knn"],
    *["money:budget=2000", "pagerank:budget=2000", "imf:factors=64,shortlist=200"],
]

# Where RELISON's time is known as a range for a family, its fastest stands for each member.
JOBS = [
    *(_job(name, 0.15, 4.3) for name in _PLAIN + _FRIENDS),
    *(_job(name, 0.2, 14) for name in ["pl2", "dfree", "dfree_klim", "dlh", "dph"]),
    _job("popularity", 0.05, 32),
    _job("random", 0.05),
    _job("user_knn", 0.5, 12),
    _job("item_knn", 0.5, 11, rival=("implicit", partial(_implicit, False)), repeats=3),
    _job("pagerank", 6, 6000, repeats=2),
    _job("money", 6, 5500, repeats=2),
    _job("katz", 6, repeats=2),
    _job("local_path", 6, repeats=2),
    _job("imf", 15, 6500, rival=("implicit", partial(_implicit, True)), repeats=1, warm_up=False),
    _job("lambdamart", 180, repeats=1, warm_up=False),
    Job(
        "adamic_adar on collegemsg, undirected",
        partial(_ours, "adamic_adar", COLLEGE),
        rival=("NetworkX", _networkx_adamic_adar),
        repeats=1,
    ),
    Job(
        f"pagerank for {len(SOME_USERS)} users",
        partial(_ours, "pagerank", users=SOME_USERS),
        rival=("scikit-network", _sknetwork_pagerank),
        repeats=2,
    ),
    Job(
        "bm25, beside a sparse top-n product",
        partial(_ours, "bm25"),
        rival=("sparse_dot_topn", _sparse_dot_topn),
    ),
    *(
        inputs.at_size(choice, size, partial(_on_synthetic, choice))
        for choice in _SCALABLE
        for size in inputs.SIZES
    ),
]
