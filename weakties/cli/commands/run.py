from typing import TYPE_CHECKING

import typer

from weakties.cli import options

if TYPE_CHECKING:
    from simulator.experiments.results import Results
    from simulator.model import SocialNetwork

INTERRUPTED = 130


def command(
    scenario: options.Scenario,
    assignments: options.Assignments = None,
    out: options.OutFolder = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a scenario, and write its measures, links and report.

    Earlier results stay: a second run goes to outputs/<scenario>-2. Ctrl-C keeps the finished
    steps, and so do SIGTERM and SIGHUP.
    """
    from simulator.experiments.stopping import terminable
    from simulator.setup.scenario_file import parse_assignments
    from simulator.workflows.running import run
    from weakties.cli.terminal import progress_bar, say

    bar = progress_bar()
    steps = bar.add_task("Steps")

    def watch(model: "SocialNetwork") -> None:
        if not model.steps:
            for note in model.dataset.provenance.notes:
                say(note, "dim", aside=True)
            bar.start()
        bar.update(steps, completed=model.steps, total=model.settings.steps)

    changes = parse_assignments(assignments or [])
    with terminable():
        try:
            results = run(scenario, changes, out=out, overwrite=overwrite, watch=watch)
        finally:
            if bar.live.is_started:
                bar.stop()
        _summarise(results)
    if results.manifest["status"] == "partial":
        raise typer.Exit(INTERRUPTED)


def _summarise(results: "Results") -> None:
    from simulator.experiments.results import REPORT
    from simulator.reports.notices import not_replaced, without_lists
    from simulator.reports.page import number
    from simulator.reports.run import HEADLINE, panels
    from weakties.cli.terminal import say, show_table

    manifest = results.manifest
    rows = [
        [panel.title, number(first), number(last), number(last - first, signed=True)]
        for panel in panels(results.metrics, manifest["measures"])
        if panel.name in HEADLINE
        for _, first, last in panel.ends()
    ]
    show_table(["measure", "first", "last", "change"], rows)
    if manifest["data"]["synthetic"]:
        say(f"Synthetic data: the simulator generated {manifest['data']['synthetic']}.")
    if notice := without_lists(manifest, results.metrics["shown"].sum()):
        say(notice, "yellow")
    done, asked = manifest["steps_finished"], manifest["scenario"]["steps"]
    if manifest["status"] == "partial":
        say(f"Stopped after step {done} of {asked}. The results are marked as partial.", "yellow")
    if notice := not_replaced(results.folder):
        say(notice, "yellow")
    steps = "1 step" if done == 1 else f"{done} steps"
    say(f"{steps} in {manifest['seconds']:.1f} s. Open {results.folder / REPORT}", "bold")
