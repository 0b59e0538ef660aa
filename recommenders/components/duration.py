"""Saying, at its start, that a job will take hours.

Estimates count a job's operations, at the speeds that `python -m benchmarks.estimates` checks.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

LONG = 3600
"""Seconds."""
Times = Mapping[str, float]
"""Seconds under what to do about them, such as `Lower steps`."""


class LongJobWarning(UserWarning):
    """The job will take an hour or more. The message names the setting to change."""


def warn_if_long(times: Times) -> None:
    if (total := sum(times.values())) < LONG:
        return
    length = f"{total / 3600:.1f} hours" if total < 36_000 else f"{total / 3600:.0f} hours"
    length = f"{total / 86_400:,.0f} days" if total > 3 * 86_400 else length
    remedy = max(times, key=times.__getitem__)
    warnings.warn(f"This may take about {length}. {remedy}.", LongJobWarning, stacklevel=3)


@contextmanager
def already_warned() -> Iterator[None]:
    """Around the parts of a job that was estimated as a whole."""
    with warnings.catch_warnings(action="ignore", category=LongJobWarning):
        yield


def added(parts: Iterable[tuple[Times, float]]) -> dict[str, float]:
    """Each part's times, multiplied by its number."""
    total = defaultdict[str, float](float)
    for times, number in parts:
        for remedy, seconds in times.items():
            total[remedy] += seconds * number
    return dict(total)


def cache_misses(user_count: int, power: float = 0.25) -> float:
    """How many times longer a look-up takes than among 10,000 users, who fit in the cache."""
    return max(1, user_count / 10_000) ** power
