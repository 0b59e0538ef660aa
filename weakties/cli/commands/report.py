from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from weakties.cli import options


class Format(StrEnum):
    SVG = "svg"
    PDF = "pdf"
    PNG = "png"


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The results of a run or a sweep.")],
    figures: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Also save each figure in DIR/figures."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw a report again from stored results. Of a stopped sweep, from the runs that it has."""
    from simulator.reports.redrawing import redraw
    from weakties.cli.terminal import say

    for file in redraw(folder, figures, overwrite):
        say(f"Wrote {file}")
