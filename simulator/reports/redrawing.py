"""The report and the figures of stored results, of a run or of a sweep."""

from contextlib import ExitStack
from pathlib import Path

from matplotlib.figure import Figure

from simulator.experiments import locking
from simulator.experiments.outputs import check_file
from simulator.experiments.results import REPORT, SWAP, UNFINISHED, Results, slug, write_manifest
from simulator.experiments.sweep.tables import write_tables
from simulator.reports.run import panels, write_run_report
from simulator.reports.style import save_figure, styled
from simulator.reports.sweep import frontier_figures, report_figures, write_sweep_report
from simulator.reports.sweep_summary import Summary

FIGURES = "figures"


def redraw(folder: str | Path, figures: str | None = None, overwrite: bool = False) -> list[Path]:
    """Write the report and, if `figures` is `svg`, `pdf` or `png`, a file for each figure.

    Returns the files written.
    """
    folder = Path(folder)
    if not (folder / UNFINISHED / SWAP).is_file():
        Results.open(folder)
    with locking.writing_to(folder, "Copy the results, and draw the copy's report"):
        locking.try_writing(folder)
    with ExitStack() as held:
        try:
            held.enter_context(locking.holding_folder(folder))
        except locking.InUse:
            # A running job may be looked at, but its manifest would lose the figures' names.
            if figures:
                raise
        held.enter_context(locking.writing_report(folder))
        return _draw(Results.open(folder), figures, overwrite)


def _draw(results: Results, figures: str | None, overwrite: bool) -> list[Path]:
    is_sweep = results.manifest["kind"] == "sweep"
    if is_sweep and results.manifest["status"] != "complete":
        results = write_tables(results.folder, results.manifest)
    with styled():
        drawn = (_sweep_figures if is_sweep else _run_figures)(results) if figures else {}
        files = {results.folder / FIGURES / f"{name}.{figures}": drawn[name] for name in drawn}
        for file in files:
            check_file(file, overwrite)
        names = {file.relative_to(results.folder).as_posix() for file in files}
        if not names <= results.files:
            listed = {"files": sorted(results.files | names)}
            write_manifest(results.manifest | listed, results.folder)
        for file, figure in files.items():
            save_figure(figure, file)
    (write_sweep_report if is_sweep else write_run_report)(results)
    return [*files, results.folder / REPORT]


def _sweep_figures(results: Results) -> dict[str, Figure]:
    summary = Summary(results)
    return {e.name: e.figure for e in (*frontier_figures(summary), *report_figures(summary))}


def _run_figures(results: Results) -> dict[str, Figure]:
    figures = {}
    for panel in panels(results.metrics, results.manifest["measures"]):
        figure = figures[slug(panel.name)] = panel.figure()
        figure.axes[0].set_title(panel.title)
        figure.subplots_adjust(top=1 - 0.27 / figure.get_figheight())
    return figures
