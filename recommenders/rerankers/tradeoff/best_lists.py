"""Each user's best list at one exchange rate, within its cap."""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import (
    Array,
    helper,
    hot_helper,
    in_parallel,
    inlined,
    kernel,
    share_of,
)
from recommenders.rerankers.tradeoff.options import Options

MOST_TRIALS = 24
NEGLIGIBLE = 1e-9


class Choice(NamedTuple):
    slots: Array
    """For each user and place. Past the end of a short list, the place itself."""
    losses: Array
    gains: Array


def at_rate(options: Options, rate: float, cap: float, rows: int) -> Choice:
    places = np.arange(len(options.discounts), dtype=np.int32)
    slots = np.where(places < options.lengths[:rows, None], options.slots[:rows, places], places)
    choice = Choice(slots, np.zeros(rows), np.zeros(rows))
    if rate:
        in_parallel(_choose, options, float(rate), float(cap), choice)
    return choice


class _Scratch(NamedTuple):
    order: Array
    keys: Array
    best: Array
    taken: Array
    listed: Array


@kernel
def _choose(
    options: Options, rate: float, cap: float, choice: Choice, part: int, parts: int
) -> None:
    width, k = options.slots.shape[1], len(options.discounts)
    order, listed = np.empty(width, np.int64), np.empty(k, np.int64)
    scratch = _Scratch(
        order, np.empty(width), np.empty(k + 1), np.empty((width, k), np.bool_), listed
    )
    for row in share_of(len(choice.losses), part, parts):
        most = cap * options.accuracies[row]
        trial_rate = min(rate, options.highest_rates[row])
        loss, gain = _best_list(options, row, trial_rate, scratch)
        if loss <= most:
            _keep(options, row, listed, loss, gain, choice)
            continue
        # The same search as for all users, between the plain list and the one that loses too much.
        options.highest_rates[row] = 0
        beyond_loss, beyond_gain = loss, gain
        for _ in range(MOST_TRIALS):
            trial_rate = (beyond_loss - choice.losses[row]) / (beyond_gain - choice.gains[row])
            loss, gain = _best_list(options, row, trial_rate, scratch)
            if not choice.gains[row] < gain < beyond_gain:
                break
            if loss <= most:
                options.highest_rates[row] = trial_rate
                _keep(options, row, listed, loss, gain, choice)
            else:
                beyond_loss, beyond_gain = loss, gain


@hot_helper
def _keep(
    options: Options, row: int, listed: Array, loss: float, gain: float, choice: Choice
) -> None:
    if gain > 0:
        choice.losses[row], choice.gains[row] = loss, gain
        for place in range(options.lengths[row]):
            choice.slots[row, place] = options.slots[row, listed[place]]


@inlined
def _insert(order: Array, keys: Array, at: int, option: int, key: float) -> None:
    while at and keys[at - 1] < key:
        keys[at], order[at] = keys[at - 1], order[at - 1]
        at -= 1
    keys[at], order[at] = key, option


@hot_helper
def _line_up(options: Options, row: int, rate: float, order: Array, keys: Array) -> int:
    """Order the options that could be listed at this rate, and return their number.

    Where chances are a + b · discount, as under `all` and `position`, any set of candidates is
    best in the order of worth + λ b · price.
    """
    worths, prices, length = options.worths, options.prices, options.lengths[row]
    first_weight, last_weight = options.discounts[0], options.discounts[length - 1]
    first_rate, last_rate = rate * options.chances[row, 0], rate * options.chances[row, length - 1]
    slope = (first_rate - last_rate) / (first_weight - last_weight) if length > 1 else 0.0
    for option in range(options.counts[row]):
        key = worths[row, option] + slope * prices[row, option]
        if option < length or key > keys[length - 1]:
            _insert(order, keys, min(option, length - 1), option, key)

    # Any other must beat one of these, in the first place or the last.
    least_first = least_last = np.inf
    for index in range(length):
        worth, price = worths[row, order[index]], prices[row, order[index]]
        least_first = min(least_first, first_weight * worth + first_rate * price)
        least_last = min(least_last, last_weight * worth + last_rate * price)
    count, last_key, last = length, keys[length - 1], order[length - 1]
    for option in range(options.counts[row]):
        worth, price = worths[row, option], prices[row, option]
        key = worth + slope * price
        is_other = key < last_key or (key == last_key and option > last)
        if is_other and (
            first_weight * worth + first_rate * price > least_first
            or last_weight * worth + last_rate * price > least_last
        ):
            _insert(order, keys, count, option, key)
            count += 1
    return count


@helper
def _best_list(options: Options, row: int, rate: float, scratch: _Scratch) -> tuple[float, float]:
    """Fill `scratch.listed` by dynamic programming, and return that list's loss and gain."""
    worths, prices, chances = options.worths[row], options.prices[row], options.chances[row]
    length, weights = options.lengths[row], options.discounts
    order, keys, best, taken, listed = scratch
    count = _line_up(options, row, rate, order, keys)

    # best[p] is the most that the first p places can hold, of the options so far.
    best[:] = -np.inf
    best[0] = 0
    for index in range(count):
        worth, price = worths[order[index]], rate * prices[order[index]]
        for place in range(length - 1, -1, -1):
            total = best[place] + (weights[place] * worth + chances[place] * price)
            taken[index, place] = total > best[place + 1]
            best[place + 1] = max(total, best[place + 1])

    loss = gain = size = 0.0
    place = length - 1
    for index in range(count - 1, -1, -1):
        if place >= 0 and taken[index, place]:
            option = listed[place] = order[index]
            loss += weights[place] * (worths[place] - worths[option])
            gain += chances[place] * (prices[option] - prices[place])
            size += chances[place] * abs(prices[place])
            place -= 1
    return (loss, gain) if gain > NEGLIGIBLE * size else (0.0, 0.0)
