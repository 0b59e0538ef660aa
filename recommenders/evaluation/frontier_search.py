"""Which settings a frontier needs. It follows from the trials so far, so it can be resumed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recommenders.base import Reranker
from recommenders.evaluation.dial import Dial
from recommenders.evaluation.frontier import (
    LOSSES,
    PLAIN,
    TEST,
    TRIAL_COLUMNS,
    VALIDATION,
    Frontier,
    crossing,
    gap_around,
    is_rough,
    mildest_first,
)
from recommenders.rerankers.weak_ties import NoReranker

ROUNDS = 6
"""Of refinement. Each about halves the steep stretches of a dial."""
WIDEST_GAP = 0.25
"""The most nDCG between two neighbours of a curve that is drawn."""
CHOICE_GAP = 0.2
"""The same around the allowed loss, on validation links, as a share of that loss."""
USUAL_POINTS = 20
"""Of one curve, on both kinds of links together. For estimates of time."""


class Setting(NamedTuple):
    """A point of a curve. Without a dial, the plain lists."""

    judged_on: str
    dial: Dial | None = None
    value: float = 0.0

    @property
    def reranker(self) -> Reranker:
        return self.dial.at(self.value) if self.dial else NoReranker()

    @property
    def columns(self) -> dict[str, Any]:
        """What names it in a table of trials."""
        if self.dial is None:
            return {"judged_on": self.judged_on, "reranker": PLAIN, "dial": None, "setting": None}
        named = {"reranker": self.dial.name, "dial": self.dial.parameter, "setting": self.value}
        return {"judged_on": self.judged_on, **named}


def as_trials(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows))
    table = table.reindex(columns=list(dict.fromkeys([*TRIAL_COLUMNS, *table])))
    numbers = table.columns[TRIAL_COLUMNS.index("setting") :].drop("replicate")
    return table.astype(dict.fromkeys(numbers, float))


def needed(frontier: Frontier, base: str, dials: Sequence[Dial]) -> list[Setting]:
    """All settings that are known to be needed. Measure the new ones, and ask until none is.

    The curves on validation links come first, and are refined by their own losses alone.
    """
    assert frontier.ship_loss is not None
    settings = _traced(frontier, base, dials, VALIDATION)
    measured = _losses(frontier, base, VALIDATION)
    if any(each.value not in measured.get(each.dial.name, {}) for each in settings if each.dial):
        return settings
    settings += _traced(frontier, base, dials, TEST)
    by_name = {dial.name: dial for dial in dials}
    chosen = [
        Setting(TEST, by_name[choice["reranker"]], float(choice["setting"]))
        for choice in frontier.choices(base).values()
        if choice is not None
    ]
    return list(dict.fromkeys(settings + chosen))


def _losses(frontier: Frontier, base: str, judged_on: str) -> dict[str, dict[float, float]]:
    points = frontier.points
    points = points[(points["base"] == base) & (points["judged_on"] == judged_on)]
    by_curve = points.set_index("setting").groupby("reranker")["loss"]
    return {name: losses.to_dict() for name, losses in by_curve}


def _traced(frontier: Frontier, base: str, dials: Sequence[Dial], judged_on: str) -> list[Setting]:
    settings, losses = [Setting(judged_on)], _losses(frontier, base, judged_on)
    for dial in dials:
        values, known = dial.start, losses.get(dial.name, {})
        for _ in range(ROUNDS):
            if not known.keys() >= set(values):
                break
            curve = pd.DataFrame({"setting": values, "loss": [known[each] for each in values]})
            steep = _steep(mildest_first(curve, dial.name), dial, frontier.ship_loss, judged_on)
            middles = {dial.between(*ends) for ends in steep}
            values = sorted({*values, *(each for each in middles if each is not None)})
        settings += [Setting(judged_on, dial, value) for value in values]
    return settings


def _steep(
    curve: pd.DataFrame, dial: Dial, ship_loss: Any, judged_on: str
) -> Iterator[tuple[float, float]]:
    """The neighbours between which one more setting is tried."""
    values, losses = curve["setting"].tolist(), curve["loss"].to_numpy()
    if judged_on == VALIDATION:
        is_wide = gap_around(losses, ship_loss) > CHOICE_GAP * ship_loss
        places = [crossing(losses, ship_loss)] if is_wide else []
    else:
        places = [crossing(losses, level) for level in LOSSES if is_rough(losses, level)]
        places += (np.flatnonzero(np.abs(np.diff(losses)) > WIDEST_GAP) + 1).tolist()
    for place in (place for place in places if place is not None):
        # Before the first setting there is room up to the dial's mild end.
        before = values[place - 1] if place else dial.ends[values[0] > values[-1]]
        if before is not None:
            yield before, values[place]
