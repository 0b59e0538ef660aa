from typing import TYPE_CHECKING, Annotated

import typer

from weakties.cli import options

if TYPE_CHECKING:
    from simulator.experiments.sweep.plan import Run
    from simulator.experiments.sweep.tables import SweepResults
    from simulator.experiments.sweep.worker import Failed
    from simulator.workflows.sweeping import Sweep

FAILED, INTERRUPTED = 1, 130


def command(
    scenario: options.Scenario,
    assignments: options.Assignments = None,
    out: options.OutFolder = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many processes.", show_default="one a core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and list the runs, and start none.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Run every arm of a scenario's [sweep] several times, and compare them with error bars.

    Each finished run is kept: the same command goes on where it stopped, and a wider sweep adds
    to it. A sweep with other settings or data goes to outputs/<scenario>-2.
    """
    from simulator.experiments.stopping import terminable
    from simulator.experiments.sweep.arms import describe, without_control
    from simulator.reports.notices import not_replaced
    from simulator.setup.scenario_file import parse_assignments
    from simulator.workflows.sweeping import Sweep
    from weakties.cli.terminal import progress_bar, say

    changes = parse_assignments(assignments or [])
    sweep = Sweep(scenario, changes, out=out, overwrite=overwrite, runs_here=scheduler is None)
    for note in sweep.plan.manifest["data"]["notes"]:
        say(note, "dim", aside=True)
    if warning := without_control(sweep.plan.manifest["sweep"]["arms"]):
        say(warning, "yellow", aside=True)
    if dry_run:
        _list_runs(sweep)
    plan, stored = sweep.plan, len(sweep.plan.runs) - len(sweep.missing)
    extra = sum("beside" in run.labels for run in plan.runs.values())
    say(
        f"Arms: {len(plan.arms)}. Replicates: {plan.design.replicates}. "
        f"Distinct runs: {len(plan.runs) - extra}{f', and {extra} beside random' * bool(extra)}. "
        f"Stored: {stored}. To do: {len(sweep.missing)}. Folder: {sweep.folder}"
    )
    if sweep.missing and (further := sum(count for _, count in plan.further_runs())):
        say(f"The frontier adds about {further} runs as it goes.")
    if dry_run:
        return

    bar = progress_bar()
    # Runs differ in length, so the time left is judged from all so far, not the last few.
    bar.speed_estimate_period = float("inf")
    task = bar.add_task("Runs", total=len(plan.runs), completed=stored)

    def watch(run: "Run", failure: "Failed | None") -> None:
        if failure:
            say(f"Failed: {describe(run.labels)}: {failure.error}", "red", aside=True)
        bar.update(task, total=len(plan.runs), advance=1)

    with terminable():
        try:
            with bar:
                results = sweep.run(workers, scheduler, watch)
        except KeyboardInterrupt:
            stopped = f"Stopped. The finished runs are in {sweep.folder}; run this again to go on."
            say(f"{stopped} {not_replaced(sweep.folder)}".strip(), "yellow")
            raise typer.Exit(INTERRUPTED) from None
    _summarise(results)
    if results.manifest["failures"]:
        raise typer.Exit(FAILED)


def _list_runs(sweep: "Sweep") -> None:
    from weakties.cli.terminal import show_table

    design, missing = sweep.plan.manifest["sweep"], {run.key for run in sweep.missing}
    rows = [
        [
            *(arm["labels"].get(key, "") for key in design["keys"]),
            "to do" if run in missing else "stored",
            str(replicate),
            str(sweep.plan.runs[run].settings.seed),
        ]
        for arm in design["arms"]
        for replicate, run in enumerate(arm["runs"])
    ]
    show_table([*design["keys"], "state", "replicate", "seed"], rows, len(design["keys"]) + 1)


def _summarise(results: "SweepResults") -> None:
    from simulator.experiments.results import EFFECTS, MANIFEST, REPORT
    from simulator.reports.frontier_tables import describe_frontier
    from simulator.reports.notices import arms_without_lists, not_replaced
    from simulator.reports.sweep import effect_text
    from simulator.reports.sweep_summary import Summary
    from weakties.cli.terminal import say, show_table

    manifest, summary = results.manifest, Summary(results)
    shown = summary.having("reader_novelty", "reader_entropy", "cumulative_recall", "ndcg")
    shown = shown or summary.having("modularity_complement")

    def cell(effect: dict[str, float] | None) -> str:
        return " ".join(effect_text(effect)) if effect else "–"

    if rows := summary.effects(EFFECTS):
        cells = [[name, *(cell(effects.get(m)) for m in shown)] for name, effects in rows]
        show_table(["arm minus its control", *shown], cells)
    if summary.frontier and summary.frontier.ship_loss:
        for line in [*describe_frontier(summary.frontier).splitlines(), ""]:
            say(line)
    if manifest["data"]["synthetic"]:
        say(f"Synthetic data: the simulator generated {manifest['data']['synthetic']}.")
    if notice := arms_without_lists(manifest):
        say(notice, "yellow")
    if failures := manifest["failures"]:
        where = results.folder / MANIFEST
        say(f"{len(failures)} of {manifest['runs']} runs failed. {where} has the details.", "red")
    if notice := not_replaced(results.folder):
        say(notice, "yellow")
    say(f"Done in {manifest['seconds']:.1f} s. Open {results.folder / REPORT}", "bold")
