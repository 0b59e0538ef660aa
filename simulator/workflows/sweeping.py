"""A whole sweep, from a scenario to its folder of results."""

import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from recommenders import InputError
from recommenders.kernels.compiled import thread_count
from simulator.experiments.outputs import Destination
from simulator.experiments.results import REPORT, SWEEP_FILES, discard, write_manifest
from simulator.experiments.sweep import store
from simulator.experiments.sweep.arms import describe, without_control
from simulator.experiments.sweep.dispatch import compute
from simulator.experiments.sweep.plan import Plan, Run
from simulator.experiments.sweep.pool import Pool, Processes, ThisProcess
from simulator.experiments.sweep.tables import SweepResults, write_tables
from simulator.experiments.sweep.worker import Failed
from simulator.reports.sweep import write_sweep_report
from simulator.setup.scenario_file import Source

Watch = Callable[[Run, Failed | None], None]


class Sweep:
    """A sweep that has been checked, and knows its folder. Nothing is written before `run`."""

    def __init__(
        self,
        scenario: Source = None,
        changes: Mapping[str, Any] | None = None,
        *,
        out: str | Path | None = None,
        overwrite: bool = False,
        **in_memory: Any,
    ) -> None:
        self._began = time.perf_counter()
        self.plan = Plan(scenario, changes or {}, in_memory)
        self._destination = Destination(self.plan.manifest["name"], SWEEP_FILES, out, overwrite)
        self.folder = store.choose_folder(self.plan, self._destination)
        self._stored = dict(store.stored_runs(self.plan, self.folder))
        self.missing = [run for key, run in self.plan.runs.items() if key not in self._stored]

    def run(
        self,
        workers: int | None = None,
        scheduler: Any = None,
        watch: Watch = lambda run, failure: None,
    ) -> SweepResults:
        """Compute what is missing, and write the tables and the report."""
        failures: list[dict[str, Any]] = []
        manifest = self.plan.manifest | {"status": "running", "failures": failures}
        with closing(self._pool(workers, scheduler)) as pool:
            self._claim_folder(manifest)
            try:
                for run, outcome in compute(self.missing, self.plan.datasets, pool):
                    if isinstance(outcome, Failed):
                        failures.append({"run": run.key, "labels": run.labels, **asdict(outcome)})
                    else:
                        store.store_run(self.folder, run, outcome)
                    watch(run, outcome if isinstance(outcome, Failed) else None)
            except KeyboardInterrupt:
                pool.close()
                write_tables(self.folder, manifest)
                raise
        failures.sort(key=lambda failure: describe(failure["labels"]))
        seconds = round(time.perf_counter() - self._began, 2)
        results = write_tables(self.folder, manifest | {"seconds": seconds})
        write_sweep_report(results)
        return results

    def _claim_folder(self, manifest: dict[str, Any]) -> None:
        # Other results may have taken it since, as while a scheduler was being reached.
        self.folder = store.choose_folder(self.plan, self._destination)
        if store.continues(self.plan, self.folder):
            # Its tables stay until they are made again.
            (self.folder / REPORT).unlink(missing_ok=True)
        else:
            discard(self.folder)
        write_manifest(manifest, self.folder)
        for key, home in self._stored.items():
            if home != self.folder:
                store.copy_run(key, home, self.folder)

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
        count = min(workers or thread_count(), len(self.missing))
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
        workers: How many processes. By default, one for each core.
        scheduler: In their place, a Dask scheduler's address or a Dask cluster.
        in_memory: `graph`, `posts`, `users` or `test_edges`, in place of the scenario's files.

    A run that fails raises a warning, and is listed in the manifest's `failures`.
    """
    results = Sweep(scenario, changes, out=out, overwrite=overwrite, **in_memory).run(
        workers, scheduler
    )
    if warning := without_control(results.manifest["sweep"]["arms"]):
        warnings.warn(warning, stacklevel=2)
    for failure in results.manifest["failures"]:
        warnings.warn(f"{describe(failure['labels'])} failed: {failure['error']}", stacklevel=2)
    return results
