"""The `weakties` command.

Each module of `commands` holds one subcommand, as its function `command`. They import the
numerical libraries inside that function, so that `--help` answers at once.
"""

import importlib
import io
import pkgutil
import sys
import warnings
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import typer

from simulator.setup.imports import import_without_gc
from weakties.cli import commands

app = typer.Typer(
    help='Simulate what "who to follow" recommenders do to a social network.',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _prepared(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def start(**arguments: object) -> None:
        import_without_gc("simulator.setup.scenario_file")
        # As under `python -m`, a user's own module is found in the working directory. It goes
        # last, so that no file there can stand in for a library.
        sys.path.append(str(Path.cwd()))
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show_warning, warnings.showwarning)
            command(**arguments)

    return start


def _show_warning(usual: Callable[..., None], message: Warning | str, *where: Any) -> None:
    """Ours are for the user, and need no file and line."""
    from recommenders.components.duration import LongJobWarning
    from weakties.cli.terminal import say

    if isinstance(message, LongJobWarning):
        say(str(message), "yellow", aside=True)
    else:
        usual(message, *where)


for found in pkgutil.iter_modules(commands.__path__):
    module = importlib.import_module(f"{commands.__name__}.{found.name}")
    app.command(found.name)(_prepared(module.command))


def main(arguments: list[str] | None = None) -> None:
    """A mistake in the input exits with status 2 and one message on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name or a sign that the terminal's encoding lacks must not cost the output.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="weakties")
    except (ValueError, OSError) as error:
        from recommenders.components.errors import InputError

        if not isinstance(error, InputError | OSError):
            raise
        print(f"weakties: {error}", file=sys.stderr)
        sys.exit(2)
