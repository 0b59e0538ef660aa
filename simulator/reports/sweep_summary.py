"""Stored results as the report needs them: each arm's means and intervals, and its place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recommenders.evaluation.frontier import Frontier
from recommenders.kernels.compiled import Array
from simulator.experiments.results import METRICS, RANDOM_METRICS, Results
from simulator.experiments.sweep.curves import stored_frontier
from simulator.experiments.sweep.effects import Curves, Estimate, estimate
from simulator.experiments.sweep.tables import curves_by_arm, measure_columns
from simulator.measures.names import measure_of

STRENGTH = "reranker.strength"
EffectRows = list[tuple[str, dict[str, Any]]]
"""Each compared arm's name, and its row of a table of effects for each measure."""


@dataclass(frozen=True)
class Trajectory:
    """One arm over its recorded steps."""

    labels: dict[str, str]
    columns: list[str]
    estimate: Estimate

    def of(self, column: str) -> tuple[Array, Array]:
        """The mean and the interval's half width at each recorded step."""
        index = self.columns.index(column)
        return self.estimate.mean[:, index], self.estimate.margin[:, index]

    def last(self, column: str) -> tuple[float, float]:
        mean, margin = self.of(column)
        return float(mean[-1]), float(margin[-1])

    def name(self, keys: list[str]) -> str:
        return name_of(self.labels, keys)


def name_of(labels: dict[str, str], keys: list[str]) -> str:
    """A short name: a value that speaks for itself stands alone, and a number has its key."""
    return ", ".join(
        label
        if label[:1].isalpha() and label not in ("true", "false", "default")
        else f"{key.rpartition('.')[2]} {label}"
        for key in keys
        if (label := labels.get(key))
    )


def is_number(label: str) -> bool:
    return bool(pd.notna(pd.to_numeric(label, errors="coerce")))


class Summary:
    def __init__(self, results: Results) -> None:
        self.results, self.design = results, results.manifest["sweep"]
        self.keys: list[str] = self.design["keys"]
        metrics, random = (results.table(f, self.keys) for f in (METRICS, RANDOM_METRICS))
        self.measures = [
            m for m in measure_columns(self.design, metrics) if metrics[m].notna().any()
        ]
        self._columns = ["step", *self.measures]
        self._metrics = metrics
        self._effects: dict[str, EffectRows] = {}
        arms = self.design["arms"]
        self.trajectories = self._trajectories(
            arms, curves_by_arm(self.design, metrics, self._columns)
        )
        twins = {tuple(arm["random_runs"]) for arm in arms if arm["random_runs"]}
        self.random: Trajectory | None = None
        """The `random` recommender, where one such run lies beside all arms."""
        if len(twins) == 1:
            found = self._trajectories(arms, curves_by_arm(self.design, random, self._columns))
            self.random = found[0] if found else None
        self.random_is_arm = any(tuple(arm["runs"]) in twins for arm in arms)

    def _trajectories(self, arms: list[dict[str, Any]], curves: list[Curves]) -> list[Trajectory]:
        return [
            Trajectory(
                arm["labels"], self._columns, estimate(np.array(there), self.design["confidence"])
            )
            for arm, replicates in zip(arms, curves, strict=True)
            if (there := [curve for curve in replicates if curve is not None])
        ]

    @cached_property
    def frontier(self) -> Frontier | None:
        return stored_frontier(self.results)

    def effects(self, file: str) -> EffectRows:
        if file not in self._effects:
            self._effects[file] = self._read_effects(file)
        return self._effects[file]

    def _read_effects(self, file: str) -> EffectRows:
        table = self.results.table(file, [*self.keys, "measure"])
        table[self.keys] = table[self.keys].fillna("")
        rows: dict[tuple[str, ...], dict[str, Any]] = {}
        for row in table.to_dict("records"):
            rows.setdefault(tuple(row[key] for key in self.keys), {})[row["measure"]] = row
        # Tables take their columns from the first row, whose arm may lack some measures.
        measures = table["measure"].unique()
        for effects in rows.values():
            effects |= {measure: None for measure in measures if measure not in effects}
        return [
            (name_of(dict(zip(self.keys, labels, strict=True)), self.varied), effects)
            for labels, effects in rows.items()
        ]

    def values(self, key: str) -> list[str]:
        return list(dict.fromkeys(c.labels[key] for c in self.trajectories if key in c.labels))

    @cached_property
    def varied(self) -> list[str]:
        """The keys in which arms differ."""
        return [k for k in self.keys if len({c.labels.get(k) for c in self.trajectories}) > 1]

    @cached_property
    def axis(self) -> str | None:
        """The swept number that arms are laid out along: the strength, or else the last one."""
        numeric = [k for k in self.varied if k != "arm" and all(map(is_number, self.values(k)))]
        return STRENGTH if STRENGTH in numeric else next(reversed(numeric), None)

    def families(self) -> dict[str, list[Trajectory]]:
        """The arms that differ only along the axis, in its order."""
        others = [key for key in self.varied if key != self.axis]
        found: dict[str, list[Trajectory]] = {}
        for trajectory in sorted(
            self.trajectories, key=lambda c: float(c.labels.get(self.axis or "", 0))
        ):
            found.setdefault(trajectory.name(others), []).append(trajectory)
        return found

    def title(self, column: str) -> str:
        name, part = measure_of(column)
        return self.results.manifest["measures"][name]["title"] + (f": {part}" if part else "")

    def described(self, column: str) -> dict[str, str]:
        return self.results.manifest["measures"][measure_of(column)[0]]

    def moves(self, column: str) -> bool:
        return bool(self._metrics[column].nunique() > 1)

    def having(self, *columns: str) -> list[str]:
        return [column for column in columns if column in self.measures]
