"""Each measure against the accuracy lost. Build and save figures inside `style.styled`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from recommenders.evaluation.frontier import JUDGED, LOSSES, Frontier
from simulator.measures.judged import title_of
from simulator.reports.labels import Label, place_labels
from simulator.reports.style import COLOURS, GREY

# In inches.
_WIDTH, _HEIGHT, _LEFT, _BELOW, _ABOVE, _RIGHT = 5.9, 4.3, 0.72, 0.55, 0.35, 0.15
_MARKERS = "osD^v<>p"
_TICKS = np.array([-1, -0.5, -0.25, -0.1, -0.05, -0.02, 0, *LOSSES, 0.5, 1])
_PIECES = 24
_LINEAR_UNTIL = 0.04
"""Beyond about this loss, the axis is logarithmic."""


class Sheet(NamedTuple):
    """Panels that share their curves, of which there are no more than colours."""

    base: str
    curves: dict[str, pd.DataFrame]
    measures: list[str]


def sheets(frontier: Frontier) -> Iterator[Sheet]:
    """For each base, everyone's measures and then the judged users'."""
    by_base: dict[str, list[tuple[str, pd.DataFrame]]] = {}
    for base, reranker, curve in frontier.curves():
        if len(curve):
            by_base.setdefault(base, []).append((reranker, curve))
    for base, curves in by_base.items():
        points = pd.concat([curve for _, curve in curves])
        known = [name for name in frontier.measures if points[name].notna().any()]
        for are_judged in (False, True):
            measures = [name for name in known if name.endswith(JUDGED) == are_judged]
            for first in range(0, len(curves) * bool(measures), len(COLOURS)):
                yield Sheet(base, dict(curves[first : first + len(COLOURS)]), measures)


def sheet_figure(sheet: Sheet) -> Figure:
    return _figure([[sheet]], across=2)


def whole_frontier(frontier: Frontier) -> Figure:
    """A row for each base. Judged users' measures stand to the right of everyone's."""
    rows: dict[tuple[str, ...], list[Sheet]] = {}
    for sheet in sheets(frontier):
        rows.setdefault((sheet.base, *sheet.curves), []).append(sheet)
    if not rows:
        figure = Figure((_WIDTH, 1))
        figure.text(0.5, 0.5, "The plain lists have no accuracy to lose.", ha="center")
        return figure
    return _figure(list(rows.values()), across=3)


def _figure(blocks: Sequence[Sequence[Sheet]], across: int) -> Figure:
    """Each block has one key, above the panels of its sheets."""
    across = min(across, max(len(sheet.measures) for block in blocks for sheet in block))
    width = _WIDTH * across
    keys = [_key(block[0], width) for block in blocks]
    downs = [[math.ceil(len(sheet.measures) / across) for sheet in block] for block in blocks]
    height = sum(key.height for key in keys) + _HEIGHT * sum(map(sum, downs))
    figure, top = Figure((width, height)), height
    for block, key, down in zip(blocks, keys, downs, strict=True):
        figure.legend(loc="upper center", bbox_to_anchor=(0.5, top / height), **key.options)
        top -= key.height
        for sheet, rows in zip(block, down, strict=True):
            for index, measure in enumerate(sheet.measures):
                row, column = divmod(index, across)
                left, bottom = column * _WIDTH + _LEFT, top - (row + 1) * _HEIGHT + _BELOW
                size = (_WIDTH - _LEFT - _RIGHT) / width, (_HEIGHT - _BELOW - _ABOVE) / height
                _draw(figure.add_axes((left / width, bottom / height, *size)), sheet, measure)
            top -= rows * _HEIGHT
    return figure


class _Key(NamedTuple):
    options: dict[str, Any]
    height: float


def _key(sheet: Sheet, width: float) -> _Key:
    names = [f"{name}, by {curve['dial'].iloc[0]}" for name, curve in sheet.curves.items()]
    columns = max(1, min(len(names), int(width / (0.8 + 0.07 * max(map(len, names))))))
    options = {
        "handles": [Line2D([], [], **_look(index)) for index in range(len(names))],
        "labels": names,
        "ncols": columns,
        "title": sheet.base,
        "title_fontproperties": {"weight": "bold"},
    }
    return _Key(options, 0.35 + 0.2 * math.ceil(len(names) / columns))


def _look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": _MARKERS[index], "linewidth": 1.3, "markersize": 3.5}


def _draw(panel: Axes, sheet: Sheet, measure: str) -> None:
    panel.set_title(title_of(measure), y=1.0)
    panel.set_xlabel("accuracy lost (share of the plain lists' nDCG)")
    panel.set_ylabel("gain over the plain lists")
    panel.set_xscale("asinh", linear_width=_LINEAR_UNTIL)
    panel.axhline(0, color=GREY, linewidth=0.8)
    panel.plot(0, 0, color=GREY, marker="*", markersize=8, zorder=3)
    labels, lines = [Label("plain", 0, 0, GREY)], []
    for index, curve in enumerate(sheet.curves.values()):
        look, curve = _look(index), curve.dropna(subset=measure)
        places = np.vstack([[0, 0], curve[["loss", measure]].to_numpy(float)])
        # The tables interpolate on straight lines, which this axis bends.
        along = np.linspace(0, len(curve), _PIECES * len(curve) + 1)
        line = np.column_stack([np.interp(along, range(len(places)), each) for each in places.T])
        panel.plot(*line[: _PIECES + 1].T, color=look["color"], linestyle=":", linewidth=0.8)
        panel.plot(*line[_PIECES:].T, markevery=_PIECES, **look)
        lines.append(line)
        for (loss, gain), same in curve.groupby(["loss", measure], sort=False)["setting"]:
            # A setting that changes nothing is the plain lists.
            if loss or gain:
                ends = dict.fromkeys(_short(each) for each in (same.min(), same.max()))
                labels.append(Label("–".join(ends), loss, gain, look["color"]))
    panel.margins(0.07, 0.1)
    left, right = panel.get_xlim()
    left, right = min(left, -0.012), max(right, 0.06)
    ticks = _TICKS[(left <= _TICKS) & (right >= _TICKS)]
    panel.set_xticks(ticks, [f"{tick:.0%}".replace("-", "−") for tick in ticks])
    panel.set(xlim=(left, right), ylim=panel.get_ylim())
    panel.xaxis.set_minor_locator(NullLocator())
    panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    zero = panel.transData.inverted().transform(np.linspace(panel.bbox.p0, panel.bbox.p1, 200))
    lines.append(zero * [1, 0])
    place_labels(panel, labels, np.vstack(lines))


def _short(value: float) -> str:
    text = f"{value:.12g}"
    return text[1:] if text.startswith("0.") else text
