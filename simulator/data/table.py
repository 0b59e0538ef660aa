"""Rows and columns, whatever they were read from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv as pacsv

from recommenders import InputError


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, pa.ChunkedArray]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    guarded: bool = False

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, {self.place(int(row))}: {cause}")


def read_table(source: Path | pd.DataFrame, key: str, unnamed: list[str]) -> Table:
    if isinstance(source, pd.DataFrame):
        data = pa.Table.from_pandas(source, preserve_index=False)
        return Table(f"the {key} frame", dict(zip(data.column_names, data.columns, strict=True)))
    if not source.is_file():
        raise InputError(f"{source}: no such file.")
    lines = pa.input_stream(source).read(1 << 16).decode("utf-8-sig", "ignore").splitlines()
    skip = next(index for index, line in enumerate(lines) if line[:1] not in "#%")
    separator = next((mark for mark in "\t,; " if mark in lines[skip]), ",")
    cells = lines[skip].split(separator)
    header = bool({"user", "source"} & set(cells))
    names = cells if header else unnamed[: len(cells)]
    data = pacsv.read_csv(
        source,
        pacsv.ReadOptions(skip_rows=skip + header, column_names=names),
        pacsv.ParseOptions(delimiter=separator),
        pacsv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return Table(str(source), dict(zip(names, data.columns, strict=True)), guarded=True)
