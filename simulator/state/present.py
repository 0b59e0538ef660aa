"""What a rule gets as `model`: the run so far, read-only and without the future."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd

from recommenders import Communities, Corpus, Graph, InputError, Lists
from recommenders.components.family import Component
from recommenders.kernels.compiled import Array
from recommenders.lists import SharedLists
from simulator.diffusion.receptions import Counts
from simulator.diffusion.spread import Spread
from simulator.state.cache import Cache, Result
from simulator.state.people import PeopleView, declarations

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

_AS_THEY_ARE = frozenset(
    ["steps", "settings", "stream", "random", "rng", "link_changes", "user_changes", "to_networkx"]
)
_BY_USER = {"graph", "start", "recommended_on", "lists", "accepted", "audience"}
_BY_USER |= {"labels", "communities", "groups", "treated"}
_OF_THE_FUTURE = frozenset(
    ["future", "post_schedule", "metrics", "user_metrics", "accuracy_by_user", "datacollector"]
)
_OF_A_SPREAD = ("measures", "timeline", "posts_with", "readers_of", "reposted_authors")
# An agent's decisions name the posts that are due, the later ones too.
_NOT_OF_A_USER = {"model", "cell", "accept", "publish", "repost", "post", "step", "remove"}


class Present:
    """Its arrays end with the last user who has appeared, unless the rule needs `later_users`.

    With `needs = ("future",)` a rule gets those, `future`, `dataset` and the whole `corpus`.
    """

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
    _users: dict[int, "_User"]

    def __init__(self, state: "ModelState", rule: Component) -> None:
        vars(self).update(_state=state, _rule=rule, _cache=Cache(), _users={})

    @property
    def corpus(self) -> Corpus | None:
        """The posts and reposts so far."""
        if self._sees_future:
            return self._state.corpus
        # The same object for as long as no post is added, whatever becomes of the links.
        inputs = self._state.graph.posts_so_far, self._row_count
        return self._cache.get("corpus", inputs, lambda: self.graph.posts)

    @property
    def dataset(self) -> Any:
        dataset = self._state.dataset
        return dataset if self._sees_future else _Part(dataset, "dataset", {"graph": self.start})

    @property
    def spread(self) -> Any:
        """What users read when posts last spread, to which they may react. None before that."""
        spread = self._state.spread
        if spread is None or self._sees_future:
            return spread
        return self._cache.get("spread", (spread, self._row_count), partial(self._reads, spread))

    @property
    def history(self) -> Any:
        history = self._state.history
        return _Part(history, "history", _attributes(history, "added", "removed", "of"))

    @property
    def people(self) -> PeopleView:
        """Who is `present`, and each declared array. Only the rule's own can be changed."""
        return PeopleView(self._state.user_rows, declarations(type(self._rule)), self._row_count)

    @property
    def agents(self) -> Any:
        from mesa.agent import AgentSet

        users = (agent for agent in self._state.agents if hasattr(agent, "index"))
        return AgentSet(list(map(self._viewed, users)), self._state.random)

    def user(self, label: Hashable) -> Any:
        agent = self._state.user(label)
        if agent.index >= self._row_count:
            _refuse_future(f"user({label!r})")
        return self._viewed(agent)

    def reuse(self, compute: Callable[["Present"], Result], *inputs: object) -> Result:
        """`compute(model)`, called again only once one of the `inputs` is another object.

        A result may have a row for each user, so it is also made again once there are more rows.
        """
        return self._cache.get(compute, (self._row_count, *inputs), partial(compute, self))

    @property
    def _sees_future(self) -> bool:
        return "future" in self._rule.needs

    @property
    def _row_count(self) -> int:
        people = self._state.user_rows
        return len(people) if {"future", "later_users"} & {*self._rule.needs} else people.appeared

    def _viewed(self, agent: Any) -> "_User":
        if agent.index not in self._users:
            self._users[agent.index] = _User(agent, self)
        return self._users[agent.index]

    def _reads(self, spread: Spread) -> "_Part":
        shown = _attributes(spread, *_OF_A_SPREAD)
        return _Part(
            spread, "spread", shown, counts=partial(_first_counts, spread, self._row_count)
        )

    def __getattr__(self, name: str) -> Any:
        if name in _BY_USER:
            whole, count = getattr(self._state, name), self._row_count
            if count == len(self._state.user_rows):
                return whole
            return self._cache.get(name, (whole, count), partial(first_rows, whole, count))
        if name in _AS_THEY_ARE or (name in _OF_THE_FUTURE and self._sees_future):
            return getattr(self._state, name)
        if name in _OF_THE_FUTURE:
            _refuse_future(name)
        raise AttributeError(f"a rule's `model` has no `{name}`. It is a view of the present.")

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        _refuse_change(name)


def first_rows(whole: Any, count: int) -> Any:
    """Of anything that has a row for each user."""
    if isinstance(whole, Graph):
        return whole if count == whole.user_count else whole.first_users(count)
    if isinstance(whole, Lists):
        return SharedLists(whole.candidates[:count], whole.scores[:count])
    if isinstance(whole, Communities):
        return replace(whole, of_user=whole.of_user[:count])
    return whole[:count]


def _first_counts(spread: Spread, count: int) -> Counts:
    counts = spread.counts
    by_user = ("received", "novel", "hashtags", "entropy", "of_author")
    return counts._replace(**{name: getattr(counts, name)[:count] for name in by_user})


def _attributes(whole: object, *names: str) -> dict[str, Any]:
    return {name: getattr(whole, name) for name in names}


class _Part:
    """What a rule may see of an object: the attributes `shown`, and the `costly` ones on demand."""

    def __init__(
        self, whole: object, title: str, shown: dict[str, Any], **costly: Callable[[], Any]
    ) -> None:
        vars(self).update(shown, _whole=whole, _title=title, _costly=costly)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in dir(self._whole):
            raise AttributeError(name)
        if name not in self._costly:
            _refuse_future(f"{self._title}.{name}")
        return self._costly[name]()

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
