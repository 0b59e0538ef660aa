"""Dividing link events into a past and a future."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array
from recommenders.links import Links
from recommenders.randomness import stream, uniforms


class Split(NamedTuple):
    before: Links
    after: Links
    time: float | None
    """The cut in seconds since 1970. None without times, or with nothing held out."""


def split(links: Links, start: float | datetime, directed: bool, seed: int = 0) -> Split:
    """The events strictly before the cut, and the rest. Self-links do not count.

    A share counts events in time order. Without times, links fall in a seeded random order, in
    which all events of one link stay together. A date with no zone is UTC.
    """
    links = links.without_self_links()
    if isinstance(start, datetime):
        if links.times is None:
            raise InputError(
                "start is a date, but the links have no times. Give a share, like 0.8."
            )
        order, cut = links.times, start.replace(tzinfo=start.tzinfo or UTC).timestamp()
    else:
        if start >= 1:
            return Split(links, Links.none(), None)
        if links.times is None:
            spelled = links if directed else links.lower_first()
            order = uniforms(stream(seed, "split"), spelled.sources, spelled.targets)
        else:
            order = links.times
        if (found := time_of_share(order, start)) is None:
            return Split(links, Links.none(), None)
        cut = found
    before = order < cut
    return Split(links[before], links[~before], None if links.times is None else cut)


def time_of_share(times: Array, share: float) -> float | None:
    """The time of the first event after this share of them. None if the share holds them all."""
    # Rounded first, or 0.29 of 100 events would be 28.
    kept = int(round(share * len(times), 6))
    return float(np.partition(times, kept)[kept]) if kept < len(times) else None
