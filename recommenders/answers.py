"""Checking the lists that a plug-in returns. Kernels and measures take them on trust."""

from typing import Any

import numpy as np

from recommenders.candidates import CandidateFilter
from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, as_input, kernel
from recommenders.lists import NOBODY, Lists

_FINE, _GAP, _NO_USER, _TWICE, _OUTSIDE = range(5)
_FAULTS = {
    _GAP: "has a gap before place {place}. A short list ends in −1.",
    _NO_USER: "holds {candidate}, which is no user's index.",
    _TWICE: "holds {candidate} twice.",
    _OUTSIDE: "holds {candidate}, who is not in its pool. Return candidates, not their places.",
}


def checked_pool(lists: Lists, graph: Graph, allowed: CandidateFilter) -> Lists:
    """A recommender's lists."""
    _require_sound(lists, lists, graph)
    _require_allowed(lists, graph, allowed)
    unscored = ~np.isfinite(lists.scores[lists.filled])
    _refuse_any(unscored, lists, graph, "whose score is not a finite number")
    return lists


def checked_choice(
    answer: Any, pool: Lists, k: int, graph: Graph, beyond: CandidateFilter | None = None
) -> Lists:
    """A reranker's lists: from the pool, or from whoever is allowed `beyond` it."""
    if not isinstance(answer, Lists):
        raise InputError(f"`rerank` must return Lists, not {type(answer).__name__}.")
    candidates, scores = np.asarray(answer.candidates), np.asarray(answer.scores)
    shape = (graph.user_count, k)
    for what, part, kinds in (("candidates", candidates, "iu"), ("scores", scores, "iuf")):
        if part.shape != shape:
            raise InputError(
                f"its {what} must have a row for each user and k places, shape {shape}, "
                f"not {part.shape}."
            )
        if part.dtype.kind not in kinds:
            numbers = "numbers" if "f" in kinds else "users' indices"
            raise InputError(f"its {what} must be {numbers}, not {part.dtype}.")
    given = Lists(candidates, scores)
    # Copies, since the reranker may use its arrays again.
    lists = Lists(candidates.astype(np.int32, order="C"), scores.astype(np.float64, order="C"))
    _require_sound(given, pool if beyond is None else lists, graph)
    if beyond is not None:
        _require_allowed(lists, graph, beyond)
        unasked = (lists.filled & ~pool.filled[:, :1])[lists.filled]
        _refuse_any(unasked, lists, graph, "but a user with an empty pool gets no list")
    return lists


def _require_allowed(lists: Lists, graph: Graph, allowed: CandidateFilter) -> None:
    _refuse_any(~allowed.allows(lists.links()), lists, graph, "who may not be recommended to it")


def _refuse_any(wrong: Array, lists: Lists, graph: Graph, fault: str) -> None:
    if wrong.any():
        links = lists.links()
        user, other = (graph.labels[end[wrong.argmax()]] for end in (links.sources, links.targets))
        raise InputError(f"the list of user {user} holds {other}, {fault}.")


def _require_sound(lists: Lists, pool: Lists, graph: Graph) -> None:
    candidates = as_input(lists.candidates, np.int64)
    fault, user, place = _first_fault(candidates, as_input(pool.candidates))
    if fault != _FINE:
        index = candidates[user, place]
        candidate = index if fault == _NO_USER else graph.labels[index]
        cause = _FAULTS[fault].format(place=place + 1, candidate=candidate)
        if fault == _OUTSIDE and index == user:
            cause = "holds the user itself."
        raise InputError(f"the list of user {graph.labels[user]} {cause}")


@kernel
def _first_fault(candidates: Array, pool: Array) -> tuple[int, int, int]:
    count = len(candidates)
    offered_to, listed_for = np.full(count, -1), np.full(count, -1)
    for user in range(count):
        for candidate in pool[user]:
            if 0 <= candidate < count:
                offered_to[candidate] = user
        for place, candidate in enumerate(candidates[user]):
            if candidate == NOBODY:
                continue
            if not 0 <= candidate < count:
                return _NO_USER, user, place
            if place and candidates[user, place - 1] == NOBODY:
                return _GAP, user, place
            if offered_to[candidate] != user:
                return _OUTSIDE, user, place
            if listed_for[candidate] == user:
                return _TWICE, user, place
            listed_for[candidate] = user
    return _FINE, 0, 0
