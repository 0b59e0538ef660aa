"""The recommenders that `lambdamart` combines by default."""

from collections.abc import Sequence
from typing import Any

from recommenders.base import Recommender
from recommenders.graph import Graph
from recommenders.models.baselines import Trending
from recommenders.models.content import TopicAuthority, Twittomender
from recommenders.models.factorisation import IMF
from recommenders.models.friends import Cosine, Jaccard, ResourceAllocation
from recommenders.models.graph_filter import GraphFilter
from recommenders.models.knn import ItemKNN, UserKNN
from recommenders.models.retrieval import BM25, VSM
from recommenders.models.simclusters import SimClusters
from recommenders.models.walks import Money, PageRank, RP3Beta

_RICH: dict[str, Any] = {"iterations": 6, "log_weights": True, "self_links": True}
_ALIKE = VSM(query="both", document="both", weighted=True)

_LINK_SAMPLERS = (
    IMF(factors=256, alpha=10, regularisation=100, reverse=0.5, **_RICH),
    UserKNN(similarity=_ALIKE),
    BM25(),
    RP3Beta(orientation="both", alpha=0.5, beta=0.1),
)
_LINK_FEATURES = (
    IMF(factors=128, alpha=5, regularisation=25, reverse=1, **_RICH),
    IMF(factors=32, alpha=20, regularisation=100, reverse=0.3, **_RICH),
    IMF(factors=200, iterations=6),
    GraphFilter(factors=64, orientation="both"),
    SimClusters(),
    UserKNN(similarity=VSM(query="both", weighted=True), neighbours=15),
    UserKNN(similarity=Cosine(query="both", document="both", weighted=True), weighted=True),
    UserKNN(similarity=BM25(query="both", document="both")),
    ItemKNN(similarity=VSM(query="both", weighted=True), neighbours=100),
    Money(),
    Money(orientation="both", weighted=True),
    PageRank(orientation="both", weighted=True, restart=0.5, tolerance=0.1),
    ResourceAllocation(document="both"),
    BM25(document="both"),
    VSM(document="both"),
    Jaccard(query="out", document="out"),
    Cosine(query="in"),
)
_TIME_SAMPLERS = (Trending(), RP3Beta(orientation="both", half_life=0.25))
_TIME_FEATURES = (
    Trending(half_life=0.01),
    IMF(factors=64, alpha=10, regularisation=50, reverse=0.5, half_life=0.05, **_RICH),
    RP3Beta(orientation="both", half_life=0.05),
    Money(half_life=0.25),
    UserKNN(similarity=_ALIKE, half_life=0.25),
)
_POST_SAMPLERS = (TopicAuthority(budget=300),)
_POST_FEATURES = (Twittomender(terms=50),)

SAMPLERS = (*_LINK_SAMPLERS, *_TIME_SAMPLERS, *_POST_SAMPLERS)
FEATURES = (*SAMPLERS, *_LINK_FEATURES, *_TIME_FEATURES, *_POST_FEATURES)


def for_data(parts: Sequence[Recommender], graph: Graph) -> list[Recommender]:
    """The defaults without what reads times or posts that the data lacks. Any others, whole."""
    if parts not in (SAMPLERS, FEATURES):
        return list(parts)
    idle: list[Recommender] = [] if graph.has_times else [*_TIME_SAMPLERS, *_TIME_FEATURES]
    idle += [] if graph.posts_so_far else [*_POST_SAMPLERS, *_POST_FEATURES]
    return [part for part in parts if part not in idle]
