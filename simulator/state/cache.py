"""Keeping a result while what it was computed from stays the same."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")


class Cache:
    """The latest result under each key. Inputs are immutable, so they are compared by identity."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[list[Callable[[], Any]], Any]] = {}

    def get(self, key: Hashable, inputs: Sequence[object], compute: Callable[[], Result]) -> Result:
        key = key, len(inputs)
        if key in self._latest:
            earlier, result = self._latest[key]
            if all(old() is new for old, new in zip(earlier, inputs, strict=True)):
                return result
        result = compute()
        self._latest[key] = list(map(_reference, inputs)), result
        return result

    def __reduce__(self) -> tuple[type["Cache"], tuple[()]]:
        """A copy starts empty: weak references cannot be pickled."""
        return Cache, ()


def _reference(value: object) -> Callable[[], Any]:
    """A weak one where the type allows it, or each result would keep an old network in memory."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value
