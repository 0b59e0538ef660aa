"""One run, from a scenario to its folder of results."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from simulator.data.writing import write_csv, write_long_csv
from simulator.experiments import results
from simulator.experiments.outputs import Destination
from simulator.experiments.results import Results
from simulator.model import SocialNetwork
from simulator.reports.run import write_run_report
from simulator.setup.scenario_file import Source, load_scenario, scenario_name


def run(
    scenario: Source = None,
    changes: dict[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    watch: Callable[[SocialNetwork], None] = lambda model: None,
    **model_arguments: Any,
) -> Results:
    """Run a scenario and write its results, by default to a new folder under `outputs`.

    `watch` is called at step 0 and after each step. Ctrl-C ends the run after the present step,
    and a second one at once. Then, or if a step fails, the finished steps are kept as partial.
    """
    began, name = time.perf_counter(), scenario_name(scenario)
    settings = load_scenario(scenario, changes).seeded()
    destination = Destination(name, results.RUN_FILES, out, overwrite)
    destination.choose(settings.data.files().values())
    model = SocialNetwork(settings, **model_arguments)
    # The model's keywords may have named more inputs.
    folder = destination.make(model.dataset.provenance.files)

    finished = 0
    with _catching_interrupts() as interrupted:
        try:
            with suppress(KeyboardInterrupt):
                watch(model)
                while model.running and not interrupted.is_set():
                    model.step()
                    finished = model.steps
                    watch(model)
                model.record()
        finally:
            # However often Ctrl-C comes now, the finished steps are stored.
            with _catching_interrupts(patient=True):
                stored = store(model, finished, name, folder, time.perf_counter() - began)
    return stored


@contextmanager
def _catching_interrupts(patient: bool = False) -> Iterator[threading.Event]:
    """Yields an event that Ctrl-C sets. Unless patient, a second Ctrl-C interrupts as usual."""
    interrupted = threading.Event()

    def note(*_: Any) -> None:
        if interrupted.is_set() and not patient:
            raise KeyboardInterrupt
        interrupted.set()

    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    usual = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)


def store(model: SocialNetwork, finished: int, name: str, folder: Path, seconds: float) -> Results:
    """Write the tables up to the step `finished`, the manifest and the report."""
    tables = {results.METRICS: model.metrics, results.LINKS: model.link_changes}
    if model.settings.record.users:
        tables[results.USER_METRICS] = model.user_metrics
    if len(user_changes := model.user_changes):
        tables[results.USER_CHANGES] = user_changes
    results.discard(folder)
    for file, table in tables.items():
        write = write_long_csv if file in (results.LINKS, results.USER_CHANGES) else write_csv
        write(table.iloc[: table["step"].searchsorted(finished, "right")], folder / file)

    communities = model.communities
    sizes = np.bincount(communities.of_user[model.start.present], minlength=1)
    manifest = results.new_manifest("run", name, model.settings, model.dataset) | {
        "status": "complete" if finished >= model.settings.steps else "partial",
        "steps_finished": finished,
        "first_list": model.first_list if (model.first_list or np.inf) <= finished else None,
        "seconds": round(seconds, 2),
        "communities": {
            "count": int(np.count_nonzero(sizes)),
            "merged_share": communities.merged_share,
            "largest": int(sizes.max()),
        },
        "agents": [f"{kind.__module__}:{kind.__qualname__}" for kind in model.agent_types],
        "measures": model.measures,
    }
    results.write_manifest(manifest, folder)
    stored = Results(folder, manifest)
    write_run_report(stored)
    return stored
