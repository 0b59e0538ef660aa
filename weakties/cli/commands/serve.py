import sys
from contextlib import suppress
from typing import Annotated

import typer

from weakties.cli import options


def command(
    scenario: options.Scenario = "quickstart",
    assignments: options.Assignments = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8765,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="By default only this computer can connect.")
    ] = "127.0.0.1",
    browser: Annotated[
        bool, typer.Option(help="Open the page, when started from a terminal.")
    ] = True,
) -> None:
    """Watch a scenario's network grow, in a browser.

    Without a scenario, quickstart. Ctrl-C stops the server.
    """
    from simulator.setup.scenario_file import parse_assignments
    from simulator.web import server
    from simulator.web.world import World
    from weakties.cli.terminal import say

    with server.listen(host, port) as listener:
        say("Loading the data…", "dim", aside=True)
        world = World(scenario, parse_assignments(assignments or []))
        for note in world.dataset.provenance.notes:
            say(note, "dim", aside=True)
        if not server.is_private(listener):
            say("Anyone who can reach this address can see the data.", "yellow", aside=True)
        say(f"Open {server.address(listener)} in a browser. Ctrl-C stops.", "bold")
        if browser and sys.stdout.isatty():
            typer.launch(server.address(listener))
        with suppress(KeyboardInterrupt):
            server.serve(world, listener)
