"""Learning to rank: boosted trees that combine the scores of other recommenders."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from recommenders.base import RECOMMENDERS, Fitted, Grid, Recommender
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times
from recommenders.evaluation.accuracy import relevant_counts
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, Rows, rows_of, thread_count
from recommenders.links import Links
from recommenders.models.factorisation import IMF
from recommenders.models.features import TRAIT_NAMES, describe
from recommenders.models.friends import Cosine, Jaccard, ResourceAllocation
from recommenders.models.knn import ItemKNN, UserKNN
from recommenders.models.pools import PooledScores, Sampler
from recommenders.models.retrieval import BM25, VSM
from recommenders.models.walks import Money, PageRank
from recommenders.randomness import stream, uniforms
from recommenders.scores import Scores

if TYPE_CHECKING:
    import lightgbm

_FOLDS = 5
_MOST_USERS_A_FOLD = 20_000

_RICH: dict[str, Any] = {"iterations": 6, "log_weights": True, "self_links": True}
_BROAD_IMF = IMF(factors=256, alpha=10, regularisation=100, reverse=0.5, **_RICH)
_ALIKE = VSM(query="both", document="both", weighted=True)
_SAMPLERS = (_BROAD_IMF, UserKNN(similarity=_ALIKE), BM25())
_FEATURES = (
    *_SAMPLERS,
    IMF(factors=128, alpha=5, regularisation=25, reverse=1, **_RICH),
    IMF(factors=200, iterations=6),
    UserKNN(similarity=VSM(query="both", weighted=True), neighbours=15),
    UserKNN(similarity=Cosine(query="both", document="both", weighted=True), weighted=True),
    ItemKNN(similarity=VSM(query="both", weighted=True), neighbours=100),
    Money(),
    Money(orientation="both", weighted=True),
    PageRank(orientation="both", weighted=True, restart=0.5, tolerance=0.1),
    ResourceAllocation(document="both"),
    VSM(document="both"),
    Jaccard(query="out", document="out"),
    Cosine(query="in"),
)

Several = Annotated[tuple[Recommender, ...], *RECOMMENDERS.list_field]


class _Examples(NamedTuple):
    table: Array
    is_link: Array
    pool_sizes: Array


@dataclass(frozen=True, eq=False)
class RankedScores(PooledScores):
    """The mean of a pair's scaled features, plus what the trees add to it."""

    graph: Graph
    features: list[str]
    parts: Mapping[str, Scores]
    """The fitted samplers and features, by their text."""
    trees: "lightgbm.Booster | None"
    """None where the network gave nothing to learn from."""
    age: int
    """How many steps ago the trees were grown."""

    def of_pairs(self, wanted: Rows) -> Array:
        table = describe(self.graph, [self.parts[each] for each in self.features], wanted)
        if self.trees is None or not len(table):
            return _blend(table)
        return _blend(table) + self.trees.predict(table, num_threads=thread_count())

    def importance(self) -> pd.Series | None:
        if self.trees is None or not (gains := self.trees.feature_importance("gain")).any():
            return None
        shares = pd.Series(gains / gains.sum(), [*self.features, *TRAIT_NAMES], name="gain")
        return shares.sort_values(ascending=False, kind="stable")

    def carried_over(self, earlier: Array) -> "RankedScores":
        parts = {text: part.carried_over(earlier) for text, part in self.parts.items()}
        return replace(self, parts={text: part for text, part in parts.items() if part})


def _blend(table: Array) -> Array:
    return table[:, : -len(TRAIT_NAMES)].mean(axis=1, dtype=np.float64)


class LambdaMART(Recommender):
    """Boosted trees that learn to combine other recommenders (Burges 2010).

    The samplers propose a pool of candidates for each user, and the features score them. To learn,
    it hides a fifth of the network's linked pairs and fits its parts on the rest.
    """

    name = "lambdamart"
    grid: ClassVar[Grid] = {"leaves": (4, 10)}
    samplers: Several = _SAMPLERS
    """The recommenders that propose candidates. As text: bm25(b=0.2)+imf."""
    pool: int = Field(40, ge=1, le=1000)
    """How many candidates each sampler proposes."""
    features: Several = _FEATURES
    """The recommenders whose scores describe a candidate."""
    examples: int = Field(5000, ge=1, le=10**6)
    """Other fifths are hidden in turn until there are this many pools to learn from."""
    trees: int = Field(200, ge=1, le=10_000)
    """How many trees to grow."""
    leaves: int = Field(10, ge=2, le=1024)
    """The most leaves of a tree."""
    learning_rate: float = Field(0.08, gt=0, le=1)
    """How much each tree counts."""
    refit_every: int = Field(5, ge=1)
    """In a simulation, grow new trees at every so many steps. The parts are refitted at each."""

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        def parts(share: float, is_refit: bool) -> float:
            # As a feature, `imf` scores only the pools.
            uses = [(part, share) for part in self.samplers]
            uses += [(part, 0 if isinstance(part, IMF) else share) for part in self.features]
            return sum(sum(p.core_seconds(graph, s, is_refit).values()) for p, s in uses)

        learners = min(1, _MOST_USERS_A_FOLD / max(graph.user_count, 1))
        learning = parts(learners, False) / (self.refit_every if is_refit else 1)
        pairs = share * graph.user_count * self.pool * len(self.samplers)
        return {
            "Give lambdamart samplers and features with a budget": parts(share, is_refit)
            + learning,
            "Give lambdamart a smaller pool, or fewer trees": pairs * self.trees * 2e-8,
        }

    def fit(self, graph: Graph, seed: int) -> Scores:
        trees = self._learn(graph, seed)
        return self._scores(graph, self._fit_parts(graph, seed, {}), trees, 0)

    def refit(self, graph: Graph, seed: int, previous: Scores) -> Scores:
        if not isinstance(previous, RankedScores):
            return self.fit(graph, seed)
        age = (previous.age + 1) % self.refit_every
        trees = previous.trees if age else self._learn(graph, seed)
        return self._scores(graph, self._fit_parts(graph, seed, previous.parts), trees, age)

    def _fit_parts(
        self, graph: Graph, seed: int, previous: Mapping[str, Scores]
    ) -> dict[str, Scores]:
        parts = {str(part): part for part in (*self.samplers, *self.features)}
        return {
            text: Fitted.of(part, graph, seed, previous.get(text)).scores
            for text, part in parts.items()
        }

    def _scores(
        self, graph: Graph, parts: dict[str, Scores], trees: "lightgbm.Booster | None", age: int
    ) -> RankedScores:
        sampler = Sampler([parts[str(each)] for each in self.samplers], self.pool)
        return RankedScores(sampler, graph, list(map(str, self.features)), parts, trees, age)

    def _learn(self, graph: Graph, seed: int) -> "lightgbm.Booster | None":
        links = graph.links()
        # Both directions are hidden together: a link whose reverse stays is no candidate.
        pairs = links.lower_first()
        folds = (uniforms(stream(seed, "folds"), pairs.sources, pairs.targets) * _FOLDS).astype(int)
        lots, count = [], 0
        for fold in np.unique(folds):
            if count < self.examples:
                lots.append(self._examples(graph, links[folds == fold], seed))
                count += len(lots[-1].pool_sizes)
        if not count:
            return None
        return self._grow(_Examples(*map(np.concatenate, zip(*lots, strict=True))), seed)

    def _examples(self, graph: Graph, hidden: Links, seed: int) -> _Examples:
        """The pools that hold a hidden link, described without those links."""
        known = graph.without_links(hidden)
        future = Graph.from_links(graph.labels, hidden, graph.directed)
        allowed = CandidateFilter.for_links(known)
        users = np.flatnonzero(relevant_counts(future, allowed))
        drawn = np.argsort(uniforms(stream(seed, "examples"), users))[:_MOST_USERS_A_FOLD]
        scores = self._scores(known, self._fit_parts(known, seed, {}), None, 0)
        pools = scores.sampler.pools(allowed, np.sort(users[drawn]), stream(seed, "ties"))
        has_link = (pools * future.follows).sum(axis=1) > 0
        pools = (pools * has_link[:, None]).tocsr()
        pools.eliminate_zeros()
        table = describe(known, [scores.parts[each] for each in scores.features], rows_of(pools))
        return _Examples(
            table, future.has(Links(*pools.nonzero())), np.diff(pools.indptr)[has_link]
        )

    def _grow(self, examples: _Examples, seed: int) -> "lightgbm.Booster":
        import lightgbm

        settings = {
            "objective": "lambdarank",
            "lambdarank_truncation_level": 20,
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            # Hidden links are only like future ones, so the trees are held to what should carry
            # over: few and large leaves, and a higher score never counts against a candidate.
            "monotone_constraints": [1] * len(self.features) + [0] * len(TRAIT_NAMES),
            "min_data_in_leaf": 200,
            "lambda_l2": 10,
            "feature_fraction": 0.3,
            "max_bin": 63,
            "feature_pre_filter": False,
            "seed": stream(seed, "trees") % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": thread_count(),
            "verbosity": -1,
        }
        table, is_link, pool_sizes = examples
        data = lightgbm.Dataset(table, is_link, group=pool_sizes, init_score=_blend(table))
        return lightgbm.train(settings, data, self.trees)
