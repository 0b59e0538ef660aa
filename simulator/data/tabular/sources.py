"""A table from any source: a frame, Parquet, JSON Lines or delimited text."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from recommenders import InputError
from simulator.data.files import DataFile, opened
from simulator.data.settings import Columns, DataSettings
from simulator.data.tabular.delimited import read_delimited
from simulator.data.tabular.dialect import sniff
from simulator.data.tabular.ids import id_text
from simulator.data.tabular.json_tables import JsonRows, read_json_table
from simulator.data.tabular.schemas import Schema
from simulator.data.tabular.table import TEXT, Table, check_size

_LISTS = ("hashtags", "mentions", "versions")


def read_table(source: Any, key: str, schema: Schema, settings: DataSettings) -> Table:
    """`key` says what the source was given as, like `posts`."""
    schema = schema.with_mapping(settings.columns)
    source = DataFile(source) if isinstance(source, Path) else source
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, f"the {key} frame", schema)
    elif not isinstance(source, DataFile):
        raise InputError(f"{key} must be a pandas frame or a path, not {type(source).__name__}.")
    elif source.format == "parquet":
        table = _read_parquet(source.path, schema)
    elif source.format == "json":
        table = read_json_table(source, schema)
    elif source.format == "delimited":
        table = read_delimited(source, schema, settings.header if "edges" in key else None)
    else:
        raise InputError(f"{source.path} is a graph file, but `{key}` must be a table.")
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    check_size(table.source, len(table))
    table.day_first = settings.day_first
    return without_nested(table)


def without_nested(table: Table) -> Table:
    """Only hashtags and the like are lists. A lesser column that holds any is of something else."""
    for role, column in list(table.columns.items()):
        if pa.types.is_nested(column.type) and role not in _LISTS:
            if role in Columns.model_fields and role not in ("text", "handle", "is_repost"):
                cause = "must be text or a number, not a list or an object."
                raise InputError(f"{table.source}: the {role} {cause}")
            del table.columns[role]
    return table


def header_of(file: DataFile, schema: Schema) -> list[str]:
    """The names of a file's columns, without reading its rows."""
    if file.format == "json":
        return JsonRows(file, schema.kind).header(most=100)
    if file.format == "parquet":
        with opened(file.path) as stream:
            return _header(pyarrow.parquet.read_schema(stream).names)
    return sniff(file, schema, True).header


def _read_parquet(path: Path, schema: Schema) -> Table:
    table = Table(path, {})
    with opened(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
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
    return [str(name).strip() for name in names]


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
