"""One run, from a scenario to its folder of results."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from simulator.data.writing import write_csv, write_long_csv
from simulator.experiments import replacing, results
from simulator.experiments.journal import Journal
from simulator.experiments.locking import writing_report
from simulator.experiments.outputs import Destination, as_named
from simulator.experiments.results import Results
from simulator.experiments.stopping import asked_to_stop, uninterrupted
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
    and a second one, SIGTERM or SIGHUP at once. Then, or if a step fails, the finished steps are
    kept as partial. Partial results replace no others: they stay in a subfolder.
    """
    began, name = time.perf_counter(), scenario_name(scenario)
    settings = load_scenario(scenario, changes).seeded()
    destination = Destination(name, results.RUN_FILES, out, overwrite)
    with destination.claim(settings.data.files().values()) as named:
        folder = named.absolute()
        model = SocialNetwork(settings, **model_arguments)
        # The model's keywords may have named more inputs.
        destination.check(named, model.dataset.provenance.files)
        place = replacing.begin(folder) if replacing.written_files(folder) else folder

        finished = 0
        manifest = _manifest(model, name) | _progress(model, finished, 0) | {"status": "partial"}
        journal = Journal(model, place, manifest)

        def note_progress() -> None:
            journal.catch_up(_progress(model, finished, time.perf_counter() - began))
            watch(model)

        def store_finished() -> Results:
            seconds = time.perf_counter() - began
            return store(model, finished, name, place, seconds, created=manifest["created"])

        with asked_to_stop() as must_stop:
            try:
                with suppress(KeyboardInterrupt):
                    note_progress()
                    while model.running and not must_stop():
                        model.step()
                        finished = model.steps
                        note_progress()
                    model.record()
            except BaseException:
                with uninterrupted():
                    store_finished()
                raise
            with uninterrupted():
                stored = store_finished()
                if place != folder and stored.manifest["status"] == "complete":
                    with writing_report(folder):
                        replacing.finish(folder)
                    place = folder
    return stored.moved_to(as_named(place, folder, named))


def store(
    model: SocialNetwork, finished: int, name: str, folder: Path, seconds: float, **kept: Any
) -> Results:
    """Write the tables up to the step `finished`, the report, and the manifest with `kept`."""
    tables = {results.METRICS: model.metrics, results.LINKS: model.link_changes}
    if model.settings.record.users:
        tables[results.USER_METRICS] = model.user_metrics
    if len(user_changes := model.user_changes):
        tables[results.USER_CHANGES] = user_changes
    manifest = _manifest(model, name) | _progress(model, finished, seconds) | kept
    manifest["status"] = "complete" if finished >= model.settings.steps else "partial"
    manifest["files"] = sorted([results.MANIFEST, results.REPORT, *tables])
    with writing_report(folder):
        for file, table in tables.items():
            write = write_long_csv if file in (results.LINKS, results.USER_CHANGES) else write_csv
            write(table.iloc[: table["step"].searchsorted(finished, "right")], folder / file)
        results.write_manifest(manifest, folder)
        stored = Results(folder, manifest)
        write_run_report(stored)
    return stored


def _manifest(model: SocialNetwork, name: str) -> dict[str, Any]:
    communities = model.communities
    sizes = np.bincount(communities.of_user[model.start.present], minlength=1)
    return results.new_manifest("run", name, model.settings, model.dataset) | {
        "files": sorted(results.RUN_FILES),
        "communities": {
            "count": int(np.count_nonzero(sizes)),
            "merged_share": communities.merged_share,
            "largest": int(sizes.max()),
        },
    }


def _progress(model: SocialNetwork, finished: int, seconds: float) -> dict[str, Any]:
    return {
        "steps_finished": finished,
        "first_list": model.first_list if (model.first_list or np.inf) <= finished else None,
        "seconds": round(seconds, 2),
        "agents": [f"{kind.__module__}:{kind.__qualname__}" for kind in model.agent_types],
        "measures": model.measures,
    }
