"""The measures over time: a chart for each, with a line for each run and part."""

import re
from typing import Any

from simulator.model import SocialNetwork
from simulator.reports.run import panels
from simulator.web.comparison import Record

_OVERVIEW_SIZE = 4


def charts(run: SocialNetwork, records: list[Record]) -> dict[str, list[dict[str, Any]]]:
    """By section, after an overview. A line's `run` is its place in `records`."""
    lines: dict[str, list[dict[str, Any]]] = {}
    measures: dict[str, dict[str, str]] = {}
    for index, record in enumerate(records):
        measures |= record.measures
        for panel in panels(record.metrics, record.measures):
            for part, values in panel.lines.items():
                points = list(values.dropna().items())
                lines.setdefault(panel.name, []).append(
                    {"run": index, "part": part, "points": points}
                )
    made = {
        name: {"name": name, **measures[name], "lines": lines.get(name, [])} for name in measures
    }
    sections = {"Overview": [_with_topic(made[name]) for name in _overview(run)]}
    for name, chart in made.items():
        if name in lines:
            sections.setdefault(measures[name]["section"], []).append(chart)
    return sections


def _with_topic(chart: dict[str, Any]) -> dict[str, Any]:
    """A newcomer does not know that nDCG is about accuracy."""
    says_it = any(
        word in chart["section"].lower() for word in re.findall(r"\w{4,}", chart["title"].lower())
    )
    return chart if says_it else chart | {"topic": chart["section"]}


def _overview(run: SocialNetwork) -> list[str]:
    """What a reader reads, accuracy and structure, as far as the data has them."""
    applies = {
        "reader_novelty": run.corpus is not None,
        "reader_entropy": run.corpus is not None,
        "ndcg": run.future.link_count > 0,
        "modularity_complement": run.communities.count > 1,
    }
    others = ["clustering_complement", "in_degree_gini", "links", "out_degree_gini"]
    return [*filter(applies.get, applies), *others][:_OVERVIEW_SIZE]
