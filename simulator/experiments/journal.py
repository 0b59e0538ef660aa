"""A run's rows, added to its files as they are recorded, so that a killed run leaves them.

They are written in the quickest way. The whole tables take their place when the run ends.
"""

import csv
import json
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from simulator.data.writing import atomically, guard_formulas
from simulator.experiments.results import LINKS, MANIFEST, METRICS, USER_CHANGES, USER_METRICS
from simulator.history import as_text
from simulator.state.cache import Cache

if TYPE_CHECKING:
    from simulator.model import SocialNetwork

_LINK_COLUMNS = ["step", "source", "target", "origin"]
# All text is quoted, as pyarrow has it.
_STYLE: dict[str, Any] = {"lineterminator": "\n", "quoting": csv.QUOTE_NONNUMERIC}


class Journal:
    def __init__(self, model: "SocialNetwork", folder: Path, manifest: dict[str, Any]) -> None:
        self._model, self._folder, self._manifest = model, folder, manifest
        self._columns: dict[str, list[str]] = {}
        self._rows = Counter[str]()
        self._next_step = self._link_lots = 0
        self._cache = Cache()
        # No file is ever there that the manifest does not list.
        self._write_manifest({})
        self._widen(LINKS, _LINK_COLUMNS)

    def catch_up(self, progress: dict[str, Any]) -> None:
        """If the present step has a row, add all that is new. `progress` is for the manifest."""
        model, tables = self._model, self._model.datacollector
        if tables.rows[-1]["step"] != model.steps:
            return
        self._add_links()
        if len(model.user_rows.changes()[0]) > self._rows[USER_CHANGES]:
            self._add(USER_CHANGES, _as_arrow(model.user_changes[self._rows[USER_CHANGES] :]))
        if model.settings.record.users:
            self._add(USER_METRICS, _as_arrow(tables.user_metrics(self._next_step)))
        for row in tables.rows[self._rows[METRICS] :]:
            self._add_measures(row)
        self._next_step = model.steps + 1
        self._write_manifest(progress)

    def _write_manifest(self, progress: dict[str, Any]) -> None:
        """Its `rows` tell a reader how many are whole: a kill may come in the middle of one."""
        rows = {name: self._rows[name] for name in (METRICS, LINKS, USER_CHANGES, USER_METRICS)}
        text = json.dumps(self._manifest | progress | {"rows": rows})
        with atomically(self._folder / MANIFEST) as unfinished:
            unfinished.write_text(text + "\n", encoding="utf-8")

    def _add_links(self) -> None:
        history, labels = self._model.history, self._model.graph.labels
        ids = self._cache.get("ids", [labels], lambda: _cells(as_text(labels)))
        for step, origin, links in history[self._link_lots :]:
            if count := len(links):
                ends = ids.take(links.sources), ids.take(links.targets)
                columns = [np.full(count, step), *ends, pa.repeat(_cell(origin), count)]
                self._add(LINKS, pa.table(columns, _LINK_COLUMNS))
        self._link_lots = len(history)

    def _add(self, name: str, table: pa.Table) -> None:
        columns = self._widen(name, table.column_names)
        with (self._folder / name).open("ab") as file:
            pa.csv.write_csv(table.select(columns), file, pa.csv.WriteOptions(include_header=False))
        self._rows[name] += len(table)

    def _add_measures(self, row: dict[str, Any]) -> None:
        cells = [_measure(row.get(column)) for column in self._widen(METRICS, row)]
        with (self._folder / METRICS).open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, **_STYLE).writerow(cells)
        self._rows[METRICS] += 1

    def _widen(self, name: str, wanted: Iterable[str]) -> list[str]:
        """The file's columns, once it has these. An added user can bring new ones."""
        known, file = self._columns.get(name, []), self._folder / name
        columns = self._columns[name] = list(dict.fromkeys([*known, *wanted]))
        if columns != known:
            rows = pd.read_csv(file, dtype=str, keep_default_na=False) if known else pd.DataFrame()
            with atomically(file) as unfinished:
                rows.reindex(columns=columns).to_csv(unfinished, index=False, **_STYLE)
        return columns


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    return pa.table(
        {
            name: pa.array(column) if pd.api.types.is_numeric_dtype(column) else _cells(column)
            for name, column in table.items()
        }
    )


def _cells(texts: Any) -> pa.Array:
    return pa.array(guard_formulas(pd.Series(texts).astype("string")))


@lru_cache(256)
def _cell(text: str) -> str:
    return _cells([text])[0].as_py()


def _measure(value: Any) -> Any:
    if pd.isna(value) is True:
        return ""
    return value if isinstance(value, Number) else _cell(str(value))
