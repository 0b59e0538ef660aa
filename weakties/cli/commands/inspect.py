from pathlib import Path
from typing import Annotated

import typer

from weakties.cli import options


def command(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A network, posts or a users table. Or a scenario, or a data set's name.",
        ),
    ],
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A key of the [data] table, such as start=0.7, edges=follows.csv or "
            "columns.user=author.",
        ),
    ] = None,
    undirected: options.Undirected = False,
) -> None:
    """Say what is read from a file, and what is dropped and assumed."""
    from recommenders import InputError
    from recommenders.components.settings import plain_name
    from simulator.data.inspecting import describe, key_for
    from simulator.data.named import NAMED
    from simulator.setup.scenario_file import load_scenario, parse_assignments, shipped_scenarios
    from weakties.cli.terminal import say

    given = {
        "data." + plain_name(key).removeprefix("data."): value
        for key, value in parse_assignments(changes or []).items()
    }
    given |= {"data.directed": False} if undirected else {}
    path, scenario, key = Path(file).expanduser(), None, None
    if not path.is_file() and plain_name(file) in map(plain_name, NAMED):
        key = "data.dataset"
    elif path.suffix.lower() == ".toml" or (
        not path.is_file() and plain_name(file) in shipped_scenarios()
    ):
        scenario = file
    elif file not in given.values():
        key = f"data.{key_for(path, load_scenario(None, given).data)}"
    if key and given.setdefault(key, file) != file:
        raise InputError(
            f"{file} reads as {key}, but --set gives that as {given[key]}. Leave one out, or say "
            "what else the first is, such as --set test_edges=FILE or --set posts=FILE."
        )
    for line in describe(load_scenario(scenario, given).seeded_data):
        say(line)
