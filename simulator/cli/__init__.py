"""The `weakties` command.

Each module of `commands` holds one subcommand, as its function `command`. They import the
numerical libraries inside that function, so that `--help` answers at once.
"""

import importlib
import io
import pkgutil
import sys
from pathlib import Path

import typer

from simulator.cli import commands

app = typer.Typer(
    help='Simulate what "who to follow" recommenders do to a social network.',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for found in pkgutil.iter_modules(commands.__path__):
    app.command(found.name)(importlib.import_module(f"{commands.__name__}.{found.name}").command)


@app.callback()
def _start() -> None:
    # As under `python -m`, a user's own module is found in the working directory. It goes last,
    # so that no file there can stand in for a library.
    sys.path.append(str(Path.cwd()))


def main(arguments: list[str] | None = None) -> None:
    """A mistake in the input exits with status 2 and one message on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name or a sign that the terminal's encoding lacks must not cost the output.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="weakties")
    except (ValueError, OSError) as error:
        from recommenders.errors import InputError

        if not isinstance(error, InputError | OSError):
            raise
        print(f"weakties: {error}", file=sys.stderr)
        sys.exit(2)
