"""What a measure is."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from recommenders.components.family import Component, Family

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

Row = Mapping[str, float]


class Measure(NamedTuple):
    title: str
    explanation: str
    """One line, for a reader who has not met it."""
    of_the_step: bool = False
    """Whether it tells what one step did, and so cannot be compared at an equal number of links."""


class Collector(Component):
    """Measures the model, and changes nothing in it."""

    section: ClassVar[str] = "Your measures"
    place: ClassVar[float] = math.inf
    """Where a built-in collector's columns come among the others."""
    is_default: ClassVar[bool] = True
    """Whether a built-in collector runs though `record.collectors` does not list it."""
    measures: ClassVar[dict[str, Measure]] = {}
    """By column. The columns `name[part]` are all the measure `name`, a line for each part."""
    depends_on: ClassVar[tuple[str, ...]] = ()
    """The model's attributes that it reads, such as `graph`, `lists` and `spread`, if it reads
    nothing else that changes. Its last row is then cached while they stay the same objects."""

    @abstractmethod
    def collect(self, model: "ModelState") -> Row:
        """The same columns at every step, with NaN where there is nothing to measure."""


COLLECTORS: Family[Collector] = Family(
    "collector", Collector, "simulator.measures", "weakties.collectors"
)


def built_in_collectors() -> list[type[Collector]]:
    """In the order of their columns."""
    return sorted(COLLECTORS.built_in.values(), key=lambda kind: kind.place)
