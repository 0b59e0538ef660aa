"""Spending a loss of accuracy where it buys most.

A list's accuracy is Σ discount(place) · worth(candidate), and its gain Σ chance(place) · price.
At an exchange rate λ, each user gets the list with the most accuracy + λ · gain. One λ for all
makes the last unit of loss buy as much from one user as from any other.
"""

from typing import NamedTuple

import numpy as np

from recommenders.kernels.compiled import Array
from recommenders.lists import discounts
from recommenders.rerankers.tradeoff.best_lists import MOST_TRIALS, NEGLIGIBLE, Choice, at_rate
from recommenders.rerankers.tradeoff.options import Options, options_of

# So high a rate that accuracy only decides between equal gains.
_ANY_PRICE = 1e9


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
    options = options_of(candidates, worths, prices, chances)
    choice = _within_budget(options, budget, cap, sample or len(candidates))
    is_listed = np.arange(k) < options.lengths[:, None]
    more = np.where(is_listed, np.take_along_axis(prices, choice.slots, 1) - prices[:, :k], 0)
    # A list changes only for the goal's sake, though another order might be more accurate.
    changes = (chances * more).sum(axis=1) > NEGLIGIBLE * np.abs(chances * more).sum(axis=1)
    ordered = (np.sort(worths[:, :k])[:, ::-1] * discounts(k)).sum(axis=1)
    slots = np.where(changes[:, None], choice.slots, np.arange(k))
    return Allocation(slots, changes * choice.losses, changes * (ordered - options.accuracies))


def _within_budget(options: Options, budget: float, cap: float, sample: int) -> Choice:
    rows = len(options.counts)
    sample = min(sample, rows)
    budget *= options.accuracies[:sample].sum() / options.accuracies.sum()
    low, within = 0.0, at_rate(options, 0.0, cap, sample)
    is_option = np.arange(options.prices.shape[1]) < options.counts[:sample, None]
    scale = np.abs(options.prices[:sample][is_option]).max() * options.chances.max()
    if budget > 0 and scale > 0:
        rate, beyond = _ANY_PRICE * options.accuracies.max() / scale, None
        for _ in range(MOST_TRIALS):
            trial = at_rate(options, rate, cap, sample)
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
    return within if sample == rows else at_rate(options, low, cap, rows)
