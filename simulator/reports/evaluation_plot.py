"""An evaluation's accuracy against each of its structure measures."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from recommenders.evaluation.comparison import Evaluation
from simulator.reports.evaluation_text import row_names
from simulator.reports.frontier_figure import whole_frontier
from simulator.reports.style import COLOURS, GREY, save_figure, styled

_MEASURES = {
    "clustering_complement": "Clustering complement",
    "modularity_complement": "Modularity complement",
    "community_gini_complement": "Community Gini complement",
}
_LEGEND_WIDTH = 150


def save_plot(evaluation: Evaluation, path: Path) -> None:
    with styled():
        frontier = evaluation.frontier
        save_figure(whole_frontier(frontier) if frontier else figure_of(evaluation), path)


def figure_of(evaluation: Evaluation) -> Figure:
    """A numbered point for each row. A line joins a recommender to its reranked forms."""
    rows, original = evaluation.table[:-1], evaluation.table.iloc[-1]
    colours = [COLOURS[code % len(COLOURS)] for code in pd.factorize(rows["recommender"])[0]]
    rows = rows.assign(colour=colours)
    names = [
        textwrap.fill(f"{number}  {name}", _LEGEND_WIDTH)
        for number, name in enumerate(row_names(rows), 1)
    ]
    legend_columns = max(1, min(6, _LEGEND_WIDTH // (max(map(len, names)) + 6)))
    legend_lines = -(-(len(names) + 1) // legend_columns)

    figure = Figure((12, 4.8 + 0.2 * legend_lines), layout="constrained")
    panels = figure.subplots(1, len(_MEASURES), sharey=True)
    for axes, (measure, title) in zip(panels, _MEASURES.items(), strict=True):
        axes.set_xlabel(f"{title} (more weak ties →)")
        _draw(axes, rows, measure, original[measure])
    panels[0].set_ylabel(f"nDCG@{evaluation.k}, with its 95% interval")
    keys = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours]
    figure.legend(
        [*keys, Line2D([], [], color=GREY, linestyle="--", linewidth=1)],
        [*names, "original network"],
        loc="outside lower center",
        ncols=legend_columns,
    )
    figure.draw_without_rendering()
    for axes, measure in zip(panels, _MEASURES, strict=True):
        _number(axes, rows.dropna(subset=measure), measure)
    return figure


def _draw(axes: Axes, rows: pd.DataFrame, measure: str, original: float) -> None:
    if rows[measure].isna().all():
        axes.text(0.5, 0.5, "nothing to measure", ha="center", color=GREY, transform=axes.transAxes)
        axes.set_xticks([])
        return
    axes.axvline(original, color=GREY, linestyle="--", linewidth=1)
    alone = rows[rows["reranker"] == "none"].set_index("recommender").loc[rows["recommender"]]
    for row, base in zip(rows.to_dict("records"), alone.to_dict("records"), strict=True):
        line = {"color": row["colour"], "linewidth": 0.8}
        axes.plot([base[measure], row[measure]], [base["ndcg"], row["ndcg"]], alpha=0.4, **line)
        axes.plot([row[measure]] * 2, [row["ndcg_low"], row["ndcg_high"]], **line)
    axes.scatter(rows[measure], rows["ndcg"], s=18, c=rows["colour"].tolist(), zorder=3)
    axes.margins(0.1)
    axes.locator_params(axis="x", nbins=6)


def _number(axes: Axes, rows: pd.DataFrame, measure: str) -> None:
    """Put each point's number on the side where it is furthest from other points and numbers."""
    places = rows[[measure, "ndcg"]].to_numpy()
    in_points = axes.transData.transform(places) * 72 / axes.figure.dpi
    angles = np.pi / 4 * np.array([0, 4, 1, 3, 5, 7])
    offsets = 9 * np.column_stack([np.cos(angles), np.sin(angles)])
    taken = in_points
    for index, (number, colour) in enumerate(rows["colour"].items()):
        others = np.delete(taken, index, axis=0)
        gaps = np.linalg.norm((in_points[index] + offsets)[:, None] - others, axis=2)
        offset = offsets[gaps.min(axis=1, initial=14).argmax()]
        taken = np.vstack([taken, in_points[index] + offset])
        style = {"ha": "center", "va": "center", "color": colour, "fontsize": 7.5}
        axes.annotate(str(number + 1), places[index], offset, textcoords="offset points", **style)
