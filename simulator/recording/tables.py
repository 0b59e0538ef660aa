"""What was recorded, as our tables and as Mesa's DataCollector."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import mesa
import numpy as np
import pandas as pd

from recommenders import InputError


class Tables(mesa.DataCollector):
    """Mesa's agent table has the agent reporters and, under `record.users`, the users' columns."""

    def __init__(self, columns: list[str], agent_reporters: Mapping[str, Any]) -> None:
        super().__init__(
            {name: partial(self._latest, name) for name in columns}, dict(agent_reporters)
        )
        self.rows: list[dict[str, Any]] = []
        self.agent_reporters: dict[str, Any]
        self._own_reporters = self.agent_reporters
        self._agent_records: _AgentRecords = _AgentRecords()

    def add(self, model: mesa.Model, row: dict[str, Any], users: pd.DataFrame | None) -> None:
        earlier = len(self.model_vars["step"])
        # An added user can bring a new group, and so new columns.
        for name in (name for name in row if name not in self.model_vars):
            self.model_reporters[name] = partial(self._latest, name)
            self.model_vars[name] = [np.nan] * earlier
        self.rows.append(deepcopy(row))
        self.collect(model)
        if users is not None:
            self._agent_records.users[model.steps] = users
            self._agent_records.columns = [
                name for name in users.columns.drop("step") if name not in self._own_reporters
            ]
            # `batch_run` merges each agent's row into the model's, where `novelty` is taken.
            names = (f"user_{n}" if n in row else n for n in self._agent_records.columns)
            self.agent_reporters = self._own_reporters | dict.fromkeys(names)

    def repeat_until(self, step: int) -> None:
        """Mesa 3.3's `batch_run` takes a step for a row's place, so skipped steps need a row.

        They get the last recorded one, with its own `step`. Later versions look the step up.
        """
        if not hasattr(self, "_collection_steps"):
            for values in self.model_vars.values():
                values.extend(values[-1:] * (step - len(values)))

    def metrics(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                name: _column([row.get(name, np.nan) for row in self.rows])
                for name in self.model_vars
            }
        )

    def user_metrics(self, first_step: int = 0) -> pd.DataFrame:
        if not (users := self._agent_records.users):
            raise InputError("no rows were recorded for users. Set record.users = true.")
        steps = range(first_step, self.rows[-1]["step"] + 1)
        return pd.concat([users[step] for step in steps if step in users], ignore_index=True)

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        """The recorded rows, by step."""
        steps = [row["step"] for row in self.rows]
        return pd.DataFrame(self.rows, steps, list(self.model_vars))

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        """By `Step` and `AgentID`, which is the user's index plus 1."""
        records = self._agent_records
        if not records.users:
            return super().get_agent_vars_dataframe()
        tables = {step: table.set_axis(table.index + 1) for step, table in records.users.items()}
        users = pd.concat(tables, names=["Step", "AgentID"])[records.columns]
        if not self._own_reporters:
            return users
        rows = [row for step in records.reported.values() for row in step]
        own = pd.DataFrame(rows, columns=["Step", "AgentID", *self._own_reporters])
        return own.astype({"Step": int}).set_index(["Step", "AgentID"]).join(users)

    def collect(self, model: mesa.Model) -> None:
        named, self.agent_reporters = self.agent_reporters, self._own_reporters
        super().collect(model)
        self.agent_reporters = named

    def _latest(self, column: str, model: mesa.Model) -> Any:
        return self.rows[-1].get(column, np.nan)


class _AgentRecords(Mapping[int, list[tuple[Any, ...]]]):
    """Mesa's tuples for each step. Those of the users' tables are made only when asked for."""

    def __init__(self) -> None:
        self.reported: dict[int, list[tuple[Any, ...]]] = {}
        self.users: dict[int, pd.DataFrame] = {}
        self.columns: list[str] = []

    def __setitem__(self, step: int, rows: list[tuple[Any, ...]]) -> None:
        self.reported[step] = rows

    def __getitem__(self, step: int) -> list[tuple[Any, ...]]:
        if step not in self.users and step not in self.reported:
            # As in `repeat_until`.
            step = max((earlier for earlier in self if earlier < step), default=step)
        if step not in self.users:
            return self.reported[step]
        table = self.users[step].reindex(columns=self.columns)
        values = {row[0] + 1: row[1:] for row in table.itertuples(name=None)}
        rows = self.reported.get(step) or [(step, agent) for agent in values]
        return [row + values.get(row[1], ()) for row in rows]

    def __iter__(self) -> Iterator[int]:
        return iter(self.users or self.reported)

    def __len__(self) -> int:
        return len(self.users or self.reported)


def _column(values: list[Any]) -> pd.Series:
    """Counts stay whole numbers, even where some are missing."""
    column = pd.Series(values)
    present = [value for value in values if not pd.isna(value)] if column.dtype == float else []
    is_count = present and all(isinstance(value, int | np.integer) for value in present)
    return column.astype("Int64") if is_count else column
