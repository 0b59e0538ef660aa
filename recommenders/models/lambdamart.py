"""Learning to rank: a learned combination of the scores of other recommenders."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from recommenders.base import RECOMMENDERS, Fitted, Grid, Recommender
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times
from recommenders.components.errors import InputError
from recommenders.evaluation.accuracy import relevant_counts
from recommenders.graph import Graph
from recommenders.hindsight import Rehearsal, random_folds, rewound, thinned
from recommenders.kernels.compiled import Array, Rows, rows_of
from recommenders.links import Links
from recommenders.models.factorisation import IMF
from recommenders.models.features import column_names, describe, traits_of
from recommenders.models.lambdamart_parts import FEATURES, SAMPLERS, for_data
from recommenders.models.pools import PooledScores, Sampler
from recommenders.models.ranker import Examples, Ranker, mean_of_features
from recommenders.randomness import stream, uniforms
from recommenders.scores import Scores

_CUTS = (7 / 8, 6 / 8, 5 / 8)
_MOST_USERS_A_FOLD = 20_000

Several = Annotated[tuple[Recommender, ...], *RECOMMENDERS.list_field]


@dataclass(frozen=True, eq=False)
class RankedScores(PooledScores):
    features: list[str]
    parts: Mapping[str, Scores]
    """The fitted samplers and features, by their text."""
    traits: pd.DataFrame
    ranker: Ranker | None = None
    """None where the network gave nothing to learn from. The features' mean then stands alone."""
    age: int = 0
    """How many steps ago the ranker learned."""

    @property
    def columns(self) -> list[str]:
        return column_names(self.features, self.traits)

    def table(self, pairs: Rows) -> Array:
        return describe([self.parts[each] for each in self.features], self.traits, pairs)

    def of_pairs(self, wanted: Rows) -> Array:
        if self.ranker is None:
            return mean_of_features(self.table(wanted), len(self.features))
        return self.ranker.scores(self.table(wanted))

    def importance(self) -> pd.Series | None:
        if self.ranker is None or not (influences := self.ranker.influences()).any():
            return None
        shares = pd.Series(influences / influences.sum(), self.columns, name="share")
        return shares.sort_values(ascending=False, kind="stable")

    def carried_over(self, earlier: Array) -> "RankedScores":
        parts = {text: part.carried_over(earlier) for text, part in self.parts.items()}
        return replace(self, parts={text: part for text, part in parts.items() if part})


class LambdaMART(Recommender):
    """Boosted trees that learn to combine other recommenders (Burges 2010).

    The samplers propose a pool of candidates for each user, and the features score them. To learn,
    it hides the latest links, or without times random ones, and fits its parts on the rest.
    """

    name = "lambdamart"
    grid: ClassVar[Grid] = {"leaves": (4, 10)}
    samplers: Several = SAMPLERS
    """The recommenders that propose candidates. As text: bm25(b=0.2)+imf."""
    pool: int = Field(40, ge=1, le=1000)
    """How many candidates each sampler proposes."""
    features: Several = FEATURES
    """The recommenders whose scores describe a candidate."""
    examples: int = Field(10_000, ge=1, le=10**6)
    """Other links are hidden in turn until there are this many pools to learn from."""
    trees: int = Field(100, ge=1, le=10_000)
    """How many trees to grow."""
    leaves: int = Field(10, ge=2, le=1024)
    """The most leaves of a tree."""
    learning_rate: float = Field(0.08, gt=0, le=1)
    """How much each tree counts."""
    refit_every: int = Field(5, ge=1)
    """In a simulation, learn anew at every so many steps. The parts are refitted at each."""

    def check_runnable(self, graph: Graph, recommend_followers: bool) -> None:
        for part in self._parts(graph).values():
            part.check_runnable(graph, recommend_followers)

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        samplers, features = (for_data(each, graph) for each in (self.samplers, self.features))

        def parts(share: float, is_refit: bool) -> float:
            # As a feature, `imf` scores only the pools.
            uses = [(part, share) for part in samplers]
            uses += [(part, 0 if isinstance(part, IMF) else share) for part in features]
            return sum(sum(p.core_seconds(graph, s, is_refit).values()) for p, s in uses)

        learners = min(1, _MOST_USERS_A_FOLD / max(graph.user_count, 1))
        learning = parts(learners, False) / (self.refit_every if is_refit else 1)
        pairs = share * graph.user_count * self.pool * len(samplers)
        return {
            "Give lambdamart samplers and features with a budget": parts(share, is_refit)
            + learning,
            "Give lambdamart a smaller pool, or fewer trees": pairs * self.trees * 2e-8,
        }

    def fit(self, graph: Graph, seed: int) -> Scores:
        ranker = self._learn(graph, seed)
        return replace(self._untaught(graph, seed, {}), ranker=ranker)

    def refit(self, graph: Graph, seed: int, previous: Scores) -> Scores:
        if not isinstance(previous, RankedScores):
            return self.fit(graph, seed)
        scores = self._untaught(graph, seed, previous.parts)
        # The columns change when agents write the first posts.
        age = (previous.age + 1) % self.refit_every if scores.columns == previous.columns else 0
        return replace(scores, ranker=previous.ranker if age else self._learn(graph, seed), age=age)

    def _parts(self, graph: Graph) -> dict[str, Recommender]:
        parts = [*for_data(self.samplers, graph), *for_data(self.features, graph)]
        return {str(part): part for part in parts}

    def _untaught(self, graph: Graph, seed: int, previous: Mapping[str, Scores]) -> RankedScores:
        graph = _with_typical_span(graph)
        parts = {
            text: Fitted.of(part, graph, seed, previous.get(text)).scores
            for text, part in self._parts(graph).items()
        }
        sampler = Sampler([parts[str(each)] for each in for_data(self.samplers, graph)], self.pool)
        features = [str(each) for each in for_data(self.features, graph)]
        for text in features:
            if type(parts[text]).of_pairs is Scores.of_pairs:
                raise InputError(f"lambdamart: features: {text} cannot score given pairs.")
        return RankedScores(sampler, features, parts, traits_of(graph))

    def _learn(self, graph: Graph, seed: int) -> Ranker | None:
        lots: list[Examples] = []
        count, key = 0, stream(seed, "folds")
        # Where the latest links teach nothing, as when all have one time, random ones are hidden.
        for rehearsals in (
            _latest_links(graph),
            chain(thinned(graph, key), random_folds(graph, key)),
        ):
            for rehearsal in () if count else rehearsals:
                lots.append(self._examples(*rehearsal, seed))
                if (count := count + len(lots[-1].pool_sizes)) >= self.examples:
                    break
        if not count:
            return None
        examples = Examples(*map(np.concatenate, zip(*lots, strict=True)))
        boosting = {
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "seed": stream(seed, "trees") % 2**31,
        }
        return Ranker.learned(examples, len(for_data(self.features, graph)), self.trees, boosting)

    def _examples(self, known: Graph, hidden: Graph, seed: int) -> Examples:
        """The pools that hold a hidden link, described without those links."""
        allowed = CandidateFilter.for_links(known)
        users = np.flatnonzero(relevant_counts(hidden, allowed))
        drawn = np.argsort(uniforms(stream(seed, "examples"), users))[:_MOST_USERS_A_FOLD]
        scores = self._untaught(known, seed, {})
        pools = scores.sampler.pools(allowed, np.sort(users[drawn]), stream(seed, "ties"))
        has_link = (pools * hidden.follows).sum(axis=1) > 0
        pools = (pools * has_link[:, None]).tocsr()
        pools.eliminate_zeros()
        is_link = hidden.has(Links(*pools.nonzero()))
        return Examples(scores.table(rows_of(pools)), is_link, np.diff(pools.indptr)[has_link])


def _latest_links(graph: Graph) -> Iterator[Rehearsal]:
    times = np.asarray(graph.events.times) if graph.has_times else np.empty(0)
    for time in np.unique([times[int(cut * len(times))] for cut in _CUTS if len(times)])[::-1]:
        if time > times[0]:
            yield rewound(graph, time)


def _with_typical_span(graph: Graph) -> Graph:
    """Twice the median age. One stray date would stretch the true span, and every half-life."""
    times = np.asarray(graph.events.times) if graph.has_times else np.empty(0)
    span = 2 * (times[-1] - times[len(times) // 2]) if len(times) else 0
    return graph.with_span(span) if span else graph
