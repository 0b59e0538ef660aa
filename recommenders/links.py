"""Link events between numbered users: what files hold, before repeats are added up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from recommenders.kernels.compiled import Array
from recommenders.kernels.read_only import ReadOnly

EARLIEST = 1e8
"""1973. Smaller times are steps, years or the like: they give an order, but no date."""


@dataclass(frozen=True, eq=False)
class Links:
    """Event i is `sources[i]` following `targets[i]`. Users are int32 indices into labels."""

    sources: Array
    targets: Array
    weights: Array | None = None
    """float64, above 0. None means 1 each."""
    times: Array | None = None
    """float64 seconds since 1970, UTC. None where the data has no times."""

    @classmethod
    def none(cls) -> "Links":
        return cls(np.empty(0, np.int32), np.empty(0, np.int32))

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, chosen: Array | slice) -> "Links":
        weights, times = (
            None if column is None else column[chosen] for column in (self.weights, self.times)
        )
        return Links(self.sources[chosen], self.targets[chosen], weights, times)

    def __add__(self, other: "Links") -> "Links":
        return Links.joined([self, other])

    @staticmethod
    def joined(lots: Sequence["Links"]) -> "Links":
        """All the lots' events. They keep their times only if all have one."""
        lots = [lot for lot in lots if len(lot)] or [*lots[-1:]] or [Links.none()]
        if len(lots) == 1:
            return lots[0]
        weights, times = None, [lot.times for lot in lots if lot.times is not None]
        if any(lot.weights is not None for lot in lots):
            weights = np.concatenate([lot.weights_or_ones for lot in lots])
        return Links(
            np.concatenate([lot.sources for lot in lots]),
            np.concatenate([lot.targets for lot in lots]),
            weights,
            np.concatenate(times) if len(times) == len(lots) else None,
        )

    @property
    def weights_or_ones(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    def without_self_links(self) -> "Links":
        proper = self.sources != self.targets
        return self if proper.all() else self[proper]

    def lower_first(self) -> "Links":
        """The same events with the lower index as source: one spelling of an undirected link."""
        ends = self.sources, self.targets
        return Links(np.minimum(*ends), np.maximum(*ends), self.weights, self.times)

    def renumbered(self, number: Array) -> "Links":
        """With `number[user]` for each user, and without the links of those whose number is −1."""
        links = Links(number[self.sources], number[self.targets], self.weights, self.times)
        kept = (links.sources >= 0) & (links.targets >= 0)
        return links if kept.all() else links[kept]

    def reversed(self) -> "Links":
        return Links(self.targets, self.sources, self.weights, self.times)

    def sorted(self) -> "Links":
        """By source, then target."""
        return self[np.argsort(self.codes(), kind="stable")]

    def first_events(self, directed: bool) -> Array:
        """Where each link first occurs, in ascending order."""
        codes = (self if directed else self.lower_first()).codes()
        return np.sort(np.unique(codes, return_index=True)[1])

    def distinct(self, directed: bool) -> "Links":
        """The first event of each link, in the order given."""
        return self[self.first_events(directed)]

    def as_matrix(self, user_count: int, value: int = 1) -> sp.csr_array:
        """With this whole number for each event. Those of one link add up."""
        entries = np.full(len(self), value, np.int32), (self.sources, self.targets)
        return sp.csr_array(entries, shape=(user_count, user_count))

    def codes(self) -> Array:
        """One number for each (source, target)."""
        return self.sources.astype(np.int64) << 32 | self.targets


class SharedLinks(ReadOnly, Links):
    """Links that many plug-ins or runs read."""

    @classmethod
    def of(cls, links: Links) -> "SharedLinks":
        return cls(links.sources, links.targets, links.weights, links.times)

    @cached_property
    def by_time(self) -> "SharedLinks":
        """So that a sum over a link's events does not depend on the order of a file's rows."""
        keys: Any = [key for key in (self.weights, self.times) if key is not None]
        return SharedLinks.of(self[np.lexsort(keys)]) if keys else self


class LinkChange(NamedTuple):
    """Links that a network gained or lost at once."""

    links: SharedLinks
    is_loss: bool = False
    time: float | None = None
    """None where they have times of their own, as the events of the data do."""
    number: Array | None = None
    """Each of their users' index in the network, where that differs."""

    def events(self, directed: bool) -> Links:
        links: Links = self.links.by_time if self.time is None else self.links
        links = links if self.number is None else links.renumbered(self.number)
        links = links if directed else links.lower_first()
        if self.time is None:
            return links
        links = links.distinct(directed)
        return Links(links.sources, links.targets, None, np.full(len(links), self.time))


def are_dates(times: Array) -> bool:
    """Whether they are seconds since 1970, and not plain numbers such as years or rounds."""
    return bool(len(times) and np.abs(times).max() >= EARLIEST)


def on_one_clock(times: Array | None, others: Array | None) -> bool:
    """Whether both have times that compare: dates with dates, or plain numbers with numbers."""
    if times is None or others is None or not len(times) or not len(others):
        return False
    return are_dates(times) == are_dates(others)
