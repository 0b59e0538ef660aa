"""How every figure looks."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from simulator.data.writing import atomically

# Okabe and Ito's colours, which stay apart for colour-blind readers and in print.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31"]
GREY = "#6B7280"

_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9CA3AF",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "grid.color": "#E5E7EB",
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "svg.hashsalt": "weakties",
    # A `$` in a user's label stays a dollar sign.
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Build and save figures inside this."""
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """As PNG, SVG or PDF, by the name's ending."""
    with atomically(path) as unfinished:
        figure.savefig(unfinished)
