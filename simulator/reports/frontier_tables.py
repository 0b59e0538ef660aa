"""A frontier's tables as people read them, in the terminal and in a report."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from recommenders.evaluation.frontier import JUDGED, LOSSES, PLAIN, ROUGH, Frontier
from simulator.measures.judged import title_of

_KEY = """\
plain      the measure with the recommender's own lists, over which the gains are
–          the curve does not reach this loss on the test links
~          rough: the settings on either side lose very different shares
strongest  the gain and the loss at the curve's end
judged     among users with test links: only their links are added, and a reader is one of them"""


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    text_columns: int
    """So many come before the numbers."""


def gain_tables(frontier: Frontier) -> Iterator[Table]:
    """For each base, everyone's gains and then the judged users': a row a measure and curve."""
    gains = frontier.gains.dropna(subset="plain")
    ends = {(base, name): curve.iloc[-1] for base, name, curve in frontier.curves() if len(curve)}
    are_judged = gains["measure"].astype(str).str.endswith(JUDGED)
    for (base, judged), own in gains.groupby(["base", are_judged], sort=False):
        rows = []
        for measure, curves in own.groupby("measure", sort=False):
            heading = [title_of(measure.removesuffix(JUDGED)), f"{curves['plain'].iloc[0]:.4f}"]
            for reranker, curve in curves.groupby("reranker", sort=False):
                cells = map(_gain, curve.to_dict("records"))
                rows.append([*heading, reranker, *cells, _end(ends.get((base, reranker)), measure)])
                heading = ["", ""]
        whose = " among users with test links" if judged else ""
        title = f"{base}: the gain{whose}, by the share of nDCG lost"
        lost = [f"{level:.0%}" for level in LOSSES]
        yield Table(title, ["measure", "plain", "reranker", *lost, "strongest"], rows, 3)


def ship_tables(frontier: Frontier) -> Iterator[Table]:
    for base, choices in frontier.to_ship.groupby("base", sort=False):
        has_judged = choices["gain_judged"].notna().any()
        columns = ["for", "ship", "validation loss", "test loss", "test gain"]
        columns += ["judged gain"] * int(has_judged)
        rows = [_choice(row)[: len(columns)] for row in choices.to_dict("records")]
        title = (
            f"{base}: what to ship for a loss of {100 * (frontier.ship_loss or 0):.4g}%, "
            "chosen on validation links"
        )
        yield Table(title, columns, rows, 2)


def describe_frontier(frontier: Frontier) -> str:
    """For the terminal."""
    gains, ship = (list(map(_as_text, each(frontier))) for each in (gain_tables, ship_tables))
    return "\n\n".join([*gains, _KEY, *ship])


def _as_text(table: Table) -> str:
    lines = [table.columns, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = ["<" if place < table.text_columns else ">" for place in range(len(widths))]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join([table.title, *(template.format(*line).rstrip() for line in lines)])


def _gain(row: dict[str, Any]) -> str:
    return "~" * (row["note"] == ROUGH) + _with_margin(row["gain"], row["high"], ".4f")


def _end(point: pd.Series | None, measure: str) -> str:
    """A curve that hardly loses anything would otherwise show no gain at all."""
    if point is None:
        return "–"
    return f"{point[measure]:+z.4f} at {point['loss']:z4.0%}".replace("-", "−")


def _choice(row: dict[str, Any]) -> list[str]:
    if row["reranker"] == PLAIN:
        return [title_of(row["measure"]), "the plain lists", *["–"] * 4]
    return [
        title_of(row["measure"]),
        row["reranker"],
        _with_margin(row["validation_loss"], math.nan, ".1%").removeprefix("+"),
        _with_margin(row["loss"], row["loss_high"], ".1%").removeprefix("+"),
        _with_margin(row["gain"], row["high"], ".4f"),
        _with_margin(row["gain_judged"], math.nan, ".4f"),
    ]


def _with_margin(value: float, high: float, form: str) -> str:
    if pd.isna(value):
        return "–"
    margin = "" if pd.isna(high) else f" ± {high - value:{form}}"
    return f"{value:+z{form}}{margin}".replace("-", "−")
