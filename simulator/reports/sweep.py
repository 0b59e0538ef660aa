"""The report of a sweep: its figures, and its tables of effects."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from matplotlib.figure import Figure

from recommenders.evaluation.frontier import JUDGED
from simulator.experiments.results import BESIDE_RANDOM, EFFECTS, EQUAL_LINKS, REPORT, Results, slug
from simulator.experiments.sweep.arms import describe
from simulator.experiments.sweep.tables import OF_THE_STEP
from simulator.measures.gains import Gains
from simulator.measures.names import measure_of
from simulator.measures.reading import Readers
from simulator.reports import sweep_figures as figures
from simulator.reports.frontier_figure import sheet_figure, sheets
from simulator.reports.frontier_tables import gain_tables, ship_tables
from simulator.reports.notices import arms_without_lists
from simulator.reports.page import number, write_page
from simulator.reports.style import COLOURS, styled
from simulator.reports.sweep_summary import Summary

STRUCTURE = ["clustering_complement", "modularity_complement", "community_gini_complement"]
READERS = list(Readers.measures)
READING = ["novelty", "novelty_authors", "diversity", "diversity_receptions"]
HEADLINE = [*READERS, "cumulative_recall", "ndcg", *STRUCTURE, "novelty", "diversity"]
_READERS, _GAINS = Readers.section, Gains.section
_MOST_ARMS_DRAWN = 200
_MOST_PANELS = 16
_MOST_FRONTIERS = 12


@dataclass(frozen=True)
class ReportFigure:
    name: str
    """For its file."""
    title: str
    caption: str
    figure: Figure


def frontier_figures(summary: Summary) -> Iterator[ReportFigure]:
    found = list(islice(sheets(summary.frontier), _MOST_FRONTIERS)) if summary.frontier else []
    for place, sheet in enumerate(found, 1):
        are_judged = sheet.measures[0].endswith(JUDGED)
        yield ReportFigure(
            f"frontier_{place}",
            f"Gain against accuracy lost{', among users with test links' * are_judged}",
            "Each point is labelled with its dial's value. Higher and further left is better.",
            sheet_figure(sheet),
        )


def report_figures(summary: Summary) -> Iterator[ReportFigure]:
    """Every other figure that these results can fill."""
    if not 0 < len(summary.trajectories) <= _MOST_ARMS_DRAWN:
        return
    structure, reading = summary.having(*STRUCTURE), summary.having(*READING)
    readers = summary.having(*READERS)
    sections: dict[str, list[str]] = {}
    for column in filter(summary.moves, summary.measures):
        sections.setdefault(summary.described(column)["section"], []).append(column)
    steps = max(trajectory.last("step")[0] for trajectory in summary.trajectories)

    effects = dict(summary.effects(EFFECTS))
    compared = {measure_of(column)[0] for cells in effects.values() for column in cells}
    # Those without an effect, as against a control with no lists, are drawn over time instead.
    gains = [
        column
        for column in summary.measures
        if summary.described(column)["section"] == _GAINS and measure_of(column)[0] in compared
    ]
    sections[_GAINS] = [column for column in sections.get(_GAINS, []) if column not in gains]

    if summary.axis:
        groups = {
            _READERS: readers,
            "Novelty and diversity": reading,
            "Accuracy and structure": summary.having("ndcg") + structure,
        }
        known = (_READERS, "Growth", "Accuracy", "Structure", "Novelty and diversity")
        groups |= {section: sections[section] for section in sections if section not in known}
        for title, columns in _in_figures(groups):
            figure = figures.along_axis(summary, columns)
            yield ReportFigure(
                f"{slug(title)}_by_value",
                f"{title}, by {summary.axis}",
                "At the last step. Arms may have added different numbers of links.",
                figure,
            )
    if summary.having("ndcg"):
        caption = "At the last step. The further right, the better the lists foresee real links."
        for title, columns in _in_figures(
            {_READERS: readers, "Structure": structure, "Novelty and diversity": reading}
        ):
            figure = figures.against_accuracy(summary, columns)
            yield ReportFigure(
                f"{slug(title)}_by_accuracy", f"{title}, against accuracy", caption, figure
            )
    if "added" in sections.get("Growth", []):
        columns = readers + structure + summary.having("in_degree_gini") + reading
        caption = "More links alone change every measure. Read upwards to compare at equal links."
        figure = figures.over(summary, columns, "added")
        yield ReportFigure("by_links_added", "Against the number of links added", caption, figure)
    yield from _who_gains(summary, effects, gains)
    if steps == 1:
        # What the one step did is a point, not a trajectory.
        sections = {name: sections[name] for name in sections if name not in OF_THE_STEP}
    if steps:
        for title, columns in _in_figures(sections):
            figure = figures.over(summary, columns, "step")
            yield ReportFigure(f"{slug(title)}_over_time", f"{title}, over time", "", figure)


def _who_gains(
    summary: Summary, effects: figures.Effects, gains: list[str]
) -> Iterator[ReportFigure]:
    """For each choice in `record.by`."""
    by_partition: dict[str, list[str]] = {}
    for column in gains:
        measure, _, partition = measure_of(column)[0].rpartition("_by_")
        if measure != "users":
            by_partition.setdefault(f"{_GAINS} by {partition}", []).append(column)
    caption = "Each arm minus its control at the last step, with its interval."
    if summary.axis and len(effects) > len(COLOURS):
        draw, pages = figures.effects_along_axis, list(_in_figures(by_partition, 24))
    else:
        draw, pages = figures.effects_by_part, list(by_partition.items())
    for title, columns in pages:
        yield ReportFigure(slug(title), title, caption, draw(summary, effects, columns))


def _in_figures(
    groups: dict[str, list[str]], most: int = _MOST_PANELS
) -> Iterator[tuple[str, list[str]]]:
    for title, columns in groups.items():
        for page, first in enumerate(range(0, len(columns), most), 1):
            yield title + f" {page}" * (page > 1), columns[first : first + most]


def _common_to_controls(arms: list[dict[str, Any]]) -> dict[str, str]:
    controls = [arms[index]["labels"] for index in {arm["control"] for arm in arms} - {None}]
    return {k: v for k, v in controls[0].items() if all(c.get(k) == v for c in controls)}


def effect_text(effect: dict[str, Any]) -> tuple[str, str]:
    """The difference, to the digits that its interval supports, and the interval's half width."""
    difference, margin = effect["difference"], effect["high"] - effect["difference"]
    if not margin > 0:
        why = "one replicate" if effect["replicates"] == 1 else "no variation"
        return number(difference, signed=True), f"({why})"
    places = max(0, 1 - math.floor(math.log10(margin)))
    return f"{difference:+,.{places}f}".replace("-", "−"), f"± {margin:,.{places}f}"


def share_text(effect: dict[str, Any]) -> str:
    """The difference as a share of the control. Tables of format 1 have none."""
    share = effect.get("share", math.nan)
    return "" if math.isnan(share) or not share else f"{share:+,.1%}".replace("-", "−")


def write_sweep_report(results: Results) -> None:
    summary = Summary(results)
    with styled():
        write_page(
            "sweep.html",
            results.folder / REPORT,
            without_lists=arms_without_lists(results.manifest),
            manifest=results.manifest,
            summary=summary,
            data_follows_seed=results.manifest["scenario"]["data"]["seed"] is None
            and "data.seed" not in summary.keys,
            describe=describe,
            control=_common_to_controls(summary.design["arms"]),
            effect_text=effect_text,
            share_text=share_text,
            frontier_figures=frontier_figures(summary),
            most_frontiers=_MOST_FRONTIERS,
            gain_tables=list(gain_tables(summary.frontier)) if summary.frontier else [],
            ship_tables=list(ship_tables(summary.frontier)) if summary.frontier else [],
            report_figures=report_figures(summary),
            most_arms_drawn=_MOST_ARMS_DRAWN,
            headline=summary.having(*HEADLINE),
            others=[m for m in summary.measures if m not in HEADLINE and summary.moves(m)],
            effects=summary.effects(EFFECTS),
            equal_links=summary.effects(EQUAL_LINKS),
            beside_random=summary.effects(BESIDE_RANDOM),
        )
