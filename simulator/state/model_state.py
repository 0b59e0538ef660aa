"""All that a run holds, and the few ways in which it changes."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import mesa
import numpy as np
import pandas as pd

from recommenders import Communities, Corpus, Graph, Links, Lists
from recommenders.graph import Orientation
from recommenders.kernels.compiled import Array
from recommenders.kernels.read_only import read_only
from recommenders.lists import NOBODY, SharedLists
from recommenders.posts import row_items
from recommenders.randomness import stream
from simulator.data.dataset import Dataset
from simulator.diffusion.schedule import Publication, Schedule
from simulator.diffusion.spread import Spread
from simulator.history import JOINED, LEFT, STRINGS, Change, History
from simulator.state.cache import Cache, Result
from simulator.state.clock import Clock
from simulator.state.people import People, PeopleView
from simulator.state.posts import Posts

if TYPE_CHECKING:
    import networkx as nx

Value = TypeVar("Value")


class _Settled(Generic[Value]):
    """An attribute that catches up with added and removed users when it is next read.

    So a loop that removes a thousand users rebuilds the network once.
    """

    def __init__(self, has_links: bool = False) -> None:
        """Without links it has only to catch up with added users, which costs less."""
        self._has_links = has_links

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, state: "ModelState", owner: type | None = None) -> Value:
        if state is None:
            return self
        if state.is_unsettled:
            state.settle(self._has_links)
        return vars(state)[self._name]

    def __set__(self, state: "ModelState", value: Value) -> None:
        if state.is_unsettled:
            state.settle()
        # Results are cached while it is the same object, so it is replaced and never changed.
        state.__dict__[self._name] = read_only(value)


class ModelState(mesa.Model):
    """What agents and collectors get as `model`. Rules get a `Present` of it."""

    settings: Any
    graph = _Settled[Graph](has_links=True)
    """Today's network. It has a row for every user, and says who is `present`."""
    start = _Settled[Graph]()
    """The starting network."""
    future = _Settled[Graph]()
    """The real later links that the starting network does not have."""
    labels = _Settled[Array]()
    communities = _Settled[Communities]()
    groups = _Settled[pd.Categorical]()
    treated = _Settled[Array]()

    # Of the latest step.
    audience = _Settled[Array](has_links=True)
    """Who was there to be shown a list."""
    lists = _Settled[Lists]()
    inclined = _Settled[Array]()
    """For each place of each list, whether the acceptance rule would accept it."""
    accepted = _Settled[Array]()
    """The same, as the agents decided."""
    recommended_on = _Settled[Graph]()
    """The network from which the lists were made."""
    spread = _Settled[Spread | None]()
    due: Publication | None = None
    """The posts that the schedule has for the step."""

    history = _Settled[History](has_links=True)
    is_unsettled = False

    def begin(self, dataset: Dataset, communities: Communities, schedule: Schedule) -> None:
        """The state before step 0's posts."""
        graph, count = dataset.graph, dataset.graph.user_count
        self.dataset, self.post_schedule = dataset, schedule
        self.user_rows = People(graph.labels, graph.present)
        self.post_store = Posts(dataset, schedule, self.settings.data.ignore_hashtags)
        self.history = History()
        self._cache = Cache()
        self._clock, self._steps_done = Clock(dataset, schedule.bounds), 0
        self.is_stepping, self._is_deciding = True, False
        self._joining: list[tuple[str | None, str | None]] = []
        self._pending_links: list[Links] = []
        self._has_departures = False

        self.graph = self.start = self.recommended_on = graph
        self.future = dataset.new_links
        self.labels = self.user_rows.label_array()
        self.communities = communities
        self.groups = _groups_by_size(dataset)
        self.treated = self.settings.intervention.draw_treated(count, self.settings.seed)
        self.audience = np.zeros(count, bool)
        self.lists = SharedLists.of(Lists.empty(count, self.settings.list_size))
        self.inclined = self.accepted = self.lists.filled
        self.spread = None

    @property
    def people(self) -> PeopleView:
        """Who is `present`, and each array that an agent's or a rule's class declares."""
        return PeopleView(self.user_rows, self.user_rows.arrays)

    @property
    def corpus(self) -> Corpus | None:
        """All the posts, the later ones too. `graph.posts` has those so far."""
        self.settle(with_links=False)
        return self.post_store.corpus

    def reuse(self, compute: Callable[[Any], Result], *inputs: object) -> Result:
        """`compute(model)`, called again only once one of the `inputs` is another object.

        `model.reuse(triangles, model.graph)` counts once a network; with no inputs, once a run.
        """
        return self._cache.get(compute, inputs, partial(compute, self))

    def stream(self, purpose: str) -> int:
        """The key of this step's draws for one purpose, for `uniforms`."""
        return stream(self.settings.seed, purpose, self.steps)

    @property
    def link_changes(self) -> pd.DataFrame:
        """Every link that came or went, as in `links.csv`."""
        return self.history.to_frame(self.graph.labels)

    @property
    def user_changes(self) -> pd.DataFrame:
        """Every user who joined or left after the start, as in `user_changes.csv`."""
        steps, changes, rows = self.user_rows.changes()
        community = np.array(self.communities.names, object)[self.communities.of_user[rows]]
        return pd.DataFrame(
            {
                "step": steps,
                "user": self.graph.labels[rows],
                "change": pd.array(changes, STRINGS),
                "community": pd.array(community, STRINGS),
                "group": pd.array(self.groups[rows], STRINGS),
            }
        )

    def neighbours_of(self, row: int, orientation: Orientation) -> list[Hashable]:
        """Their labels. A script may remove users by what it reads here, one after another."""
        if self._pending_links or self._joining:
            self.settle()
        graph, labels, has_left = vars(self)["graph"], vars(self)["labels"], self.user_rows.has_left
        rows = row_items(graph.neighbours(orientation), row)
        if self._has_departures and not self._is_deciding:
            rows = rows[~has_left[rows] & ~has_left[row]]
        return labels[rows].tolist()

    def to_networkx(self) -> "nx.Graph[Any]":
        """Today's network, with each user's `community`."""
        network, names = self.graph.to_networkx(), self.communities.names
        present = self.graph.present
        for label, index in zip(
            self.labels[present], self.communities.of_user[present], strict=True
        ):
            network.nodes[label]["community"] = names[index]
        return network

    def welcome(self, rows: Array) -> None:
        """Called for users of the data as they appear."""

    def add_links(self, proposed: Mapping[str, Links]) -> Links:
        """Make those that are new, each under its first origin. A link makes its users appear."""
        has_left = self.user_rows.has_left
        if has_left.any():
            proposed = {
                origin: links[~has_left[links.sources] & ~has_left[links.targets]]
                for origin, links in proposed.items()
            }
        added = self.history.note_new(self._step_of_changes, self.graph, proposed)
        self.graph = self.graph.with_links(added, self._time_of_step)
        if not self.user_rows.present.all():
            self._admit(np.union1d(added.sources, added.targets))
        return added

    def drop_links(self, origin: str, links: Links) -> None:
        links = links[self.graph.has(links)].distinct(self.graph.directed).sorted()
        self.history.append(Change(self._step_of_changes, origin, links))
        self.graph = self.graph.without_links(links)

    def admit_those_due(self) -> None:
        """Under `timeline`, users appear as the data first shows them."""
        bounds, arrivals = self.post_schedule.bounds, self.dataset.arrivals
        if bounds is not None and arrivals is not None and self.due and self.corpus:
            appearing = np.flatnonzero(arrivals < bounds[min(self.steps, len(bounds) - 1)])
            self._admit(np.union1d(appearing, self.corpus.authors[self.due.published]))
            self.graph = self._snapshot(self.graph, self.graph)

    def advance(self, published: Array | None) -> None:
        """Move the present past this step, whose posts these are."""
        if published is not None:
            self.post_store.advance(self.steps, published)
        self._steps_done = self.steps
        self.graph = self._snapshot(self.graph, self.recommended_on)

    def add_row(
        self, label: Hashable | None, group: str | None = None, community: str | None = None
    ) -> int:
        row = self.user_rows.add(label, self._step_of_changes)
        self._joining.append((group, community))
        self.is_unsettled = True
        return row

    def link_newcomer(self, links: Links) -> None:
        self._pending_links.append(links)
        self.is_unsettled = True

    def remove_row(self, row: int) -> None:
        self.user_rows.remove(row, self._step_of_changes)
        self._has_departures = self.is_unsettled = True

    @contextmanager
    def deciding(self) -> Iterator[None]:
        """Inside, the network stays as it is, so that all agents decide on one snapshot."""
        was_deciding, self._is_deciding = self._is_deciding, True
        try:
            yield
        finally:
            self._is_deciding = was_deciding

    def settle(self, with_links: bool = True) -> None:
        """Bring the arrays, and the network, up to date with the users who came and went."""
        with_links = with_links and not self._is_deciding
        if not self.is_unsettled or not (with_links or self._joining):
            return
        self.is_unsettled = False
        before = self.graph
        if self._joining:
            self._make_room()
        if with_links:
            self._settle_links()
            self.graph = self._snapshot(self.graph, before)
        self.is_unsettled = not with_links

    @property
    def _time_of_step(self) -> float:
        return self._clock.after(max(self.steps - 1, 0))

    @property
    def _step_of_changes(self) -> int:
        """What a script changes between two steps belongs to the second: the first has its row."""
        return self.steps + (not self.is_stepping)

    def _admit(self, rows: Array) -> None:
        rows = rows[~self.user_rows.present[rows] & ~self.user_rows.has_left[rows]]
        if len(rows):
            self.user_rows.admit(rows, self._step_of_changes)
            self.welcome(rows)

    def _snapshot(self, graph: Graph, earlier: Graph) -> Graph:
        """The present. While nothing has changed since `earlier`, it stays the same object."""
        present, posts = self.user_rows.present, self.post_store.so_far
        if (
            graph is earlier
            and graph.posts_so_far is posts
            and np.array_equal(graph.present, present)
        ):
            return graph
        return graph.at(self._clock.after(self._steps_done), present, posts)

    def _settle_links(self) -> None:
        if self._pending_links:
            links, self._pending_links = Links.joined(self._pending_links), []
            self.add_links({JOINED: links})
        if self._has_departures:
            self._has_departures, has_left = False, self.user_rows.has_left
            links = self.graph.links()
            self.drop_links(LEFT, links[has_left[links.sources] | has_left[links.targets]])
            self.audience = self.audience & ~has_left
            self.post_store.stop_reposts(has_left)

    def _make_room(self) -> None:
        (groups, communities), self._joining = zip(*self._joining, strict=True), []
        labels, more, lists = self.user_rows.labels(), len(groups), self.lists

        def longer(array: Array, value: Any = False) -> Array:
            return np.concatenate([array, np.full((more, *array.shape[1:]), value, array.dtype)])

        self.post_store.make_room(len(labels))
        for name in ("graph", "start", "future", "recommended_on"):
            setattr(self, name, getattr(self, name).with_users(labels))
        self.labels = self.user_rows.label_array()
        self.communities = self.communities.with_users(communities)
        names = self.groups.categories.append(pd.Index(groups, dtype=STRINGS).dropna()).unique()
        self.groups = _as_groups(np.append(self.groups.codes, names.get_indexer(groups)), names)
        drawn = self.settings.intervention.draw_treated(len(labels), self.settings.seed)
        self.treated = np.append(self.treated, drawn[-more:])
        self.lists = SharedLists(longer(lists.candidates, NOBODY), longer(lists.scores, np.nan))
        for name in ("audience", "inclined", "accepted"):
            setattr(self, name, longer(getattr(self, name)))
        if self.spread is not None:
            self.spread = self.spread.with_users(labels, self.groups.codes)


def _groups_by_size(dataset: Dataset) -> pd.Categorical:
    """Each user's group. Among the categories, the largest at the start comes first."""
    present = dataset.graph.present
    given = dataset.users.get("group", pd.Series([None] * len(present), dtype=STRINGS))
    codes, names = given.astype(STRINGS).factorize(sort=True)
    sizes = np.bincount(codes[present] + 1, minlength=len(names) + 1)[1:]
    order = np.argsort(-sizes, kind="stable")
    return _as_groups(np.append(np.argsort(order), -1)[codes], names[order])


def _as_groups(codes: Array, names: pd.Index) -> pd.Categorical:
    groups = pd.Categorical.from_codes(codes, names)
    # `codes` is read-only, and a categorical that is made from it stays so.
    return pd.Categorical.from_codes(groups.codes, names)
