"""Spending a loss of accuracy where it buys most.

A list's accuracy is Σ discount(place) · worth(candidate), and its gain Σ chance(place) · price.
At an exchange rate λ, each user gets the list with the most accuracy + λ · gain. One λ for all
makes the last unit of loss buy as much from one user as from any other.
"""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import (
    Array,
    as_input,
    helper,
    hot_helper,
    in_parallel,
    inlined,
    kernel,
    share_of,
)
from recommenders.lists import NOBODY, discounts

_MOST_TRIALS = 24
# So high a rate that accuracy only decides between equal gains.
_ANY_PRICE = 1e9
_NEGLIGIBLE = 1e-9


class _Options(NamedTuple):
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


class _Choice(NamedTuple):
    slots: Array
    """For each user and place. Past the end of a short list, the place itself."""
    losses: Array
    gains: Array


class Allocation(NamedTuple):
    slots: Array
    losses: Array
    """For each user, against its plain list in the best order."""
    reordering: Array
    """What that order gains on the recommender's own. Both are 0 where the plain list stays."""


def allocate(
    candidates: Array,
    worths: Array,
    prices: Array,
    chances: Array,
    budget: float,
    cap: float,
    sample: int | None = None,
) -> Allocation:
    """The lists with the most gain for a loss of `budget`. None loses over the share `cap`.

    Each row of candidates starts with the plain list, and no other is worth more than those.
    The rate may be found on the first `sample` users, and the budget then holds only roughly.
    """
    k = chances.shape[1]
    options = _options(candidates, worths, prices, chances)
    choice = _within_budget(options, budget, cap, sample or len(candidates))
    is_listed = np.arange(k) < options.lengths[:, None]
    more = np.where(is_listed, np.take_along_axis(prices, choice.slots, 1) - prices[:, :k], 0)
    # A list changes only for the goal's sake, though another order might be more accurate.
    changes = (chances * more).sum(axis=1) > _NEGLIGIBLE * np.abs(chances * more).sum(axis=1)
    ordered = (np.sort(worths[:, :k])[:, ::-1] * discounts(k)).sum(axis=1)
    slots = np.where(changes[:, None], choice.slots, np.arange(k))
    return Allocation(slots, changes * choice.losses, changes * (ordered - options.accuracies))


def accuracies(worths: Array, k: int) -> Array:
    """Of the plain lists."""
    return (worths[:, :k] * discounts(k)).sum(axis=1)


def _options(candidates: Array, worths: Array, prices: Array, chances: Array) -> _Options:
    rows, k = chances.shape
    lengths = (candidates[:, :k] != NOBODY).sum(axis=1)
    options = _Options(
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
    candidates: Array, worths: Array, prices: Array, options: _Options, part: int, parts: int
) -> None:
    """Leave out those for whom a whole list of others is as good in both worth and price."""
    for row in share_of(len(candidates), part, parts):
        length, count = options.lengths[row], 0
        slots, kept_worths, kept_prices = (
            options.slots[row],
            options.worths[row],
            options.prices[row],
        )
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


def _within_budget(options: _Options, budget: float, cap: float, sample: int) -> _Choice:
    rows = len(options.counts)
    sample = min(sample, rows)
    budget *= options.accuracies[:sample].sum() / options.accuracies.sum()
    low, within = 0.0, _at_rate(options, 0.0, cap, sample)
    is_option = np.arange(options.prices.shape[1]) < options.counts[:sample, None]
    scale = np.abs(options.prices[:sample][is_option]).max() * options.chances.max()
    if budget > 0 and scale > 0:
        rate, beyond = _ANY_PRICE * options.accuracies.max() / scale, None
        for _ in range(_MOST_TRIALS):
            trial = _at_rate(options, rate, cap, sample)
            if trial.losses.sum() <= budget:
                is_new = trial.gains.sum() > within.gains.sum()
                low, within = rate, trial
            else:
                is_new = beyond is None or trial.losses.sum() < beyond.losses.sum()
                beyond = trial
            if beyond is None or not is_new or within.losses.sum() > 0.99 * budget:
                break
            # At this rate the two are equally good, so any better choice lies between them.
            more_gain = beyond.gains.sum() - within.gains.sum()
            if more_gain <= 0:
                break
            rate = (beyond.losses.sum() - within.losses.sum()) / more_gain
    return within if sample == rows else _at_rate(options, low, cap, rows)


def _at_rate(options: _Options, rate: float, cap: float, rows: int) -> _Choice:
    places = np.arange(len(options.discounts), dtype=np.int32)
    slots = np.where(places < options.lengths[:rows, None], options.slots[:rows, places], places)
    choice = _Choice(slots, np.zeros(rows), np.zeros(rows))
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
    options: _Options, rate: float, cap: float, choice: _Choice, part: int, parts: int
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
        for _ in range(_MOST_TRIALS):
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
    options: _Options, row: int, listed: Array, loss: float, gain: float, choice: _Choice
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
def _line_up(options: _Options, row: int, rate: float, order: Array, keys: Array) -> int:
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
def _best_list(options: _Options, row: int, rate: float, scratch: _Scratch) -> tuple[float, float]:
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
    return (loss, gain) if gain > _NEGLIGIBLE * size else (0.0, 0.0)
