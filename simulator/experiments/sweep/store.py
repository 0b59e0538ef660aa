"""A sweep's folder: which one it is, and the finished runs in it."""

import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from recommenders import InputError
from simulator.data.writing import atomically, write_csv
from simulator.experiments.outputs import Destination, earlier_folders
from simulator.experiments.results import (
    FORMAT_VERSION,
    MANIFEST,
    RUNS,
    UNFINISHED,
    Results,
    files_of_run,
    read_run,
    run_keys,
)
from simulator.experiments.sweep.identity import settings_table
from simulator.experiments.sweep.plan import Plan, Run
from simulator.experiments.sweep.worker import Finished


def run_file(folder: Path, key: str) -> Path:
    return folder / files_of_run(key)[1]


def users_file(folder: Path, key: str) -> Path:
    return folder / files_of_run(key)[0]


def store_run(folder: Path, run: Run, finished: Finished) -> None:
    if finished.user_metrics is not None:
        write_csv(finished.user_metrics, users_file(folder, run.key))
    record = {
        "format_version": FORMAT_VERSION,
        "scenario": settings_table(run.settings),
        "data": run.data,
        "seconds": round(finished.seconds, 3),
        "first_list": finished.first_list,
        "measures": finished.measures,
        "metrics": finished.metrics,
    }
    with atomically(run_file(folder, run.key)) as unfinished:
        unfinished.write_text(json.dumps(record, default=str), encoding="utf-8")


def continues(plan: Plan, folder: Path) -> bool:
    """Whether the folder holds this sweep or a part of it, so that going on loses nothing."""
    try:
        manifest = Results.open(folder).manifest
    except InputError:
        return False
    if manifest["kind"] != "sweep":
        return False
    ship_loss = manifest.get("frontier", {}).get("ship_loss")
    if ship_loss not in (None, plan.design.allowed_loss):
        return False
    failed = {failure["run"] for failure in manifest["failures"]}
    return run_keys(manifest) - failed <= plan.runs.keys()


def destination_for(plan: Plan, asked: Destination) -> Destination:
    """A folder that this sweep continues, or else as for any results. Nothing is changed."""
    fixed = asked.fixed
    for folder in [fixed] if fixed else earlier_folders(asked.name):
        if continues(plan, folder):
            return replace(asked, out=folder, overwrite=True)
    if fixed:
        check_going_on(plan, fixed, asked.overwrite)
    return asked


def check_going_on(plan: Plan, folder: Path, overwrite: bool) -> None:
    if not overwrite and (folder / MANIFEST).is_file() and not continues(plan, folder):
        raise InputError(
            f"{folder} holds results with other settings, data or code, or with more arms or "
            "replicates. Choose another folder, or pass --overwrite to replace them."
        )


def stored_runs(plan: Plan, keys: Iterable[str], folder: Path) -> Iterator[tuple[str, Path]]:
    """Those of these runs that are done, each with its folder: this, or the scenario's others."""
    folders = [folder, folder / UNFINISHED, *earlier_folders(plan.manifest["name"])]
    folders = [place for place in folders if (place / RUNS).is_dir()]
    for key in keys:
        if home := next((place for place in folders if read_run(place, key)), None):
            yield key, home


def copy_run(key: str, source: Path, target: Path) -> None:
    for file in (users_file, run_file):
        if file(source, key).is_file():
            with atomically(file(target, key)) as unfinished:
                shutil.copyfile(file(source, key), unfinished)
