from pathlib import Path
from typing import Annotated

import typer

from weakties.cli import options


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The results of a run.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="Its ending gives the format: .gexf (with times, for Gephi), .graphml, or an "
            "edge list as .csv, .tsv, .txt or .parquet.",
        ),
    ],
    step: Annotated[
        int | None, typer.Option(metavar="N", help="0 is the start.", show_default="the last")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a run's network at any step, for Gephi or other tools."""
    from simulator.experiments.exporting import export
    from weakties.cli.terminal import say

    timeline = export(folder, out, step, overwrite)
    say(f"Wrote a network of {len(timeline.links):,} links to {out}.")
