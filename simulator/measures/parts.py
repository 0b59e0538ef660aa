"""Adding up users' values for each part of the population."""

from collections.abc import Mapping

import numpy as np

from recommenders.kernels.compiled import Array
from simulator.diffusion.spread import share
from simulator.measures.collector import Row


def sums(part_of: Array, count: int, values: Array | None = None) -> Array:
    """The sum of `values` in each of the first `count` parts. Part −1 is none."""
    return np.bincount(part_of.astype(int) + 1, values, minlength=count + 1)[1 : count + 1]


def by_part(names: list[str], ratios: Mapping[str, tuple[Array, Array]]) -> Row:
    return {
        f"{measure}[{name}]": share(parts[index], wholes[index])
        for measure, (parts, wholes) in ratios.items()
        for index, name in enumerate(names)
    }


def means(part_of: Array, count: int, values: Array) -> tuple[Array, Array]:
    """Each part's sum of the values that are not NaN, and their number: a ratio for `by_part`."""
    part_of = np.where(np.isnan(values), -1, part_of)
    return sums(part_of, count, np.nan_to_num(values)), sums(part_of, count)


def exposure(part_of: Array, count: int, shown: Array, linked: Array) -> tuple[Array, Array]:
    """Each part's places on the lists, and those that its share of the linked users would give."""
    fair = sums(part_of[linked], count) * shown.sum() / max(linked.sum(), 1)
    return sums(part_of, count, shown), fair
