"""A table from any source: a frame, Parquet, JSON Lines or delimited text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from recommenders import InputError
from simulator.data.files import format_of, opened
from simulator.data.settings import DataSettings
from simulator.data.tabular.delimited import read_delimited
from simulator.data.tabular.dialect import sniff
from simulator.data.tabular.ids import id_text
from simulator.data.tabular.json_tables import JsonRows, read_json_table
from simulator.data.tabular.schemas import Schema
from simulator.data.tabular.table import TEXT, Table, check_size


def read_table(source: Any, key: str, schema: Schema, settings: DataSettings) -> Table:
    """`key` says what the source was given as, like `posts`."""
    schema = schema.with_mapping(settings.columns)
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, f"the {key} frame", schema)
    elif not isinstance(source, Path):
        raise InputError(f"{key} must be a pandas frame or a path, not {type(source).__name__}.")
    elif (kind := format_of(source)) == "parquet":
        table = _read_parquet(source, schema)
    elif kind == "json":
        table = read_json_table(source, schema)
    elif kind == "delimited":
        table = read_delimited(source, schema, settings.header if "edges" in key else None)
    else:
        raise InputError(f"{source} is a graph file, but `{key}` must be a table.")
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    check_size(table.source, len(table))
    return table


def header_of(path: Path, schema: Schema) -> list[str]:
    """The names of a file's columns, from its opening alone."""
    kind = format_of(path)
    if kind == "json":
        return JsonRows(path, schema.kind).header(most=100)
    if kind == "parquet":
        with _parquet(path) as file:
            return _header(file.schema_arrow.names)
    return sniff(path, schema, True)[0].header


@contextmanager
def _parquet(path: Path) -> Iterator[pyarrow.parquet.ParquetFile]:
    with opened(path) as stream:
        try:
            yield pyarrow.parquet.ParquetFile(stream)
        except pa.ArrowException as error:
            raise InputError(f"{path}: the file is cut short or damaged ({error})") from None


def _read_parquet(path: Path, schema: Schema) -> Table:
    table = Table(path, {})
    with _parquet(path) as file:
        check_size(path, file.metadata.num_rows)
        header = file.schema_arrow.names
        places = table.choose(schema, _header(header))
        read = file.read([header[place] for place in set(places.values())])
    table.columns = {role: _plain(read[header[place]]) for role, place in places.items()}
    return table


def _from_frame(frame: pd.DataFrame, name: str, schema: Schema) -> Table:
    is_keyed = schema.unnamed == ("user",) and not schema.evidence(_header(frame.columns))
    if is_keyed and not any(frame.index.names) and frame.index.nlevels == 1:
        frame = frame.rename_axis("user") if schema.candidates(_header(frame.columns)) else frame
    if keys := [key for key in frame.index.names if key and key not in frame.columns]:
        frame = frame.reset_index(keys)
    table = Table(name, {})
    places = table.choose(schema, _header(frame.columns))
    table.columns = {role: column_of(frame.iloc[:, place]) for role, place in places.items()}
    return table


def _header(names: Any) -> list[str]:
    """pandas numbers the columns that have no names."""
    header = [str(name).strip() for name in names]
    return [""] * len(header) if header == list(map(str, range(len(header)))) else header


def column_of(values: Any) -> pa.ChunkedArray:
    """A series or list as Arrow holds it, or as text where it is of several types."""
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        column = pa.array([_cell_text(value) for value in values], TEXT)
    return _plain(pa.chunked_array([column]) if isinstance(column, pa.Array) else column)


def _cell_text(value: Any) -> str | None:
    if isinstance(value, list | set | np.ndarray):
        return json.dumps(list(value), default=str)
    return None if pd.isna(value) is True else id_text(value)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without categories: those that no row holds are not users."""
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
