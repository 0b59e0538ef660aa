"""The one way of sparing work: a result is kept while what it was computed from stays the same."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from recommenders.components.settings import Settings

Result = TypeVar("Result")

_COMPARED_BY_VALUE = (int, float, str, bytes, Settings)


class Cache:
    """The latest result under each key.

    Inputs must not change in place. Numbers, text and settings are compared by value, and all else
    by identity.
    """

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[list[Callable[[Any], bool]], Any]] = {}

    def get(self, key: Hashable, inputs: Sequence[object], compute: Callable[[], Result]) -> Result:
        key = key, len(inputs)
        if key in self._latest:
            if all(is_same(new) for is_same, new in zip(self._latest[key][0], inputs, strict=True)):
                return self._latest[key][1]
            # It may be a whole data set, so it goes before the next one comes.
            del self._latest[key]
        result = compute()
        self._latest[key] = list(map(_sameness, inputs)), result
        return result

    def clear(self) -> None:
        self._latest.clear()

    def __reduce__(self) -> tuple[type["Cache"], tuple[()]]:
        """A copy starts empty: weak references cannot be pickled."""
        return Cache, ()


def _sameness(old: object) -> Callable[[Any], bool]:
    if isinstance(old, _COMPARED_BY_VALUE):
        return lambda new: type(new) is type(old) and new == old
    try:
        # Weak, or each result would keep an old network in memory.
        reference = weakref.ref(old)
    except TypeError:
        return lambda new: new is old
    return lambda new: new is not None and new is reference()
