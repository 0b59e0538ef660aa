"""Running the collectors into Mesa's DataCollector, and getting tables back."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd

from recommenders import InputError
from simulator.measures.collector import COLLECTORS, Collector, Measure, Row
from simulator.measures.names import measure_of

if TYPE_CHECKING:
    from simulator.model import SocialNetwork

Reporters = Mapping[str, Callable[[Any], Any]]


class Recorder:
    def __init__(self, model: "SocialNetwork", reporters: Reporters, agent_reporters: Reporters):
        own = model.settings.record.collectors
        # A built-in collector that the scenario lists runs with the scenario's parameters instead.
        built_in = [k for k in COLLECTORS.built_in.values() if k not in map(type, own)]
        self._collectors = [*(kind() for kind in built_in), *own]
        self._reporters = reporters
        self._user_tables: list[pd.DataFrame] = []
        self.measures: dict[str, dict[str, str]] = {}
        """The section, title and explanation of each measure that the run has."""
        self._row = self._collect(model)
        self.datacollector = mesa.DataCollector(
            model_reporters={column: partial(self._read, column) for column in self._row},
            agent_reporters=dict(agent_reporters),
        )
        self._store(model)

    def record(self, model: "SocialNetwork") -> None:
        """Add a row for the model's present step, unless it has one."""
        if self._row["step"] != model.steps:
            row = self._collect(model)
            for column in sorted(row.keys() - self.datacollector.model_vars.keys()):
                raise InputError(
                    f"a collector gives '{column}' at step {model.steps}, but not at step 0. "
                    "Give every column from the start, as NaN while there is nothing to measure."
                )
            self._row = row
            self._store(model)

    def metrics(self) -> pd.DataFrame:
        # An interruption can leave the last row half stored.
        stored = self.datacollector.model_vars
        length = min(map(len, stored.values()))
        return pd.DataFrame({name: _column(values[:length]) for name, values in stored.items()})

    def user_metrics(self) -> pd.DataFrame:
        if not self._user_tables:
            raise InputError("no rows were recorded for users. Set record.users = true.")
        return pd.concat(self._user_tables, ignore_index=True)

    def _read(self, column: str, model: "SocialNetwork") -> Any:
        return self._row.get(column, np.nan)

    def _collect(self, model: "SocialNetwork") -> dict[str, Any]:
        row: dict[str, Any] = {"step": model.steps}
        for collector in self._collectors:
            # Not inherited: a subclass may read more.
            if names := vars(type(collector)).get("depends_on"):
                if not all(hasattr(model, name) for name in names):
                    raise InputError(
                        f"{type(collector).__name__}.depends_on must hold names of the model's "
                        f'attributes, such as ("graph",), not {names!r}.'
                    )
                values = model.reuse(collector.collect, *(getattr(model, name) for name in names))
            else:
                values = collector.collect(model)
            if not hasattr(values, "items"):
                raise InputError(
                    f"{type(collector).__name__}.collect must return a value for each column, "
                    f'such as {{"stars": 3}}, not {values!r}.'
                )
            self._add(row, values, collector.section, collector.measures)
        reported = {name: report(model) for name, report in self._reporters.items()}
        self._add(row, reported, Collector.section, {})
        return row

    def _add(
        self, row: dict[str, Any], values: Row, section: str, measures: dict[str, Measure]
    ) -> None:
        for column, value in values.items():
            if column in row:
                raise InputError(f"two collectors record '{column}'. Give yours another name.")
            row[column] = value
            name = measure_of(column)[0]
            measure = Measure(*measures.get(name, (name, "")))
            self.measures[name] = {"section": section, **measure._asdict()}

    def _store(self, model: "SocialNetwork") -> None:
        if model.settings.record.users:
            self._user_tables.append(user_table(model))
        self.datacollector.collect(model)


def _column(values: list[Any]) -> pd.Series:
    """Counts stay whole numbers, even where some are missing."""
    column = pd.Series(values)
    present = [value for value in values if not pd.isna(value)] if column.dtype == float else []
    is_count = present and all(isinstance(value, int | np.integer) for value in present)
    return column.astype("Int64") if is_count else column


def user_table(model: "SocialNetwork") -> pd.DataFrame:
    graph, communities = model.graph, model.communities
    table = pd.DataFrame(
        {
            "step": model.steps,
            "user": graph.labels,
            "community": pd.Categorical.from_codes(communities.of_user, communities.names),
            "group": model.groups,
            "treated": model.treated,
            "followees": graph.degrees("out"),
            "followers": graph.degrees("in"),
            "shown": model.lists.filled.sum(axis=1),
            "accepted": model.accepted.sum(axis=1),
            "receptions": pd.array([None] * graph.user_count, "Int64"),
            "novelty": np.nan,
        }
    )
    if model.spread:
        counts = model.spread.counts
        table["receptions"] = pd.array(counts.received, "Int64")
        table["novelty"] = counts.novel / np.where(counts.received > 0, counts.received, np.nan)
    return table.join(model.accuracy_by_user()[["ndcg", "map"]])
