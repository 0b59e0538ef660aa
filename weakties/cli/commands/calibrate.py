from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weakties.cli import options

if TYPE_CHECKING:
    from simulator.calibration.calibrating import Calibration


def command(
    scenario: options.Scenario,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where results go.", show_default="outputs/<scenario>-calibration"
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    replicates: Annotated[int, typer.Option(help="Runs of each model, for the intervals.")] = 10,
    stretch: Annotated[
        float, typer.Option(help="Fit on this share of the starting links, the latest.")
    ] = 0.5,
) -> None:
    """Fit organic growth on a timed network's past, and check it against the real future.

    The fit sees only the links before data.start. Of the future it is told only how long it lasts.
    """
    from simulator.calibration.calibrating import calibrate
    from simulator.setup.scenario_file import parse_assignments
    from weakties.cli.terminal import progress_bar

    bar = progress_bar()
    runs = bar.add_task("Runs")

    def watch(done: int, total: int) -> None:
        bar.start()
        bar.update(runs, completed=done, total=total)

    try:
        calibration = calibrate(
            scenario,
            parse_assignments(assignments or []),
            out=out,
            overwrite=overwrite,
            replicates=replicates,
            stretch=stretch,
            watch=watch,
        )
    finally:
        if bar.live.is_started:
            bar.stop()
    _summarise(calibration)


def _summarise(calibration: "Calibration") -> None:
    from simulator.calibration.calibrating import FIGURE
    from simulator.calibration.comparison import MODELS, SHARED_PACE
    from simulator.calibration.growth import MEASURES
    from weakties.cli.terminal import say, show_table

    for note in calibration.notes:
        say(note, "dim", aside=True)
    final, rows = calibration.final, []
    for measure, row in final.fillna({"nearer": ""}).iterrows():
        form = "{:,.0f}" if measure in SHARED_PACE else "{:.3f}"
        cells = [form.format(row["real"])] + [
            f"{form} ({form} to {form})".format(*row[[model, f"{model}_low", f"{model}_high"]])
            for model in MODELS
        ]
        cells = ["" if "nan" in cell else cell for cell in cells]
        rows.append([MEASURES[str(measure)], *cells, row["nearer"]])
    show_table(["at the end", "real", *MODELS, "nearer"], rows)
    say(
        f"The calibrated model is nearer than uniform random growth on "
        f"{(final['nearer'] == 'calibrated').sum()} of {final['nearer'].count()} measures. Both "
        "grow at the fitted pace. Brackets hold 95% of runs, and leave out errors of the fit."
    )
    for line in ["", *calibration.as_toml().splitlines(), ""]:
        say(line)
    say(f"Open {calibration.folder / FIGURE}", "bold")
