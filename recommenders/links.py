"""Link events between numbered users: what files hold, before repeats are added up."""

from dataclasses import dataclass

import numpy as np

from recommenders.kernels.compiled import Array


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

    def __getitem__(self, chosen: Array) -> "Links":
        weights, times = (
            None if column is None else column[chosen] for column in (self.weights, self.times)
        )
        return Links(self.sources[chosen], self.targets[chosen], weights, times)

    def __add__(self, other: "Links") -> "Links":
        """Both lots of events. They keep their times only if all have one."""
        if not len(self) or not len(other):
            return self if len(self) else other
        lots = (self, other)
        weights = [np.ones(len(lot)) if lot.weights is None else lot.weights for lot in lots]
        times = [lot.times for lot in lots if lot.times is not None]
        return Links(
            np.concatenate([self.sources, other.sources]),
            np.concatenate([self.targets, other.targets]),
            None if self.weights is None and other.weights is None else np.concatenate(weights),
            np.concatenate(times) if len(times) == len(lots) else None,
        )

    def without_self_links(self) -> "Links":
        proper = self.sources != self.targets
        return self if proper.all() else self[proper]

    def lower_first(self) -> "Links":
        """The same events with the lower index as source: one spelling of an undirected link."""
        ends = self.sources, self.targets
        return Links(np.minimum(*ends), np.maximum(*ends), self.weights, self.times)

    def sorted(self) -> "Links":
        """By source, then target."""
        return self[np.argsort(self._codes(), kind="stable")]

    def first_events(self, directed: bool) -> Array:
        """Where each link first occurs, in ascending order."""
        codes = (self if directed else self.lower_first())._codes()
        return np.sort(np.unique(codes, return_index=True)[1])

    def distinct(self, directed: bool) -> "Links":
        """The first event of each link, in the order given."""
        return self[self.first_events(directed)]

    def _codes(self) -> Array:
        return self.sources.astype(np.int64) << 32 | self.targets
