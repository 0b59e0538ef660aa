"""Nearest neighbours, with any retrieval or friends-of-friends model as the similarity."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, cast

import numpy as np
import scipy.sparse as sp
from pydantic import Field, SerializationInfo, field_serializer, field_validator

from recommenders.base import RECOMMENDERS, Grid, Recommender, link_grid
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times, cache_misses
from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array
from recommenders.models.friends import Cosine
from recommenders.models.shared_neighbours import SharedNeighbours
from recommenders.models.weighing import ReadsWeights
from recommenders.randomness import stream
from recommenders.scores import LazyScores, ProductScores, Scores

SimilarUsers = Callable[[Array], sp.csr_array]


class NearestNeighbours(ReadsWeights):
    """Scores through each user's most similar users."""

    grid: ClassVar[Grid] = {"neighbours": (10, 25, 50, 100, 200, 300)}
    alike: ClassVar[dict[str, Any]]
    """What the similarity's parameters default to here, in place of its own defaults."""

    similarity: Annotated[Recommender, RECOMMENDERS.validator] = Field(
        Cosine(), validate_default=True
    )
    """Any retrieval or friends-of-friends model. Unless it says otherwise, it ignores weights."""
    neighbours: int
    weighted: bool = False
    """Use the weights of the links that lead to a candidate."""

    @field_validator("similarity", mode="before")
    @classmethod
    def _cosine_unless_named(cls, choice: Any) -> Any:
        return {"name": Cosine.name, **choice} if isinstance(choice, Mapping) else choice

    @field_validator("similarity")
    @classmethod
    def _with_defaults(cls, similarity: Recommender) -> Recommender:
        if not isinstance(similarity, SharedNeighbours):
            raise InputError(
                f"must be a retrieval or friends-of-friends model, not {similarity.name}."
            )
        stated = similarity.model_fields_set
        values = {
            key: value if key in stated else cls.alike.get(key, value) for key, value in similarity
        }
        # Built without validation, so that tuning can still tell which parameters were stated.
        return cast(Any, similarity).model_construct(set(stated), **values)

    @field_serializer("similarity")
    def _as_table(self, similarity: Recommender, info: SerializationInfo) -> dict[str, Any]:
        table = similarity.table()
        if not info.exclude_defaults:
            return table
        usual = self._with_defaults(cast(Any, similarity).model_construct()).table()
        return {
            key: value
            for key, value in table.items()
            if value != usual.get(key) or (key == "name" and value != Cosine.name)
        }

    def grids(self, graph: Graph) -> list[Grid]:
        inner = [
            {f"similarity.{key}": values for key, values in grid.items()}
            for grid in self.similarity.grids(graph)
        ]
        return self.with_time_grid(graph, [*inner, {**self.grid, **link_grid(graph)}])

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        paths = share * self.neighbours * graph.follows.nnz
        similar = sum(self.similarity.core_seconds(graph, share).values())
        budget = (
            "lower similarity.budget"
            if getattr(self.similarity, "budget", 0)
            else "similarity.budget, such as 300"
        )
        return {
            f"Give {self.name} a {budget}": similar,
            f"Give {self.name} fewer neighbours": paths * 2.5e-9 * cache_misses(graph.user_count),
        }

    def similar_users(self, graph: Graph, seed: int) -> SimilarUsers:
        """From sorted users to a matrix whose rows hold their most similar users."""
        others, precedence_key = (
            CandidateFilter.for_similar_users(graph),
            stream(seed, "neighbours"),
        )
        similarities = self.similarity.fit(graph, seed)
        return partial(
            similarities.top_matrix, self.neighbours, others, precedence_key=precedence_key
        )


class UserKNN(NearestNeighbours):
    """Whom the users most like you follow.

    Σ sim(u, w) · weight(w→v), over u's most similar users w.
    """

    name = "user_knn"
    alike: ClassVar[dict[str, Any]] = {"query": "out", "document": "out", "weighted": False}
    neighbours: int = Field(100, ge=1, le=2000)
    """How many similar users count."""

    def fit(self, graph: Graph, seed: int) -> Scores:
        similar, follows = self.similar_users(graph, seed), self.neighbours_in(graph, "out")
        return LazyScores(partial(through_similar_users, similar, follows))


class ItemKNN(NearestNeighbours):
    """The users most like those whom you follow.

    Σ weight(u→w) · sim(w, v), over the w that u follows and that have v among their most similar.
    """

    name = "item_knn"
    alike: ClassVar[dict[str, Any]] = {"query": "in", "document": "in", "weighted": False}
    neighbours: int = Field(290, ge=1, le=2000)
    """How many similar users count for each followed user."""

    def fit(self, graph: Graph, seed: int) -> Scores:
        similar, follows = self.similar_users(graph, seed), self.neighbours_in(graph, "out")
        # One batch: each further one would find the neighbours of every hub again.
        return LazyScores(partial(_through_followees, similar, follows), graph.user_count + 1)


def through_similar_users(similar: SimilarUsers, follows: sp.csr_array, users: Array) -> Scores:
    return ProductScores(similar(users), follows)


def _through_followees(similar: SimilarUsers, follows: sp.csr_array, users: Array) -> Scores:
    return ProductScores(follows, similar(np.flatnonzero(np.bincount(follows[users].indices))))
