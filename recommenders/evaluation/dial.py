"""A reranker's dial: the one parameter that trades accuracy for its goal."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommenders.base import Reranker
from recommenders.components.errors import InputError
from recommenders.components.family import Component
from recommenders.components.settings import explained

_STARTING_VALUES = 5
_MOST_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Dial:
    """Rerankers that differ in nothing but their dial."""

    reranker: Reranker
    parameter: str
    stated: tuple[float, ...]
    """The values that were asked for."""

    @cached_property
    def name(self) -> str:
        """The reranker as the command line takes it, without the dial."""
        name = re.sub(rf"(?<=[:,]){self.parameter}=[^,]*,?", "", str(self.reranker)).rstrip(":,")
        # A part such as a goal tells curves apart, so it is named even where it is the default.
        for key, value in self.reranker:
            if isinstance(value, Component) and f"{key}=" not in name:
                name = spelled(name, key, value.name)
        return name

    def at(self, value: float) -> Reranker:
        # Only what was stated, so that it stays known which parameters were.
        stated = {key: getattr(self.reranker, key) for key in self.reranker.model_fields_set}
        with explained(self.name):
            return type(self.reranker).model_validate(stated | {self.parameter: value})

    @cached_property
    def start(self) -> list[float]:
        """The grid before refinement: several stated values, or else the reranker's own too."""
        if len(self.stated) > 1:
            return list(self.stated)
        if not (own := type(self.reranker).dial_values or self._evenly_spaced()):
            raise InputError(
                f"the reranker '{self.name}' does not say over what range {self.parameter} turns. "
                "Give the parameter both bounds, or the class `dial_values`."
            )
        return sorted(map(float, {*self.stated, *own}))

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """The parameter's lower and upper bound, where it has them."""
        bounds = self._bounds
        return bounds.get("ge", bounds.get("gt")), bounds.get("le", bounds.get("lt"))

    def between(self, first: float, second: float) -> float | None:
        """The number with the fewest decimals near the middle. None if there is no room."""
        middle, reach = (first + second) / 2, abs(second - first) / 4
        for decimals in range(1 + _MOST_DECIMALS * (not self._is_whole)):
            if abs((value := round(middle, decimals)) - middle) < reach:
                return value
        return None

    @property
    def _is_whole(self) -> bool:
        return type(self.reranker).model_fields[self.parameter].annotation is int

    @property
    def _bounds(self) -> dict[str, float]:
        rules = type(self.reranker).model_fields[self.parameter].metadata
        kinds = ("ge", "gt", "le", "lt")
        return {kind: getattr(r, kind) for r in rules for kind in kinds if hasattr(r, kind)}

    def _evenly_spaced(self) -> tuple[float, ...]:
        low, high = self.ends
        if low is None or high is None:
            return ()
        values = np.linspace(low, high, _STARTING_VALUES).round(0 if self._is_whole else 9)
        excluded = self._bounds.get("gt"), self._bounds.get("lt")
        return tuple(value for value in values.tolist() if value not in excluded)


def dial_of(reranker: Reranker) -> Dial | None:
    # Read from the class: a parameter may happen to be called `dial`.
    kind = type(reranker)
    if "dial" in kind.model_fields or kind.dial is None:
        return None
    value = dict(reranker).get(kind.dial)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(
            f"the reranker '{reranker.name}' has dial = {kind.dial!r}, which must be the name of "
            "one of its parameters that is a number."
        )
    return Dial(reranker, kind.dial, (float(value),))


def dials_of(rerankers: Iterable[Reranker]) -> list[Dial]:
    """One for each curve. Rerankers without a dial are left out."""
    found: dict[str, Dial] = {}
    for dial in filter(None, map(dial_of, rerankers)):
        first = found.get(dial.name, dial)
        stated = tuple(sorted({*first.stated, *dial.stated}))
        found[dial.name] = Dial(first.reranker, first.parameter, stated)
    return list(found.values())


def spelled(name: str, parameter: str, value: float | str) -> str:
    """A point of a curve, as the command line takes it.

    >>> spelled("modularity:pool=50", "strength", 0.5)
    'modularity:pool=50,strength=0.5'
    """
    text = value if isinstance(value, str) else f"{value:.12g}"
    return f"{name}{',' if '=' in name else ':'}{parameter}={text}"
