"""The candidates that could be in a user's best list at some exchange rate."""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array, as_input, in_parallel, kernel, share_of
from recommenders.lists import NOBODY, discounts


class Options(NamedTuple):
    """A row for each user. Its options come worthiest first, so they start with its plain list.

    Losses and gains count from that order, so the loss hides behind no gain from reordering.
    """

    slots: Array
    """Where each option lies among the user's candidates."""
    worths: Array
    prices: Array
    counts: Array
    lengths: Array
    chances: Array
    discounts: Array
    accuracies: Array
    """Of the plain lists."""
    highest_rates: Array
    """Above it, the user's loss would pass its cap. ∞ until that is found."""


def accuracies(worths: Array, k: int) -> Array:
    """Of the plain lists."""
    return (worths[:, :k] * discounts(k)).sum(axis=1)


def options_of(candidates: Array, worths: Array, prices: Array, chances: Array) -> Options:
    rows, k = chances.shape
    lengths = (candidates[:, :k] != NOBODY).sum(axis=1)
    options = Options(
        np.empty(candidates.shape, np.int32),
        np.empty(candidates.shape),
        np.empty(candidates.shape),
        np.empty(rows, np.int64),
        lengths,
        as_input(chances, np.float64),
        discounts(k),
        accuracies(worths, k),
        np.full(rows, np.inf),
    )
    given = as_input(candidates), as_input(worths), as_input(prices, np.float64)
    in_parallel(_shortlist, *given, options)
    return options


@kernel
def _shortlist(
    candidates: Array, worths: Array, prices: Array, options: Options, part: int, parts: int
) -> None:
    """Leave out those for whom a whole list of others is as good in both worth and price."""
    for row in share_of(len(candidates), part, parts):
        length, count = options.lengths[row], 0
        slots, kept_worths = options.slots[row], options.worths[row]
        kept_prices = options.prices[row]
        lowest = prices[row, :length].min() if length else np.inf
        for slot in range(candidates.shape[1]):
            worth, price, at = worths[row, slot], prices[row, slot], count
            if slot >= length:
                if candidates[row, slot] == NOBODY or price <= lowest:
                    continue
                better = 0
                for index in range(count):
                    better += (kept_worths[index] >= worth) & (kept_prices[index] >= price)
                if better >= length:
                    continue
            while at and kept_worths[at - 1] < worth:
                slots[at], kept_worths[at] = slots[at - 1], kept_worths[at - 1]
                kept_prices[at] = kept_prices[at - 1]
                at -= 1
            slots[at], kept_worths[at], kept_prices[at] = slot, worth, price
            count += 1
        options.counts[row] = count
