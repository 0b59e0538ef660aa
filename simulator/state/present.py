"""What a rule gets as `model`: the run so far, read-only and without the future."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd

from recommenders import Communities, Corpus, Graph, InputError, Lists
from recommenders.components.family import Component
from recommenders.kernels.compiled import Array
from simulator.state.cache import Cache, Result
from simulator.state.people import PeopleView, declarations

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

_OF_THE_PRESENT = frozenset(
    [
        "graph",
        "start",
        "labels",
        "communities",
        "groups",
        "treated",
        "audience",
        "lists",
        "accepted",
        "recommended_on",
        "steps",
        "settings",
        "stream",
        "random",
        "rng",
        "link_changes",
        "user_changes",
        "to_networkx",
    ]
)
_OF_THE_FUTURE = frozenset(["future", "schedule", "metrics", "user_metrics", "accuracy_by_user"])
_OF_A_SPREAD = frozenset(
    ["counts", "measures", "timeline", "posts_with", "readers_of", "reposted_authors"]
)
# An agent's decisions name the posts that are due, the later ones too.
_NOT_OF_A_USER = frozenset(
    ["model", "accept", "publish", "repost", "post", "step", "advance", "remove", "cell"]
)


class Present:
    """With `needs = ("future",)` a rule also gets `future`, `dataset` and the whole `corpus`."""

    graph: Graph
    start: Graph
    labels: Array
    communities: Communities
    groups: pd.Categorical
    treated: Array
    lists: Lists
    accepted: Array
    steps: int
    settings: Any
    stream: Callable[[str], int]
    future: Graph

    _state: "ModelState"
    _rule: Component
    _cache: Cache

    def __init__(self, state: "ModelState", rule: Component) -> None:
        vars(self).update(_state=state, _rule=rule, _cache=Cache())

    @property
    def corpus(self) -> Corpus | None:
        """The posts and reposts so far."""
        return self._state.corpus if self._sees_future else self.graph.posts

    @property
    def dataset(self) -> Any:
        dataset: Any = self._state.dataset
        return dataset if self._sees_future else _Part(dataset, "dataset", {"graph"})

    @property
    def spread(self) -> Any:
        """What users read when posts last spread, to which they may react. None before that."""
        spread = self._state.spread
        if spread is None or self._sees_future:
            return spread
        return self._cache.get("spread", [spread], partial(_Part, spread, "spread", _OF_A_SPREAD))

    @property
    def history(self) -> Any:
        return _Part(self._state.history, "history", {"added", "removed", "of"})

    @property
    def people(self) -> PeopleView:
        """Who is `present`, and each declared array. Only the rule's own can be changed."""
        return PeopleView(self._state.rows, declarations(type(self._rule)))

    @property
    def agents(self) -> list[Any]:
        return [_User(agent, self) for agent in self._state.agents]

    def user(self, label: Hashable) -> Any:
        return _User(self._state.user(label), self)

    def reuse(self, compute: Callable[["Present"], Result], *inputs: object) -> Result:
        """`compute(model)`, called again only once one of the `inputs` is another object."""
        return self._cache.get(compute, inputs, partial(compute, self))

    @property
    def _sees_future(self) -> bool:
        return "future" in self._rule.needs

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_PRESENT or (name in _OF_THE_FUTURE and self._sees_future):
            return getattr(self._state, name)
        if name in _OF_THE_FUTURE:
            _refuse_future(name)
        raise AttributeError(f"a rule's `model` has no `{name}`. It is a view of the present.")

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        _refuse_change(name)


class _Part:
    """Some of an object's attributes."""

    def __init__(self, whole: object, title: str, names: Iterable[str]) -> None:
        vars(self).update(_whole=whole, _title=title, _names=names)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (
            not hasattr(type(self._whole), name) and name not in vars(self._whole)
        ):
            raise AttributeError(name)
        if name not in self._names:
            _refuse_future(f"{self._title}.{name}")
        return getattr(self._whole, name)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        _refuse_change(f"{self._title}.{name}")


class _User:
    """An agent's attributes, without its decisions or its way back to the whole model."""

    def __init__(self, agent: Any, present: Present) -> None:
        vars(self).update(_agent=agent, _present=present)

    @property
    def known_hashtags(self) -> set[str]:
        corpus = self._present.corpus
        return set() if corpus is None else corpus.hashtags_of(self._agent.index)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in _NOT_OF_A_USER:
            raise AttributeError(f"a rule sees an agent's attributes, but not its `{name}`.")
        return getattr(self._agent, name)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        _refuse_change(f"user(...).{name}")


def _refuse_future(name: str) -> NoReturn:
    raise InputError(f'`model.{name}` holds the future. To see it, declare `needs = ("future",)`.')


def _refuse_change(name: str) -> NoReturn:
    raise InputError(
        f"`model.{name}` cannot be set: a rule only reads. To keep a value for each user, "
        "declare it with PerUser."
    )
