"""The scores of embeddings: the dot product of a user's vector and a candidate's."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, Rows, as_input, in_parallel
from recommenders.kernels.vectors import dots
from recommenders.scores import BlockUse, DenseScores, block_size

Labelled: TypeAlias = pd.DataFrame | Mapping[Hashable, Any]

# Sums of products of larger numbers could overflow float32.
_LARGEST = 1e15


@dataclass(frozen=True, eq=False)
class VectorScores(DenseScores):
    """The dot product of a user's vector and a candidate's, in float32.

    Rows are in the order of `graph.labels`. For vectors from elsewhere, use `by_label`.
    """

    users: Array
    candidates: Array
    scored_users: Array | None = None
    """A mask of the users who get a list. None is everyone."""
    scored_candidates: Array | None = None
    """A mask of the candidates who may be listed. None is everyone."""

    def __post_init__(self) -> None:
        for side in ("users", "candidates"):
            if isinstance(getattr(self, side), pd.DataFrame | Mapping):
                raise InputError(
                    f"its {side}' vectors have labels, which may be in another order than the "
                    "network's. Use VectorScores.by_label(graph, ...)."
                )
            vectors = _checked(getattr(self, side), side)
            object.__setattr__(self, side, vectors)
            mask = getattr(self, f"scored_{side}")
            mask = np.ones(len(vectors), bool) if mask is None else np.asarray(mask)
            if mask.dtype != bool or mask.shape != (len(vectors),):
                raise InputError(f"its scored_{side} must be true or false for each of the rows.")
            object.__setattr__(self, f"scored_{side}", mask)
        if self.users.shape != self.candidates.shape:
            raise InputError(
                f"its users' vectors have shape {self.users.shape} and its candidates' "
                f"{self.candidates.shape}, but both need a row for each user, of one length."
            )

    @classmethod
    def by_label(
        cls,
        graph: Graph,
        users: Labelled,
        candidates: Labelled | None = None,
        *,
        cosine: bool = False,
    ) -> "VectorScores":
        """From tables whose index holds the users' labels, or from dicts, in any order.

        Labels match as text. A user without a vector is unscored, and other labels are skipped.
        Without `candidates`, a user has one vector for both roles.

        >>> graph = Graph.from_pairs([("ann", "bo"), ("cy", "bo")])
        >>> scores = VectorScores.by_label(graph, {"cy": [0, 2], "ann": [3, 4]}, cosine=True)
        >>> scores.users.astype(float).round(1).tolist(), scores.scored_users.tolist()
        ([[0.6, 0.8], [0.0, 0.0], [0.0, 1.0]], [True, False, True])
        """
        own = _in_order(graph, users, "users", cosine)
        others = own if candidates is None else _in_order(graph, candidates, "candidates", cosine)
        return cls(own[0], others[0], own[1], others[1])

    def each_block(self, users: Array, user_count: int, use: BlockUse) -> None:
        has_list, may_be_listed = self._masks(user_count)
        unscored = np.flatnonzero(~may_be_listed)
        # BLAS rounds a row by its place in the block. So a user always sits in the same place of
        # a block of the same shape, whoever else is asked for.
        size = min(block_size(user_count), 256)
        users = users[has_list[users]]
        users = users[np.argsort(users % size, kind="stable")]
        places = users % size
        turns = np.arange(len(users)) - np.searchsorted(places, places)
        seating = np.full((turns.max(initial=-1) + 1, size), -1, np.int32)
        seating[turns, places] = users

        def work(part: int, parts: int) -> None:
            block = np.empty((size, user_count), np.float32)
            for seats in seating[part::parts]:
                np.matmul(self.users[seats], self.candidates.T, out=block)
                block[:, unscored] = np.nan
                use(seats[seats >= 0], block if seats.min() >= 0 else block[seats >= 0])

        with threadpool_limits(1, "blas"):
            in_parallel(work)

    def of_pairs(self, wanted: Rows) -> Array:
        has_list, may_be_listed = self._masks(len(wanted.starts) - 1)
        scores = np.empty(len(wanted.items))
        in_parallel(dots, as_input(self.users), as_input(self.candidates), wanted, scores)
        scores[~np.repeat(has_list, np.diff(wanted.starts)) | ~may_be_listed[wanted.items]] = np.nan
        return scores

    def carried_over(self, earlier: Array) -> "VectorScores":
        """A new user's vectors are 0, and it is unscored."""
        stays = earlier >= 0
        sides = (side[earlier] * stays[:, None] for side in (self.users, self.candidates))
        masks = (mask[earlier] & stays for mask in self._masks(len(self.users)))
        return VectorScores(*sides, *masks)

    def _masks(self, user_count: int) -> tuple[Array, Array]:
        # Kernels do not check bounds, so a plug-in's slip must be caught before they run.
        if len(self.users) != user_count:
            raise InputError(
                f"its vectors have {len(self.users):,} rows, but the network has {user_count:,} "
                "users. VectorScores.by_label(graph, ...) puts each user's in its row."
            )
        return np.asarray(self.scored_users), np.asarray(self.scored_candidates)


def _checked(given: Any, side: str, labels: pd.Index | None = None) -> Array:
    try:
        vectors = np.asarray(given)
    except ValueError:
        raise InputError(f"its {side}' vectors must all have one length.") from None
    if vectors.ndim != 2 or not vectors.shape[1] or vectors.dtype.kind not in "biuf":
        raise InputError(
            f"its {side}' vectors must be a dense array of numbers with a row for each user, not "
            f"{type(given).__name__} of shape {vectors.shape} and type {vectors.dtype}."
        )
    if not all(
        abs(float(end)) <= _LARGEST for end in (vectors.min(initial=0), vectors.max(initial=0))
    ):
        row, place = np.argwhere(~(np.abs(vectors, dtype=float) <= _LARGEST))[0]
        whose = f"row {row}" if labels is None else f"the one for {labels[row]}"
        raise InputError(
            f"its {side}' vectors must hold numbers within ±10¹⁵, but {whose} holds "
            f"{vectors[row, place]}."
        )
    return np.ascontiguousarray(vectors, np.float32)


def _in_order(graph: Graph, given: Labelled, side: str, cosine: bool) -> tuple[Array, Array]:
    """A row for each user of the network, and a mask of those who have a vector."""
    if isinstance(given, pd.DataFrame):
        if given.index.equals(pd.RangeIndex(len(given))) and given.index.name is None:
            raise InputError(
                f"the table of its {side}' vectors has row numbers for an index, which may not be "
                "the users' labels. Use `set_index`, or `rename_axis('user')` if they are."
            )
        keys, values = list(given.index), given.to_numpy()
        if values.dtype == object and all(map(pd.api.types.is_numeric_dtype, given.dtypes)):
            values = given.to_numpy(float, na_value=np.nan)
    elif isinstance(given, Mapping):
        keys, values = list(given), list(given.values())
    else:
        raise InputError(
            f"its {side}' vectors must be a DataFrame with the labels for an index, or a dict, "
            f"not {type(given).__name__}."
        )
    labels = pd.Index(list(map(str, keys)), dtype=object)
    if labels.has_duplicates:
        raise InputError(
            f"its {side}' vectors have the label {labels[labels.duplicated()][0]} twice."
        )
    rows = labels.get_indexer(pd.Index(list(map(str, graph.labels)), dtype=object))
    found = rows >= 0
    if graph.user_count and not found.any():
        theirs = f"Theirs are like '{labels[0]}'" if len(labels) else "They have none"
        raise InputError(
            f"no label of its {side}' vectors is a user's. {theirs}, and the network's are like "
            f"'{graph.labels[0]}'."
        )
    vectors = _checked(values, side, labels)[rows]
    vectors[~found] = 0
    if cosine:
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=float))
        found &= lengths > 0
        vectors /= np.where(found, lengths, 1)[:, None]
    return vectors, found
