"""Nearest neighbours, with any retrieval or friends-of-friends model as the similarity."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field, SerializationInfo, field_serializer, field_validator

from recommenders.base import RECOMMENDERS, Grid, Recommender, link_grid
from recommenders.candidates import CandidateFilter
from recommenders.compiled import Array
from recommenders.errors import InputError
from recommenders.graph import Graph
from recommenders.models.friends import Cosine
from recommenders.models.shared_neighbours import SharedNeighbours
from recommenders.randomness import stream
from recommenders.scores import LazyScores, ProductScores, Scores


class NearestNeighbours(Recommender):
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
        return similarity.model_construct(set(stated), **values)

    @field_serializer("similarity")
    def _as_table(self, similarity: Recommender, info: SerializationInfo) -> dict[str, Any]:
        table = similarity.table()
        if not info.exclude_defaults:
            return table
        usual = self._with_defaults(similarity.model_construct()).table()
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
        return [*inner, {**self.grid, **link_grid(graph)}]

    def nearest(self, graph: Graph, similarities: Scores, seed: int, users: Array) -> sp.csr_array:
        """Row u, for each of `users`, holds its similarity to its most similar users."""
        anyone = CandidateFilter.for_similar_users(graph)
        return similarities.top_matrix(self.neighbours, anyone, users, stream(seed, "neighbours"))


class UserKNN(NearestNeighbours):
    """Whom the users most like you follow.

    Σ sim(u, w) · weight(w→v), over u's most similar users w.
    """

    name = "user_knn"
    alike: ClassVar[dict[str, Any]] = {"query": "out", "document": "out", "weighted": False}
    neighbours: int = Field(100, ge=1, le=2000)
    """How many similar users count."""

    def fit(self, graph: Graph, seed: int) -> Scores:
        return LazyScores(partial(self._scores, graph, self.similarity.fit(graph, seed), seed))

    def _scores(self, graph: Graph, similarities: Scores, seed: int, users: Array) -> Scores:
        nearest = self.nearest(graph, similarities, seed, users)
        return ProductScores(nearest, graph.neighbours("out", self.weighted))


class ItemKNN(NearestNeighbours):
    """The users most like those whom you follow.

    Σ weight(u→w) · sim(w, v), over the w that u follows and that have v among their most similar.
    """

    name = "item_knn"
    alike: ClassVar[dict[str, Any]] = {"query": "in", "document": "in", "weighted": False}
    neighbours: int = Field(290, ge=1, le=2000)
    """How many similar users count for each followed user."""

    def fit(self, graph: Graph, seed: int) -> Scores:
        for_users = partial(self._scores, graph, self.similarity.fit(graph, seed), seed)
        # One batch: each further one would find the neighbours of every hub again.
        return LazyScores(for_users, batch_size=graph.user_count + 1)

    def _scores(self, graph: Graph, similarities: Scores, seed: int, users: Array) -> Scores:
        follows = graph.neighbours("out", self.weighted)
        followed = np.flatnonzero(np.bincount(follows[users].indices))
        return ProductScores(follows, self.nearest(graph, similarities, seed, followed))
