"""A whole sweep, from a scenario to its folder of results."""

import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from recommenders import InputError
from recommenders.components.duration import Times, added, warn_if_long
from recommenders.components.memory import in_gib, shared_limit
from recommenders.kernels.compiled import core_count, thread_count
from simulator.experiments import locking, replacing
from simulator.experiments.outputs import Destination, as_named, check_file
from simulator.experiments.results import (
    MANIFEST,
    REPORT,
    RUNS,
    SWAP,
    UNFINISHED,
    Results,
    files_of_sweep,
    read_run,
    tables_of_sweep,
    write_manifest,
)
from simulator.experiments.stopping import uninterrupted
from simulator.experiments.sweep import store
from simulator.experiments.sweep.arms import describe, without_control
from simulator.experiments.sweep.dispatch import compute
from simulator.experiments.sweep.plan import Plan, Run
from simulator.experiments.sweep.pool import Pool, Processes, ThisProcess
from simulator.experiments.sweep.tables import SweepResults, write_tables
from simulator.experiments.sweep.worker import Failed
from simulator.reports.sweep import write_sweep_report
from simulator.setup.duration import FEWER_STEPS
from simulator.setup.scenario_file import Source

Watch = Callable[[Run, Failed | None], None]
# The bytes of a worker's libraries.
_A_PROCESS = 200 * 2**20


class Sweep:
    """A sweep that has been checked, and knows its folder. Nothing is written before `run`."""

    def __init__(
        self,
        scenario: Source = None,
        changes: Mapping[str, Any] | None = None,
        *,
        out: str | Path | None = None,
        overwrite: bool = False,
        runs_here: bool = True,
        **in_memory: Any,
    ) -> None:
        self._began = time.perf_counter()
        self.plan = Plan(scenario, changes or {}, in_memory, runs_here)
        tables = tables_of_sweep(self.plan.manifest)
        self._destination = Destination(self.plan.manifest["name"], tables, out, overwrite)
        if (fixed := self._destination.fixed) and (fixed / UNFINISHED / SWAP).is_file():
            with locking.holding_folder(fixed):
                replacing.complete_swap(fixed)
        destination = store.destination_for(self.plan, self._destination)
        self.folder = destination.choose()
        """Where its runs go. While earlier results wait to be replaced, that is a subfolder."""
        destination.check(self.folder, self.plan.datasets.files)
        check_file(self.folder / RUNS / MANIFEST, overwrite=True)
        self._find_stored(self.folder)
        warn_if_long(self._times(runs_here))

    def run(
        self,
        workers: int | None = None,
        scheduler: Any = None,
        watch: Watch = lambda run, failure: None,
    ) -> SweepResults:
        """Compute what is missing, and write the tables and the report."""
        # Other results may have taken the folder since it was chosen.
        destination = store.destination_for(self.plan, self._destination)
        with destination.claim(self.plan.datasets.files) as named:
            store.check_going_on(self.plan, named, self._destination.overwrite)
            self.folder = folder = named.absolute()
            try:
                results = self._run_in(folder, workers, scheduler, watch)
            finally:
                self.folder = as_named(self.folder, folder, named)
        return results.moved_to(self.folder)

    def _run_in(
        self, folder: Path, workers: int | None, scheduler: Any, watch: Watch
    ) -> SweepResults:
        self._find_stored(folder)
        with closing(self._pool(workers, scheduler)) as pool:
            with locking.writing_report(folder):
                manifest = self._begin(folder)
            try:
                self._compute(pool, folder, manifest, watch)
            except KeyboardInterrupt:
                with uninterrupted(), locking.writing_report(folder):
                    write_tables(self.folder, manifest)
                raise
        with locking.writing_report(folder):
            return self._finish(folder, manifest)

    def _find_stored(self, folder: Path) -> None:
        self._stored: dict[str, Path] = {}
        self._look_ahead(folder)

    def _look_ahead(self, folder: Path) -> None:
        """Follow the frontier as far as the stored runs lead."""

        def read(key: str) -> dict[str, Any] | None:
            return read_run(self._stored[key], key) if key in self._stored else None

        while True:
            unknown = self.plan.runs.keys() - self._stored.keys()
            self._stored.update(store.stored_runs(self.plan, unknown, folder))
            if not self.plan.extend_frontier(read):
                break
        self.missing = [run for key, run in self.plan.runs.items() if key not in self._stored]

    def _times(self, runs_here: bool) -> Times:
        """Of the missing runs. How many workers a scheduler will have is not known."""
        estimates = [self.plan.estimates[run.key] for run in self.missing]
        if not runs_here:
            return max((e.total for e in estimates), key=lambda t: sum(t.values()), default={})
        fits = {
            (run.data, run.first_fit): e for run, e in zip(self.missing, estimates, strict=True)
        }
        parts = [*(e.first_lists for e in fits.values()), *(e.rest for e in estimates)]
        further = [(e.rest, count) for e, count in self.plan.further_runs() if self.missing]
        counted = [*((part, 1) for part in parts), *further]
        times = added((part, count / core_count()) for part, count in counted)
        times[f"{FEWER_STEPS} or sweep.replicates"] = times.pop(FEWER_STEPS, 0)
        return times

    def _begin(self, folder: Path) -> dict[str, Any]:
        """Settle where the runs go, and put the manifest and the stored runs there."""
        files, earlier = files_of_sweep(self.plan.manifest), replacing.written_files(folder)
        is_replacing = bool(earlier) and self._destination.overwrite
        if is_replacing and store.continues(self.plan, folder):
            is_replacing = Results.open(folder).manifest["status"] == "complete"
        if is_replacing:
            self.folder = replacing.begin(folder, keep=files.difference(self._destination.files))
        else:
            # Its tables stay until they are made again.
            self.folder, going = folder, earlier - files if self._destination.overwrite else set()
            replacing.remove(folder, [REPORT, *going])
            files |= earlier - going
        manifest = self.plan.manifest | {
            "status": "running",
            "failures": [],
            "files": sorted(files),
        }
        self._announce(manifest)
        return manifest

    def _announce(self, manifest: dict[str, Any]) -> None:
        """The manifest lists each run's files before any is written."""
        manifest["files"] = sorted({*manifest["files"], *files_of_sweep(manifest)})
        write_manifest(manifest, self.folder)
        for key, home in self._stored.items():
            if home != self.folder:
                store.copy_run(key, home, self.folder)
                self._stored[key] = self.folder

    def _compute(self, pool: Pool, folder: Path, manifest: dict[str, Any], watch: Watch) -> None:
        """In rounds: a frontier's runs call for further ones."""
        failures = manifest["failures"]
        with closing(pool):
            while runs := self._untried(failures):
                for run, outcome in compute(runs, self.plan.datasets, pool):
                    if isinstance(outcome, Failed):
                        failures.append({"run": run.key, "labels": run.labels, **asdict(outcome)})
                    else:
                        store.store_run(self.folder, run, outcome)
                        self._stored[run.key] = self.folder
                    watch(run, outcome if isinstance(outcome, Failed) else None)
                self._look_ahead(folder)
                with locking.writing_report(folder):
                    self._announce(manifest)
        if "frontier" in manifest:
            manifest["frontier"]["whole"] = True

    def _untried(self, failures: list[dict[str, Any]]) -> list[Run]:
        failed = {failure["run"] for failure in failures}
        return [run for run in self.missing if run.key not in failed]

    def _finish(self, folder: Path, manifest: dict[str, Any]) -> SweepResults:
        manifest["failures"].sort(key=lambda failure: describe(failure["labels"]))
        seconds = round(time.perf_counter() - self._began, 2)
        results = write_tables(self.folder, manifest | {"seconds": seconds})
        write_sweep_report(results)
        if self.folder != folder and results.manifest["status"] == "complete":
            with uninterrupted():
                replacing.finish(folder)
            self.folder = folder
        return results

    def _pool(self, workers: int | None, scheduler: Any) -> Pool:
        if workers is not None and scheduler is not None:
            raise InputError("give either a number of workers or a scheduler, not both.")
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}.")
        in_session = [kind for kind in self.plan.own_classes if kind.__module__ == "__main__"]
        if in_session and (scheduler is not None or (workers or 1) > 1):
            raise InputError(f"workers cannot import {in_session[0].__name__}. Put it in a module.")
        if in_session or not self.missing:
            return ThisProcess()
        if scheduler is not None:
            from simulator.experiments.sweep.cluster import Cluster

            return Cluster(scheduler, self.plan)
        further = sum(count for _, count in self.plan.further_runs())
        count = min(workers or thread_count(), len(self.missing) + further)
        limit, whose = shared_limit()
        room = max(1, int(limit // (self.plan.memory + _A_PROCESS)))
        if workers and count > room:
            raise InputError(
                f"{count} workers need about {in_gib(count * (self.plan.memory + _A_PROCESS))} of "
                f"memory, and {whose} {in_gib(limit)}. Use at most {room}."
            )
        count = min(count, room)
        return Processes(count, threads=max(1, thread_count() // count))


def sweep(
    scenario: Source = None,
    changes: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    **in_memory: Any,
) -> SweepResults:
    """Run a scenario's [sweep], or what is missing of it, and write its tables and report.

    Args:
        changes: Keys of the scenario, such as `{"steps": 5, "sweep.replicates": 3}`.
        workers: How many processes. By default, one for each core, as far as memory allows.
        scheduler: In their place, a Dask scheduler's address or a Dask cluster.
        in_memory: `graph`, `posts`, `users` or `test_edges`, in place of the scenario's files.

    A run that fails raises a warning, and is listed in the manifest's `failures`.
    """
    results = Sweep(
        scenario, changes, out=out, overwrite=overwrite, runs_here=scheduler is None, **in_memory
    ).run(workers, scheduler)
    if warning := without_control(results.manifest["sweep"]["arms"]):
        warnings.warn(warning, stacklevel=2)
    for failure in results.manifest["failures"]:
        warnings.warn(f"{describe(failure['labels'])} failed: {failure['error']}", stacklevel=2)
    return results
