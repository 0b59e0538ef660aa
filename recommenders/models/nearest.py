"""Each user's most similar users, from the same kernel as recommendations."""

import numpy as np
import scipy.sparse as sp

from recommenders.candidates import CandidateFilter
from recommenders.compiled import Array
from recommenders.graph import Graph
from recommenders.lists import NOBODY
from recommenders.scores import Scores, matrix_of_lists
from recommenders.top_k import Selection


def nearest(
    graph: Graph, similarities: Scores, count: int, tie_key: int, users: Array
) -> sp.csr_array:
    """Row u, for each of the sorted `users`, holds its `count` highest scores for other users."""
    others = CandidateFilter.for_similar_users(graph)
    shape = (graph.user_count, min(count, graph.user_count))

    def lists_of(some: Array) -> tuple[Array, Array]:
        # Only the rows of this batch are touched, so only they take memory.
        neighbours, scores = np.empty(shape, np.int32), np.empty(shape)
        neighbours[some] = NOBODY
        similarities.select(Selection(some, others, tie_key, neighbours, scores))
        return neighbours[some], scores[some]

    return matrix_of_lists(graph.user_count, users, shape[1], lists_of)
