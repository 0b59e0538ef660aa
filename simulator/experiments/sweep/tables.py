"""A sweep's tables, made from its manifest and its stored runs alone."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recommenders import InputError
from recommenders.evaluation.frontier import Frontier
from simulator.data.writing import atomically, csv_style, guard_formulas, write_csv
from simulator.experiments.frontier_files import write_frontier
from simulator.experiments.results import (
    BESIDE_RANDOM,
    EFFECTS,
    EQUAL_LINKS,
    MANIFEST,
    METRICS,
    RANDOM_METRICS,
    REPORT,
    USER_METRICS,
    Results,
    frontier_keys,
    read_run,
    run_keys,
    tables_of_sweep,
    write_manifest,
)
from simulator.experiments.sweep import effects, store
from simulator.experiments.sweep.arms import describe
from simulator.experiments.sweep.curves import stored_frontier, trials_of
from simulator.experiments.sweep.effects import Curves
from simulator.measures.collector import built_in_collectors
from simulator.measures.names import measure_of

REPLICATE = "replicate"
OF_THE_STEP = ("Growth", "Accuracy", "The lists")
"""The sections whose measures count what steps did, and not the state of the network."""


class SweepResults(Results):
    """What a sweep wrote."""

    @cached_property
    def effects(self) -> pd.DataFrame:
        return self.table(EFFECTS)

    @cached_property
    def effects_equal_links(self) -> pd.DataFrame:
        return self.table(EQUAL_LINKS)

    @cached_property
    def effects_beside_random(self) -> pd.DataFrame:
        return self.table(BESIDE_RANDOM)

    @cached_property
    def frontier(self) -> Frontier | None:
        """None unless a reranker's dial was turned, beside the plain lists."""
        return stored_frontier(self)


def write_tables(folder: Path, manifest: dict[str, Any]) -> SweepResults:
    """Of the runs that are there. The manifest comes last, and says how many that is."""
    sweep, keys = manifest["sweep"], run_keys(manifest) | frontier_keys(manifest)
    described: dict[str, Any] = {}
    done: set[str] = set()
    without_lists: set[str] = set()

    def gathered(which: str) -> pd.DataFrame:
        columns: dict[str, list[Any]] = {key: [] for key in [*sweep["keys"], REPLICATE, "step"]}
        for labels, key in _runs_in_order(sweep, which):
            if record := read_run(folder, key):
                done.add(key)
                if not record.get("first_list", True):
                    without_lists.add(key)
                described.update(record["measures"])
                _append(columns, labels, record["metrics"])
        return pd.DataFrame({name: pd.array(values) for name, values in columns.items()})

    metrics, random = gathered("runs"), gathered("random_runs")
    write_csv(metrics, folder / METRICS)
    write_csv(random, folder / RANDOM_METRICS)
    for file, table in _effects(sweep, described, metrics, random).items():
        write_csv(table, folder / file)
    _write_user_metrics(folder, sweep, done)
    if frontier := manifest.get("frontier"):
        trials = trials_of(frontier["points"], partial(read_run, folder))
        paths = {name: folder / name for name in tables_of_sweep(manifest)}
        write_frontier(Frontier(trials, frontier["ship_loss"], sweep["confidence"]), paths)
        done |= {key for key in keys - done if read_run(folder, key)}

    status = "complete" if done == keys and (not frontier or frontier["whole"]) else "partial"
    counts = {"runs": len(keys), "runs_finished": len(done)}
    manifest = manifest | counts | {"status": status, "measures": described}
    manifest["runs_without_lists"] = sorted(without_lists)
    if status == "complete" and "files" in manifest:
        manifest["files"] = [
            name
            for name in manifest["files"]
            if name in (MANIFEST, REPORT) or (folder / name).is_file()
        ]
    write_manifest(manifest, folder)
    return SweepResults(folder, manifest)


def _runs_in_order(sweep: dict[str, Any], which: str) -> Iterator[tuple[dict[str, Any], str]]:
    for arm in sweep["arms"]:
        for replicate, key in enumerate(arm[which]):
            yield dict.fromkeys(sweep["keys"]) | arm["labels"] | {REPLICATE: replicate}, key


def _append(
    columns: dict[str, list[Any]], labels: dict[str, Any], metrics: dict[str, list[Any]]
) -> None:
    """Arms may have different measures, such as other groups."""
    for name in labels.keys() & metrics.keys():
        raise InputError(f"a collector records '{name}', a column of every sweep. Rename it.")
    before, rows = len(columns["step"]), len(metrics["step"])
    values = {name: [label] * rows for name, label in labels.items()} | metrics
    for name in {**columns, **values}:
        if name not in columns:
            columns[name] = [None] * before
        columns[name] += values.get(name, [None] * rows)


def measure_columns(sweep: dict[str, Any], metrics: pd.DataFrame) -> list[str]:
    numbers = metrics.select_dtypes(["number", "bool"])
    return [name for name in numbers if name not in {*sweep["keys"], REPLICATE, "step"}]


def curves_by_arm(sweep: dict[str, Any], metrics: pd.DataFrame, columns: list[str]) -> list[Curves]:
    """The rows of each arm's replicates, from a table whose swept keys are text."""
    values = metrics.reindex(columns=columns).astype("Float64").to_numpy(float, na_value=np.nan)
    keys = metrics[sweep["keys"]].astype(object).fillna("").assign(replicate=metrics[REPLICATE])
    rows: dict[Any, list[int]] = {}
    for row, run in enumerate(keys.itertuples(index=False, name=None)):
        rows.setdefault(run, []).append(row)

    def curve(arm: dict[str, Any], replicate: int) -> Any:
        run = (*(arm["labels"].get(key, "") for key in sweep["keys"]), replicate)
        return values[rows[run]] if run in rows else None

    return [[curve(arm, r) for r in range(sweep["replicates"])] for arm in sweep["arms"]]


def _effects(
    sweep: dict[str, Any], described: dict[str, Any], metrics: pd.DataFrame, random: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    measures, arms = measure_columns(sweep, metrics), sweep["arms"]
    lasting = [column for column in measures if _lasts(measure_of(column)[0], described)]
    curves, twins = (curves_by_arm(sweep, table, measures) for table in (metrics, random))
    parts: dict[str, list[pd.DataFrame]] = {
        file: [] for file in (EFFECTS, EQUAL_LINKS, BESIDE_RANDOM)
    }

    def add(file: str, arm: dict[str, Any], control: str, pairs: list[Any]) -> None:
        if not pairs:
            return
        table = effects.paired(pairs, measures, sweep["confidence"])
        if file != EFFECTS:
            added = table.loc[table["measure"] == "added", "value"].iloc[0]
            table = table[table["measure"].isin(lasting)].assign(added=added)
        parts[file].append(table.assign(**arm["labels"], control=control))

    added = measures.index("added") if measures else 0
    for index, arm in enumerate(arms):
        own, control = curves[index], arm["control"]
        if control not in (None, index):
            name = describe(arms[control]["labels"])
            add(EFFECTS, arm, name, effects.at_last_step(own, curves[control]))
            add(EQUAL_LINKS, arm, name, effects.at_equal_links(own, curves[control], added))
        if arm["random_runs"] != arm["runs"]:
            add(BESIDE_RANDOM, arm, "random", effects.at_equal_links(own, twins[index], added))

    def joined(file: str) -> pd.DataFrame:
        columns = [
            *sweep["keys"],
            "control",
            *["added"] * (file != EFFECTS),
            *effects.COLUMNS,
        ]
        return pd.concat(parts[file] or [pd.DataFrame()]).reindex(columns=columns)

    return {file: joined(file) for file in parts}


def _lasts(name: str, described: dict[str, Any]) -> bool:
    """Whether a measure is of the network's state. Older stored runs lack the flag."""
    built_in = (kind.measures[name] for kind in built_in_collectors() if name in kind.measures)
    of_the_step = described[name].get("of_the_step", any(each.of_the_step for each in built_in))
    return not of_the_step and described[name]["section"] not in OF_THE_STEP


def _write_user_metrics(folder: Path, sweep: dict[str, Any], done: set[str]) -> None:
    """A run at a time: together they may not fit in memory."""
    runs = [
        (labels, file)
        for labels, key in _runs_in_order(sweep, "runs")
        if key in done and (file := store.users_file(folder, key)).is_file()
    ]
    if not runs:
        return
    with atomically(folder / USER_METRICS) as unfinished:
        for index, (labels, file) in enumerate(runs):
            table = pd.read_csv(file, dtype="str", keep_default_na=False)
            cells = guard_formulas(pd.Series(labels, dtype=object).astype("string"))
            table = table.assign(**cells)[[*labels, *table]]
            table.to_csv(unfinished, mode="a", header=not index, **csv_style([table["user"]]))
