"""The Recommender and Reranker contracts, and their look-up by name."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from recommenders.answers import checked_choice, checked_pool
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import Times, added, warn_if_long
from recommenders.components.errors import InputError, naming
from recommenders.components.family import Component, Family, components_in, plugins_in
from recommenders.feedback import undeclared
from recommenders.graph import Graph
from recommenders.kernels.compiled import Array, core_count
from recommenders.lists import LONGEST_LIST, Lists, SharedLists, position_chances
from recommenders.randomness import stream
from recommenders.scores import Scores
from recommenders.structure.communities import Communities

Grid = Mapping[str, Sequence[Any]]
"""The values to try for each parameter. Every combination is tried."""
_FITTING = {"fit", "refit", "uses_seed"}


class Recommender(Component):
    """Scores whom each user might follow. Filtering and selection are done for it."""

    grid: ClassVar[Grid] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # What a class says of its own fitting does not hold for a subclass that fits otherwise.
        owners = (vars(kind) for kind in cls.__mro__)
        if "uses_seed" not in next(own for own in owners if own.keys() & _FITTING):
            cls.uses_seed = Recommender.uses_seed  # type: ignore[method-assign]

    @abstractmethod
    def fit(self, graph: Graph, seed: int) -> Scores:
        """The scores on this network. Anything random must come from `seed`."""

    def refit(self, graph: Graph, seed: int, previous: Scores) -> Scores:
        """The scores after the network has changed. A costly model starts from `previous`."""
        return self.fit(graph, seed)

    def uses_seed(self) -> bool:
        """If not, a step on an unchanged network keeps the last step's scores."""
        return True

    def check_runnable(self, graph: Graph, recommend_followers: bool) -> None:
        """Raise InputError, before any long work, if it cannot run on this network."""
        require_needs(self, "recommender", graph)
        for value in dict(self).values():
            for part in value if isinstance(value, tuple) else [value]:
                if isinstance(part, Recommender):
                    part.check_runnable(graph, recommend_followers)

    def grids(self, graph: Graph) -> list[Grid]:
        """What tuning searches on this network, one grid after another."""
        return [self.grid]

    def core_seconds(self, graph: Graph, share: float = 1, is_refit: bool = False) -> Times:
        """An estimate for fitting, and for the lists of this share of the users. Empty is brief."""
        return {}

    def recommend(
        self,
        graph: Graph,
        k: int = 10,
        *,
        users: Array | None = None,
        seed: int = 0,
        recommend_followers: bool = False,
        reranker: "Reranker | None" = None,
        communities: Communities | None = None,
    ) -> Lists:
        """Fit, then list the top k for everyone, or for the `users` with these indices.

        A `reranker` chooses them from a longer pool. Unless given, its `communities` are found.
        """
        size = k if reranker is None else pool_size(reranker, k)
        if reranker is not None:
            communities = (communities or Communities.detect(graph, seed)).among(graph.present)
            reranker.check(communities)
        present, graph = graph.present, graph.among_present
        self.check_runnable(graph, recommend_followers)
        if users is not None and not present.all():
            users = np.flatnonzero(np.isin(np.flatnonzero(present), users))
        allowed = CandidateFilter.for_links(graph, recommend_followers=recommend_followers)
        share = 1 if users is None else len(users) / max(graph.user_count, 1)
        learning = {} if reranker is None else reranker.learning_seconds(self, graph)
        work = self.core_seconds(graph, share), learning
        warn_if_long(added((times, 1 / core_count()) for times in work))
        fitted = Fitted.of(self, graph, seed)
        lists = fitted.top(size, allowed, users, seed)
        if reranker is not None and communities is not None:
            context = Context(fitted, allowed, recommend_followers)
            lists = reranked(reranker, context, lists, k, communities, seed)
        return lists.among_all(present)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A recommender's scores. Whatever fits one does it here, where a plug-in is checked."""

    recommender: Recommender
    graph: Graph
    scores: Scores

    @classmethod
    def of(
        cls, recommender: Recommender, graph: Graph, seed: int, previous: Scores | None = None
    ) -> "Fitted":
        with _checking(recommender, "recommender", graph):
            if previous is None:
                scores = recommender.fit(graph, seed)
            else:
                scores = recommender.refit(graph, seed, previous)
            if not isinstance(scores, Scores):
                raise InputError(
                    f"`{'fit' if previous is None else 'refit'}` must return SharedScores, "
                    f"ProductScores, VectorScores or BlockScores, not {type(scores).__name__}."
                )
        return cls(recommender, graph, scores)

    def top(
        self, k: int, allowed: CandidateFilter, users: Array | None = None, seed: int = 0
    ) -> Lists:
        with _checking(self.recommender, "recommender", self.graph) as is_plugin:
            lists = self.scores.top(k, allowed, users, seed)
            return checked_pool(lists, self.graph, allowed) if is_plugin else lists

    def top_rows(self, k: int, allowed: CandidateFilter, users: Array, seed: int) -> Lists:
        """A row for each of these linked, sorted users alone, where few of millions are wanted."""
        with _checking(self.recommender, "recommender", self.graph):
            top = self.scores.top_matrix(k, allowed, users, stream(seed, "ties"))
        lists, filled = Lists.empty(len(users), k), np.arange(k) < np.diff(top.indptr)[users, None]
        lists.candidates[filled], lists.scores[filled] = top.indices, top.data
        return lists


def require_needs(part: Component, kind: str, graph: Graph) -> None:
    for need in part.needs:
        if need not in ("posts", "feedback"):
            raise InputError(
                f"the {kind} '{part.name}' has needs = {part.needs!r}, but a {kind} sees only the "
                'present, and can ask only for ("posts", "feedback").'
            )
        if need == "posts" and graph.posts_so_far is None:
            raise InputError(f"the {kind} '{part.name}' needs posts: set data.posts.")


@contextmanager
def _checking(part: Component, kind: str, graph: Graph) -> Iterator[bool]:
    """Yields whether the part is a plug-in or holds one. Built-in parts have their tests."""
    require_needs(part, kind, graph)
    is_plugin = next(plugins_in(part), None) is not None
    named = naming(f"the {kind} '{part.name}'") if is_plugin else nullcontext()
    with named, undeclared(not needs_feedback(part)):
        yield is_plugin


def needs_feedback(part: Component) -> bool:
    """Whether it does, or any part inside it."""
    return any("feedback" in inner.needs for inner in components_in(part))


def link_grid(graph: Graph, *orientations: str) -> dict[str, Sequence[Any]]:
    """The values of `weighted` and of these orientations that differ on this network."""
    grid: dict[str, Sequence[Any]] = dict.fromkeys(
        orientations if graph.directed else (), ("out", "in", "both")
    )
    return grid | ({"weighted": (False, True)} if (graph.follows.data != 1).any() else {})


class Reranker(Component):
    """Chooses each user's list from a longer pool of the recommender's candidates."""

    dial: ClassVar[str | None] = None
    """The parameter that trades accuracy for its goal. A frontier is drawn by turning it."""
    dial_values: ClassVar[tuple[float, ...]] = ()
    """The settings that a frontier starts from. Unset: five, evenly between the dial's bounds."""

    def pool_size(self, k: int) -> int:
        """How many candidates it needs for lists of k. InputError if it cannot make them."""
        return k

    def check(self, communities: Communities) -> None:
        """Raise InputError, before any long work, if it cannot run with these communities."""

    def learning_seconds(self, recommender: Recommender, graph: Graph) -> Times:
        """An estimate, on one core, for what it does once a run. Empty is brief."""
        return {}

    @abstractmethod
    def rerank(
        self, graph: Graph, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        """Lists of k, each drawn from that user's pool."""


@dataclass(frozen=True, eq=False)
class Context:
    """Where a pool came from, and what will become of the lists."""

    fitted: Fitted
    allowed: CandidateFilter
    """Who may be recommended now, in the pool or not."""
    recommend_followers: bool = False
    chances: Callable[[Lists], Array] = position_chances
    """For lists of this length, each place's chance of being accepted: one row, or one a user."""
    memory: dict[Hashable, Any] = field(default_factory=dict)
    """What is kept here lasts for one run, with its one recommender. Settings are shared."""

    @property
    def graph(self) -> Graph:
        return self.fitted.graph


class ContextReranker(Reranker):
    """A reranker that needs more than the pool, and may list anyone who is allowed."""

    @abstractmethod
    def rerank_in(
        self, context: Context, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        """Lists of k. A user with an empty pool gets none."""

    def rerank(
        self, graph: Graph, pool: Lists, k: int, communities: Communities, seed: int = 0
    ) -> Lists:
        raise InputError(
            f"the reranker '{self.name}' needs the recommender, and not only its pool. "
            "Call `recommender.recommend(graph, k, reranker=...)`."
        )


def pool_size(reranker: Reranker, k: int) -> int:
    size = reranker.pool_size(k)
    if not isinstance(size, Integral) or not k <= size <= LONGEST_LIST:
        raise InputError(
            f"the reranker '{reranker.name}': `pool_size` must return a whole number from k, "
            f"which is {k:,}, to {LONGEST_LIST:,}, not {size!r}."
        )
    return int(size)


def reranked(
    reranker: Reranker, context: Context, pool: Lists, k: int, communities: Communities, seed: int
) -> Lists:
    """Whatever reranks does it here, where a plug-in is checked."""
    graph, pool = context.graph, SharedLists.of(pool)
    with _checking(reranker, "reranker", graph) as is_plugin:
        if isinstance(reranker, ContextReranker):
            lists = reranker.rerank_in(context, pool, k, communities, seed)
        else:
            lists = reranker.rerank(graph, pool, k, communities, seed)
        return checked_lists(reranker, context, lists, pool, k) if is_plugin else lists


def checked_lists(reranker: Reranker, context: Context, lists: Any, pool: Lists, k: int) -> Lists:
    beyond = context.allowed if isinstance(reranker, ContextReranker) else None
    return checked_choice(lists, pool, k, context.graph, beyond)


RECOMMENDERS: Family[Recommender] = Family(
    "recommender", Recommender, "recommenders.models", "weakties.recommenders"
)
RERANKERS: Family[Reranker] = Family(
    "reranker", Reranker, "recommenders.rerankers", "weakties.rerankers"
)
