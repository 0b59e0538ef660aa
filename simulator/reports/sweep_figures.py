"""The figures of a sweep. Build and save them inside `style.styled`."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from recommenders.kernels.compiled import Array
from simulator.measures.names import measure_of
from simulator.reports.style import COLOURS, GREY
from simulator.reports.sweep_summary import Summary, Trajectory

_DASHES = ["-", "--", ":", "-."]
_MARKERS = "osD^v"
_RANDOM: dict[str, Any] = {"color": GREY, "linestyle": (0, (1, 1.5)), "linewidth": 1.4}
_PANEL_WIDTH, _PANEL_HEIGHT, _PANELS_ACROSS = 2.7, 2.25, 4

Looks = dict[str, dict[str, Any]]
Effects = dict[str, dict[str, Any]]
"""For each compared arm's name, its row of a table of effects for each measure."""


def _looks(named: dict[str, Trajectory], keys: list[str]) -> Looks:
    """The last key sets the colour, and the others the dashes and markers, where those suffice."""
    colours = list(dict.fromkeys(trajectory.name(keys[-1:]) for trajectory in named.values()))
    dashes = list(dict.fromkeys(trajectory.name(keys[:-1]) for trajectory in named.values()))
    if len(colours) <= len(COLOURS) and len(dashes) <= len(_DASHES):
        places = [
            (dashes.index(c.name(keys[:-1])), colours.index(c.name(keys[-1:])))
            for c in named.values()
        ]
    else:
        every = cycle(product(range(len(_DASHES)), range(len(COLOURS))))
        places = [next(every) for _ in named]
    return {
        name: {"color": COLOURS[colour], "linestyle": _DASHES[dash], "marker": _MARKERS[dash]}
        for name, (dash, colour) in zip(named, places, strict=True)
    }


def _panels(titles: Sequence[str], looks: Looks, xlabel: str) -> tuple[Figure, list[Axes]]:
    """Laid out by hand: matplotlib's own layout takes longer than many a sweep."""
    across = min(len(titles), 3 if len(titles) in (5, 6, 9) else _PANELS_ACROSS)
    down, named = math.ceil(len(titles) / across), {n: look for n, look in looks.items() if n}
    width = _PANEL_WIDTH * max(across, 2)
    columns = max(1, int(width / (0.75 + 0.07 * max(map(len, named), default=0))))
    legend = 0.2 * math.ceil(len(named) / columns) + 0.1
    height = _PANEL_HEIGHT * down + legend
    figure = Figure(figsize=(width, height))
    axes = []
    for index, title in enumerate(titles):
        row, column = divmod(index, across)
        left, bottom = column * _PANEL_WIDTH + 0.58, (down - 1 - row) * _PANEL_HEIGHT + 0.5
        size = ((_PANEL_WIDTH - 0.72) / width, (_PANEL_HEIGHT - 0.85) / height)
        axes.append(panel := figure.add_axes((left / width, bottom / height, *size)))
        panel.set_title(title, fontsize=min(9.5, 300 / len(title)), y=1.0)
        panel.set_xlabel(xlabel)
        panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    handles = [Line2D([], [], **look) for look in named.values()]
    if named:
        figure.legend(handles, list(named), loc="upper center", ncols=columns, handlelength=2.8)
    return figure, axes


def _shorten_numbers(panel: Axes) -> None:
    for axis in (panel.xaxis, panel.yaxis):
        if axis.get_data_interval()[1] >= 1000:
            axis.set_major_formatter(EngFormatter(sep=""))


def _families(summary: Summary) -> tuple[dict[str, list[Trajectory]], Looks]:
    families = summary.families()
    keys = [key for key in summary.varied if key != summary.axis]
    return families, _looks({name: arms[0] for name, arms in families.items()}, keys)


def _yardstick(summary: Summary) -> list[Trajectory]:
    return [summary.random] if summary.random and not summary.random_is_arm else []


def _with_random(summary: Summary, looks: Looks) -> Looks:
    return looks | ({"random recommender": _RANDOM} if _yardstick(summary) else {})


def over(summary: Summary, columns: Sequence[str], x: str) -> Figure:
    """Each measure against `step` or `added`: a line an arm, with its interval as a band."""
    named = {trajectory.name(summary.varied): trajectory for trajectory in summary.trajectories}
    looks = _looks(named, summary.varied)
    if summary.axis and len(named) > len(COLOURS):
        # Too many to tell apart one by one: the look is the family's, and fades along the axis.
        families, legend = _families(summary)
        looks = {
            arm.name(summary.varied): legend[name]
            | {
                "alpha": 0.3 + 0.7 * (place + 1) / len(arms),
                "linewidth": 0.6 + 1.2 * (place + 1) / len(arms),
            }
            for name, arms in families.items()
            for place, arm in enumerate(arms)
        }
        legend = legend | {f"fainter: lower {summary.axis}": {"linestyle": ""}}
    else:
        legend = looks
    legend = {name: look | {"marker": ""} for name, look in legend.items()}
    label = "step" if x == "step" else "links added"
    figure, axes = _panels(list(map(summary.title, columns)), _with_random(summary, legend), label)
    lines = [(named[name], looks[name]) for name in named]
    lines += [(trajectory, _RANDOM) for trajectory in _yardstick(summary)]
    for panel, column in zip(axes, columns, strict=True):
        bands, colours = [], []
        for trajectory, look in lines:
            across, (mean, margin) = trajectory.of(x)[0], trajectory.of(column)
            is_point = np.isfinite(mean).sum() == 1 or np.ptp(across) == 0
            drawn: dict[str, Any] = look | {"marker": "o" if is_point else ""}
            panel.plot(across, mean, **drawn)
            for band in _bands(across, mean, margin):
                bands.append(band)
                colours.append(look["color"])
        # A `fill_between` for each arm would be a third of a report's time.
        panel.add_collection(PolyCollection(bands, facecolors=colours, alpha=0.15, linewidths=0))
        if x == "step":
            # A measure that only one step has would get an axis of fractions around it.
            panel.update_datalim([(0, 0)], updatey=False)
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        panel.autoscale_view()
        _shorten_numbers(panel)
    return figure


def _bands(across: Array, mean: Array, margin: Array) -> Iterator[Array]:
    """The outline of the interval, for each stretch in which the measure has values."""
    if np.isfinite(margin).any():
        reach = np.nan_to_num(margin)
        low, high = (np.column_stack([across, edge]) for edge in (mean - reach, mean + reach))
        for stretch in np.ma.clump_unmasked(np.ma.masked_invalid(mean)):
            yield np.vstack([low[stretch], high[stretch][::-1]])


def along_axis(summary: Summary, columns: Sequence[str]) -> Figure:
    """Each measure at the last step, against the swept number."""
    axis, (families, looks) = str(summary.axis), _families(summary)
    figure, axes = _panels(list(map(summary.title, columns)), _with_random(summary, looks), axis)
    for panel, column in zip(axes, columns, strict=True):
        for name, arms in families.items():
            _draw_along(panel, axis, arms, [arm.last(column) for arm in arms], looks[name])
        for trajectory in _yardstick(summary):
            panel.axhline(trajectory.last(column)[0], **_RANDOM)
        _shorten_numbers(panel)
    return figure


def _draw_along(
    panel: Axes,
    axis: str,
    arms: list[Trajectory],
    values: list[tuple[float, float]],
    look: dict[str, Any],
) -> None:
    means, margins = np.array(values).T
    if axis in arms[0].labels:
        across = [float(arm.labels[axis]) for arm in arms]
        panel.errorbar(across, means, margins, elinewidth=1, **look)
    else:
        panel.axhline(means[0], **look)


def against_accuracy(summary: Summary, columns: Sequence[str]) -> Figure:
    """Each measure against nDCG at the last step. A line joins the arms along the axis."""
    families, looks = _families(summary)
    lines = [(arms, looks[name]) for name, arms in families.items()]
    star = {"color": GREY, "marker": "*", "markersize": 9, "linestyle": ""}
    for trajectory in _yardstick(summary):
        lines.append(([trajectory], star))
        looks = looks | {"random recommender": star}
    figure, axes = _panels(list(map(summary.title, columns)), looks, "accuracy (nDCG)")
    for panel, column in zip(axes, columns, strict=True):
        for arms, look in lines:
            x, x_margin = np.array([arm.last("ndcg") for arm in arms]).T
            y, y_margin = np.array([arm.last(column) for arm in arms]).T
            panel.errorbar(x, y, y_margin, x_margin, elinewidth=1, **look)
        _shorten_numbers(panel)
    return figure


def effects_by_part(summary: Summary, effects: Effects, columns: Sequence[str]) -> Figure:
    """A panel for each measure, and in it a point for each arm and part of the users."""
    parts = list(dict.fromkeys(measure_of(column)[1] for column in columns))
    measures = list(dict.fromkeys(measure_of(column)[0] for column in columns))
    named = {trajectory.name(summary.varied): trajectory for trajectory in summary.trajectories}
    every = _looks(named, summary.varied)
    looks: Looks = {name: every[name] | {"linestyle": "", "markersize": 4} for name in effects}
    figure, axes = _panels([_short_title(summary, measure) for measure in measures], looks, "")
    offsets = np.linspace(-0.4, 0.4, len(effects) + 2)[1:-1]
    names = [textwrap.fill(part, 9, max_lines=2, placeholder="…") for part in parts]
    is_crowded = len(parts) > 4
    if not is_crowded:
        sizes = (_size(summary, f"{measures[0]}[{part}]") for part in parts)
        names = [f"{name}\n{size}" for name, size in zip(names, sizes, strict=True)]
    for panel, measure in zip(axes, measures, strict=True):
        panel.axhline(0, color=GREY, linewidth=0.8)
        for offset, name in zip(offsets, effects, strict=True):
            values = [_effect(summary, effects, name, f"{measure}[{part}]") for part in parts]
            across = np.arange(len(parts)) + offset
            panel.errorbar(across, *np.array(values).T, elinewidth=1, **looks[name])
        panel.set_xticks(range(len(parts)), names, fontsize=7, rotation=90 * is_crowded)
        panel.set_xlim(-0.5, len(parts) - 0.5)
        panel.grid(visible=False, axis="x")
    return figure


def effects_along_axis(summary: Summary, effects: Effects, columns: Sequence[str]) -> Figure:
    """For more arms than colours: a panel for each measure and part, against the swept number."""
    axis, (families, looks) = str(summary.axis), _families(summary)
    titles = [
        f"{_short_title(summary, column)}: {measure_of(column)[1]}, {_size(summary, column)}"
        for column in columns
    ]
    figure, axes = _panels(titles, looks, axis)
    for panel, column in zip(axes, columns, strict=True):
        panel.axhline(0, color=GREY, linewidth=0.8)
        for name, arms in families.items():
            values = [_effect(summary, effects, arm.name(summary.varied), column) for arm in arms]
            _draw_along(panel, axis, arms, values, looks[name])
        _shorten_numbers(panel)
    return figure


def _effect(summary: Summary, effects: Effects, arm: str, column: str) -> tuple[float, float]:
    """Nothing for a part that only one of several replicates has: it would look the surest."""
    cell = effects.get(arm, {}).get(column)
    if not cell or cell["replicates"] == 1 < summary.design["replicates"]:
        return np.nan, np.nan
    return cell["difference"], cell["high"] - cell["difference"]


def _short_title(summary: Summary, column: str) -> str:
    """The figure's own title says by what the users are divided."""
    return summary.described(column)["title"].rpartition(" by ")[0]


def _size(summary: Summary, column: str) -> str:
    """Users with equal values stay together, so a band's name need not be its share."""
    users = "users_by_" + column.partition("_by_")[2]
    return f"n={np.nanmean([arm.last(users)[0] for arm in summary.trajectories]):,.0f}"
