"""The users. Agents decide; kernels compute.

A default decision reads the agent's row of a result that was computed for everyone. The model
therefore calls a decision only on agents whose class overrides it.
"""

import gc
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import mesa
import numpy as np
import pandas as pd

from recommenders import InputError, Links
from recommenders.kernels.compiled import Array
from recommenders.posts import row_items
from simulator.diffusion.timeline import COLUMNS
from simulator.state.model_state import ModelState
from simulator.state.people import RowOf


class _Replaceable:
    """A property with so plain a name that a subclass may want it for an attribute of its own."""

    def __init__(self, get: Callable[[Any], Any]) -> None:
        self._get, self.__doc__ = get, get.__doc__

    def __get__(self, agent: Any, owner: type | None = None) -> Any:
        return self if agent is None else self._get(agent)


class UserAgent(mesa.Agent):
    """One user. Override `accept`, `publish` or `repost` to change what it does.

    In a subclass, `patience: int = 3` is a parameter that a scenario sets as `agent.patience`, and
    `opinion = PerUser(0.0)` is each agent's own value, kept in an array.
    """

    model: "UserModel"

    def __init__(self, model: "UserModel", index: int | None = None) -> None:
        """Without an `index`, it is a new user with no links, as from `model.add_user()`."""
        super().__init__(model)
        self.index = model.add_row(None) if index is None else index
        """This user's row in the model's arrays."""
        if not model.is_populating:
            model.keep(self)

    def accept(self) -> Iterable[Hashable]:
        """Which of `recommendations` to follow. By default, as the acceptance rule has it."""
        row = self.model.lists.candidates[self.index]
        return self.model.labels[row[self.model.inclined[self.index]]].tolist()

    def publish(self) -> Iterable[Hashable]:
        """The ids of its own posts that go out at this step. By default, all that are due."""
        return self._due_posts("by_author")

    def repost(self) -> Iterable[Hashable]:
        """The ids of the posts that it passes on if they reach it. By default, its real reposts."""
        return self._due_posts("by_reposter")

    def post(self, hashtags: str | Iterable[str] = (), text: str | None = None) -> str:
        """Write a post, which goes out once, when posts next spread. Returns its id."""
        if not self.model.user_rows.present[self.index]:
            raise InputError(f"user {self.label!r} cannot post: it is not in the network.")
        return self.model.post_store.write(self.index, hashtags, text)

    def remove(self) -> None:
        """Leave for good: its links go, and its posts stop."""
        if not self.model.user_rows.has_left[self.index]:
            self.model.remove_row(self.index)
            super().remove()

    @property
    def label(self) -> Hashable:
        """Its id in the data."""
        return self.model.user_rows.label_of(self.index)

    @_Replaceable
    def present(self) -> bool:
        """Whether it has appeared, and has not left."""
        return bool(self.model.user_rows.present[self.index])

    @property
    def group(self) -> str | None:
        code = self.model.groups.codes[self.index]
        return self.model.groups.categories[code] if code >= 0 else None

    @property
    def community(self) -> str:
        return self.model.communities.names[self.model.communities.of_user[self.index]]

    @property
    def followees(self) -> list[Hashable]:
        return self.model.neighbours_of(self.index, "out")

    @property
    def followers(self) -> list[Hashable]:
        return self.model.neighbours_of(self.index, "in")

    @property
    def recommendations(self) -> list[Hashable]:
        """This step's list, best first."""
        row = self.model.lists.candidates[self.index]
        return self.model.labels[row[row >= 0]].tolist()

    @property
    def accepted(self) -> list[Hashable]:
        """What it accepted of this step's list."""
        row = self.model.lists.candidates[self.index]
        return self.model.labels[row[self.model.accepted[self.index]]].tolist()

    @property
    def known_hashtags(self) -> set[str]:
        """The hashtags of its own posts."""
        spread = self.model.spread
        return spread.known_hashtags(self.index) if spread else set()

    @_Replaceable
    def cell(self) -> Any:
        """Its place in `model.space`, for Mesa's drawing."""
        return self.model.space.cell_of(self.index)

    def timeline(self) -> pd.DataFrame:
        """The posts that it read when posts last spread, with the hashtags that were new to it."""
        spread = self.model.spread
        return spread.timeline(self.index) if spread else pd.DataFrame(columns=COLUMNS)

    def _due_posts(self, whose: str) -> list[Hashable]:
        corpus, due = self.model.corpus, self.model.due
        if corpus is None or due is None:
            return []
        posts = row_items(getattr(corpus, whose), self.index)
        posts = posts[posts < len(due.published)]
        return corpus.id_array[posts[due.published[posts]]].tolist()


class UserModel(ModelState):
    """The state with its agents. `agents` holds one for each user who is present."""

    is_populating = False
    """While plain agents are made for the start, and need no keeping one by one."""

    def populate(self, kind: type[UserAgent]) -> None:
        self._agent_class = kind
        self._users: list[UserAgent | None] = [None] * len(self.user_rows)
        self._parameters: dict[type, dict[str, Any]] = {}
        self._drawn_network: Any = None
        # A rule's arrays are attributes of the agents too.
        for name in self.user_rows.arrays:
            if name not in vars(UserAgent):
                setattr(UserAgent, name, RowOf(name))
        rows = np.flatnonzero(self.user_rows.present)
        self.is_populating = not self.defaults_of(kind) and kind.__init__ is UserAgent.__init__
        self.is_populating &= len(rows) == self.user_rows.appeared
        # Python would search the growing heap for garbage over and over, and find none.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            if self.is_populating:
                self._users[: len(rows)] = [kind(self, row) for row in range(len(rows))]
            else:
                self.welcome(rows)
        finally:
            self.is_populating = False
            _MESAS_COUNTERS.pop(self, None)
            if was_collecting:
                gc.enable()

    def welcome(self, rows: Array) -> None:
        with self.deciding():
            for row in rows.tolist():
                if (agent := self._users[row]) is None:
                    self._agent_class(self, row)
                else:
                    self.register_agent(agent)
                    agent.unique_id = row + 1

    def keep(self, agent: UserAgent) -> None:
        """Give a new agent its parameters and its place."""
        agent.unique_id = agent.index + 1
        for name, value in self.defaults_of(type(agent)).items():
            setattr(agent, name, value)
        if agent.index >= len(self._users):
            self._users += [None] * (agent.index + 1 - len(self._users))
        if self._users[agent.index] is not None:
            self.deregister_agent(agent)
            raise InputError(f"user {agent.label!r} has an agent already.")
        self._users[agent.index] = agent
        if not self.user_rows.present[agent.index]:
            self.deregister_agent(agent)
        _MESAS_COUNTERS.pop(self, None)

    def user(self, label: Hashable) -> UserAgent:
        """The agent with this id. It may be one who has not yet appeared, or has left."""
        row = self.user_rows.row_of(label)
        return self._users[row] or self._agent_class(self, row)

    def add_user(
        self,
        label: Hashable | None = None,
        *,
        followees: Iterable[Hashable] = (),
        followers: Iterable[Hashable] = (),
        group: str | None = None,
        community: str | None = None,
        agent_class: type[UserAgent] | None = None,
    ) -> UserAgent:
        """A new user, with links to and from those of these ids. Returns its agent."""
        ends = [self._rows_to_link(labels) for labels in (followees, followers)]
        kind = agent_class or self._agent_class
        if not (isinstance(kind, type) and issubclass(kind, UserAgent)):
            raise InputError(f"agent_class must be a subclass of UserAgent, not {kind!r}.")
        self.defaults_of(kind)
        names = (None if name is None else str(name) for name in (group, community))
        row = self.add_row(label, *names)
        own = [np.full(len(others), row, np.int32) for others in ends]
        self.link_newcomer(Links(own[0], ends[0]) + Links(ends[1], own[1]))
        return kind(self, row)

    @property
    def space(self) -> Any:
        """Today's network as Mesa's `Network`. It is built when asked for, at some cost."""
        return self._cache.get("space", (self.graph, len(self.agents)), self._new_space)

    def defaults_of(self, kind: type[UserAgent]) -> dict[str, Any]:
        if kind not in self._parameters:
            self._parameters[kind] = self.parameters_of(kind)
        return self._parameters[kind]

    def parameters_of(self, kind: type[UserAgent]) -> dict[str, Any]:
        """The values of the parameters that a class declares."""
        raise NotImplementedError

    def _rows_to_link(self, labels: Iterable[Hashable]) -> Array:
        if isinstance(labels, str):
            raise InputError(f"give a list of ids, such as [{labels!r}], not {labels!r}.")
        labels = list(labels)
        rows = np.array([self.user_rows.row_of(label) for label in labels], np.int32)
        for gone in np.flatnonzero(self.user_rows.has_left[rows]):
            raise InputError(f"user {labels[gone]!r} has left, and can have no links.")
        return rows

    def _new_space(self) -> Any:
        import networkx as nx

        from simulator.state.space import Space

        if self._drawn_network is None:
            self._drawn_network = nx.DiGraph() if self.graph.directed else nx.Graph()
        agents = filter(None, self._users)
        return Space(self.graph, agents, self._drawn_network, self.random)


# Mesa 3.3 would keep every model alive through this table.
_MESAS_COUNTERS = getattr(mesa.Agent, "_ids", {})
