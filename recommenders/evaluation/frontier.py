"""What rerankers gain for the accuracy that they lose, against a recommender's plain lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recommenders.base import RERANKERS
from recommenders.evaluation.dial import spelled
from recommenders.evaluation.significance import CONFIDENCE, student_margin
from recommenders.kernels.compiled import Array

LOSSES = (0.02, 0.05, 0.1, 0.25)
"""The shares of nDCG at which gains are tabulated."""
SHIP_LOSS = 0.05
TEST, VALIDATION, PLAIN = "test", "validation", "none"
MEASURES = (
    "modularity_complement",
    "community_gini_complement",
    "clustering_complement",
    "reader_novelty",
    "reader_entropy",
    "diversity",
)
JUDGED = "_judged"
"""Ends the name of a measure among the users who have test links."""
ROUGH = "rough"
# Closer than this, settings differ in nDCG mostly by random variation.
_FINEST_GAP = 0.02
TEXT_COLUMNS = ["base", "judged_on", "reranker", "dial"]
_POINT = [*TEXT_COLUMNS, "setting"]
TRIAL_COLUMNS = [*_POINT, "replicate", "ndcg"]
_GAINS = ["base", "reranker", "measure", "loss", "plain", "gain", "low", "high", "note"]
_SHIP = ["base", "measure", "allowed_loss", "reranker", "validation_loss", "validation_gain"]
_SHIP += ["loss", "loss_low", "loss_high", "gain", "low", "high", "gain_judged", "replicates"]


def crossing(losses: Array, level: float) -> int | None:
    """The place of the point at which a curve last rises to a loss of `level` or more.

    A milder setting that happens to lose more must not hide a stronger one that keeps to it.
    """
    rises = (np.append(0, losses)[:-1] < level) & (losses >= level)
    return next((int(place) for place in np.flatnonzero(rises)[::-1]), None)


def gain_at(losses: Array, gains: Array, level: float) -> Array:
    """On the line between the points around the crossing. NaN if there is none.

    The plain lists come before the first point, with no loss and no gain.

    >>> gain_at(np.array([0.01, 0.09]), np.array([[1.0], [3.0]]), 0.05).round(6)
    array([2.])
    """
    if (after := crossing(losses, level)) is None:
        return np.full(gains.shape[1], np.nan)
    loss, gain = (losses[after - 1], gains[after - 1]) if after else (0, 0)
    return gain + (gains[after] - gain) * (level - loss) / (losses[after] - loss)


def gap_around(losses: Array, level: float) -> float:
    """The difference in loss between the points around the crossing. 0 if there is none."""
    if (after := crossing(losses, level)) is None:
        return 0
    return float(losses[after] - (losses[after - 1] if after else 0))


def is_rough(losses: Array, level: float) -> bool:
    return gap_around(losses, level) > max(level / 2, _FINEST_GAP)


def mildest_first(curve: pd.DataFrame, reranker: str) -> pd.DataFrame:
    """Built-in dials turn upwards. A plug-in's starts at the end that changes nDCG least."""
    curve = curve.dropna(subset="loss").sort_values("setting")
    if curve.empty or reranker.partition(":")[0] in RERANKERS.built_in:
        return curve
    return curve[::-1] if abs(curve["loss"].iloc[0]) > abs(curve["loss"].iloc[-1]) else curve


@dataclass(frozen=True, eq=False)
class Frontier:
    trials: pd.DataFrame
    """What was measured: `TRIAL_COLUMNS`, then the measures. A `base` has its own plain lists."""
    ship_loss: float | None = None
    """The loss for which settings are chosen, where there are trials on validation links."""
    confidence: float = CONFIDENCE

    @cached_property
    def measures(self) -> list[str]:
        """Those that have a value."""
        values = self.trials.drop(columns=TRIAL_COLUMNS)
        return [name for name in values if values[name].notna().any()]

    @cached_property
    def points(self) -> pd.DataFrame:
        """Each setting's `loss` and its gain in each measure, as means over the replicates."""
        by_point = self._changes.groupby(_POINT, sort=False)
        return by_point[["loss", *self.measures]].mean().reset_index()

    def curves(self, judged_on: str = TEST) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Each base and reranker, with its points."""
        points = self.points[self.points["judged_on"] == judged_on]
        for (base, reranker), curve in points.groupby(["base", "reranker"], sort=False):
            yield base, reranker, mildest_first(curve, reranker)

    @cached_property
    def gains(self) -> pd.DataFrame:
        """A row for each curve, measure and one of `LOSSES`. Each replicate is read by itself."""
        rows = []
        plain = self._plain.query("judged_on == @TEST").groupby("base")[self.measures].mean()
        changes = self._changes.query("judged_on == @TEST").groupby(["base", "reranker"])
        for base, reranker, curve in self.curves():
            replicates = [
                each.set_index("setting").loc[curve["setting"], ["loss", *self.measures]].to_numpy()
                for _, each in changes.get_group((base, reranker)).groupby("replicate")
            ]
            for level in LOSSES:
                found = np.array([gain_at(each[:, 0], each[:, 1:], level) for each in replicates])
                note = ROUGH if is_rough(curve["loss"].to_numpy(), level) else None
                for measure, gains in zip(self.measures, found.T, strict=True):
                    where = base, reranker, measure, level, plain.loc[base, measure]
                    gain, *interval = self._estimate(gains)
                    rows.append((*where, gain, *interval, None if np.isnan(gain) else note))
        return pd.DataFrame(rows, columns=_GAINS)

    def choices(self, base: str) -> dict[str, pd.Series | None]:
        """For each measure, the point that gains most on validation links within `ship_loss`.

        None where no such point gains anything. Nothing here looks at test links.
        """
        points = self.points
        points = points[(points["base"] == base) & (points["judged_on"] == VALIDATION)]
        allowed = points[points["loss"] <= self.ship_loss].sort_values("loss", kind="stable")
        return {
            measure: allowed.loc[allowed[measure].idxmax()] if allowed[measure].max() > 0 else None
            for measure in MEASURES
            if measure in points and points[measure].notna().any()
        }

    @cached_property
    def to_ship(self) -> pd.DataFrame:
        """A row for each base and measure: the choice, and how it then did on test links."""
        rows = [
            {"base": base, "measure": measure, "allowed_loss": self.ship_loss, "reranker": PLAIN}
            | ({} if choice is None else self._outcome(choice, measure))
            for base in (self.trials["base"].unique() if self.ship_loss else ())
            for measure, choice in self.choices(base).items()
        ]
        return pd.DataFrame(rows, columns=_SHIP)

    def _outcome(self, choice: pd.Series, measure: str) -> dict[str, Any]:
        key = ["base", "reranker", "setting"]
        own = self._changes[(self._changes[key] == choice[key]).all(axis=1)]
        # Another replicate's test links may be among those that made the choice.
        choosers = own.loc[own["judged_on"] == VALIDATION, "replicate"]
        tested = own[(own["judged_on"] == TEST) & own["replicate"].isin(choosers)]
        tested = tested.reindex(columns=["loss", measure, measure + JUDGED])
        losses, gains, judged = (self._estimate(column) for column in tested.to_numpy(float).T)
        return {
            "reranker": spelled(choice["reranker"], choice["dial"], choice["setting"]),
            "validation_loss": choice["loss"],
            "validation_gain": choice[measure],
            **dict(zip(["loss", "loss_low", "loss_high"], losses, strict=True)),
            **dict(zip(["gain", "low", "high"], gains, strict=True)),
            "gain_judged": judged[0],
            "replicates": len(tested),
        }

    def _estimate(self, values: Array) -> tuple[float, float, float]:
        """The mean with its interval. One missing value empties it: the rest would be biased."""
        mean = values.mean() if len(values) else np.nan
        if len(values) < 2 or not values.std() > 1e-12 * abs(mean):
            return mean, np.nan, np.nan
        margin = student_margin(values.std(ddof=1), len(values), self.confidence)
        return mean, mean - margin, mean + margin

    @property
    def _plain(self) -> pd.DataFrame:
        return self.trials[self.trials["reranker"] == PLAIN]

    @cached_property
    def _changes(self) -> pd.DataFrame:
        """Each trial against the plain lists of its own replicate."""
        pair, measures = ["base", "judged_on", "replicate"], self.measures
        reranked = self.trials[self.trials["reranker"] != PLAIN]
        both = reranked.merge(self._plain, on=pair, suffixes=("", " plain"))
        plain_ndcg = both["ndcg plain"].astype(float)
        return both[[*_POINT, "replicate"]].assign(
            loss=1 - both["ndcg"].astype(float) / plain_ndcg.where(plain_ndcg > 0),
            **{name: both[name] - both[f"{name} plain"] for name in measures},
        )
