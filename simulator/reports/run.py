"""The report of one run: each measure over time, with a line on what it means."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from simulator.experiments.results import REPORT, Results
from simulator.measures.names import SEED, measure_of
from simulator.measures.reading import Readers
from simulator.reports.notices import without_lists
from simulator.reports.page import write_page
from simulator.reports.style import COLOURS, styled

HEADLINE = [
    *Readers.measures,
    "links",
    "ndcg",
    "cumulative_recall",
    "clustering_complement",
    "modularity_complement",
    "community_gini_complement",
    "in_degree_gini",
    "novelty",
    "diversity",
]
# They tell nothing new in a run where these columns stay at zero.
_ONLY_WITH = {"organic": ["organic"], "unfollowed": ["unfollowed"], "added": ["unfollowed"]}
_OF_THE_STEP = ["shown", "accepted", "organic", "unfollowed"]


@dataclass(frozen=True)
class Panel:
    name: str
    section: str
    title: str
    explanation: str
    lines: dict[str, pd.Series]
    """Values by step, under each part's name; the name is empty for a measure without parts."""

    def ends(self) -> list[tuple[str, float, float]]:
        """Each line's part, first value and last value."""
        known = {part: line.dropna().tolist() for part, line in self.lines.items()}
        return [(part, values[0], values[-1]) for part, values in known.items() if values]

    def figure(self) -> Figure:
        # The key stands below the lines, so that it hides none.
        columns = max(1, 60 // (max(map(len, self.lines)) + 7))
        height = 2.2 + (0.1 + 0.17 * math.ceil(len(self.lines) / columns)) * any(self.lines)
        figure = Figure(figsize=(3.7, height))
        figure.subplots_adjust(
            left=0.17, right=0.97, bottom=1 - 1.78 / height, top=1 - 0.11 / height
        )
        axes = figure.subplots()
        drawn = [
            axes.plot(line.index, line, marker="o" if line.count() <= 25 else "")[0]
            for line in self.lines.values()
        ]
        for line in drawn[len(COLOURS) :]:
            line.set(linestyle="--", markerfacecolor="white")
        if any(self.lines):
            figure.legend(drawn, list(self.lines), loc="lower center", fontsize=8, ncols=columns)
        last = max(line.index.max() for line in self.lines.values())
        axes.set(xlabel="step", xlim=(-0.04 * max(last, 1), 1.04 * max(last, 1)))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        if axes.get_ylim()[1] >= 1000:
            axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        return figure


def panels(metrics: pd.DataFrame, measures: dict[str, Any]) -> list[Panel]:
    """One for each measure that has something to show."""
    by_step = metrics.drop(columns=[SEED] * (SEED not in measures), errors="ignore").set_index(
        "step"
    )
    by_step = by_step.select_dtypes(["number", "bool"]).astype(float)
    by_step.loc[0, _OF_THE_STEP] = float("nan")
    lines: dict[str, dict[str, pd.Series]] = {}
    for column, values in by_step.items():
        name, part = measure_of(str(column))
        if values.notna().any() and all(by_step[other].any() for other in _ONLY_WITH.get(name, [])):
            lines.setdefault(name, {})[part] = values
    texts = ("section", "title", "explanation")
    return [
        Panel(name, **{t: measures[name][t] for t in texts}, lines=lines[name]) for name in lines
    ]


def write_run_report(results: Results) -> None:
    shown = panels(results.metrics, results.manifest["measures"])
    sections: dict[str, list[Panel]] = {}
    for panel in shown:
        sections.setdefault(panel.section, []).append(panel)
    with styled():
        write_page(
            "run.html",
            results.folder / REPORT,
            manifest=results.manifest,
            without_lists=without_lists(results.manifest, results.metrics["shown"].sum()),
            headline=[panel for panel in shown if panel.name in HEADLINE],
            sections=sections,
        )
