"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Scenario = Annotated[
    str, typer.Argument(help="A scenario file, or the name of a shipped one.", show_default=False)
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as recommender.name=imf."),
]
OutFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where results go.", show_default="outputs/<scenario>"),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
Undirected = Annotated[bool, typer.Option("--undirected", help="Each link goes both ways.")]
