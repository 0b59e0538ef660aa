"""Labels for the points of a panel, placed so that none covers another, or a point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from recommenders.kernels.compiled import Array

_FONT_SIZE = 7
# In points. No digit of the font is wider than 0.64 of its size.
_LETTER, _HEIGHT, _MARKER, _PADDING = 0.64 * _FONT_SIZE, 1.15 * _FONT_SIZE, 2.5, 1.0
_GAPS = np.array([0.5, 5, 10, 16, 23, 31, 40, 50, 62, 76, 92, 110, 130, 160])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# In points of distance: what a label would go to cover no other, and no line.
_COVERING, _ON_A_LINE = 1000, 17
_SHADE = 0.8


class Label(NamedTuple):
    text: str
    x: float
    y: float
    colour: str


def place_labels(panel: Axes, labels: Sequence[Label], lines: Array) -> None:
    """Call once the panel's place and limits are final. `lines` are points along its curves."""
    scale = 72 / panel.figure.dpi
    anchors = panel.transData.transform([(each.x, each.y) for each in labels]) * scale
    lines = panel.transData.transform(lines) * scale
    low, high = panel.bbox.get_points() * scale
    centres, sizes = anchors, np.full(anchors.shape, _MARKER)
    leaders, colours = [], []
    crowding = (np.linalg.norm(anchors[:, None] - anchors, axis=2) < 25).sum(axis=1)
    # Lone points go first, and keep the place beside them. A crowd's labels go further out.
    for index in np.argsort(crowding, kind="stable"):
        label, anchor = labels[index], anchors[index]
        size = np.array([_LETTER * len(label.text), _HEIGHT]) / 2 + _PADDING / 2
        touching = _DIRECTIONS / (abs(_DIRECTIONS) / (size + _MARKER)).max(axis=1, keepdims=True)
        near, lowest = lines[(np.abs(lines - anchor) < 60).all(axis=1)], np.inf
        for gap in _GAPS:
            if gap >= lowest:
                break
            places = anchor + touching + gap * _DIRECTIONS
            covered = _within(places, centres, size + sizes).sum(axis=1)
            outside = ((places - size < low) | (places + size > high)).any(axis=1)
            on_a_line = _within(places, near, size).any(axis=1)
            costs = gap + _COVERING * (covered + outside) + _ON_A_LINE * on_a_line
            if costs.min() < lowest:
                lowest, place, is_apart = costs.min(), places[costs.argmin()], gap > _GAPS[0]
        centres, sizes = np.vstack([centres, place]), np.vstack([sizes, size])
        to_data = panel.transData.inverted().transform
        x, y = to_data(place / scale)
        # Small print needs a darker shade than a line does.
        shade = tuple(_SHADE * part for part in to_rgb(label.colour))
        panel.text(x, y, label.text, color=shade, size=_FONT_SIZE, ha="center", va="center")
        if is_apart:
            edge = place + (anchor - place) / (np.abs(anchor - place) / size).max()
            leaders.append(to_data(np.array([anchor, edge]) / scale))
            colours.append(label.colour)
    drawn = LineCollection(leaders, colors=colours, linewidths=0.4, alpha=0.6, zorder=1)
    panel.add_collection(drawn, autolim=False)


def _within(places: Array, others: Array, reach: Array) -> Array:
    """For each place and each of the others, whether they are nearer than `reach` on both axes."""
    across, up = (abs(places[:, None, i] - others[:, i]) < reach[..., i] for i in (0, 1))
    return across & up
