"""What commands print. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text


def _as_text(text: str) -> Text:
    # An id or a hashtag could hold a terminal's control codes.
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text))


def say(text: str, style: str = "", *, aside: bool = False) -> None:
    """Print a line; an aside goes to standard error."""
    Console(stderr=aside).print(_as_text(text), style=style, soft_wrap=True)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """The first `left` columns are text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, column in enumerate(columns):
        table.add_column(
            _as_text(column), justify="left" if index < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_as_text, row))
    Console().print(table)


def progress_bar() -> progress.Progress:
    """On standard error, with the time left."""
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
    )
