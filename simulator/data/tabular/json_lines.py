"""JSON Lines: a record at a time, or as a table."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from recommenders import InputError
from simulator.data.files import decoded, fault_at, opened, read_bytes
from simulator.data.tabular.layouts import Layout
from simulator.data.tabular.table import TEXT, Table

Record = dict[str, Any]


def records(path: Path) -> Iterator[tuple[int, Record]]:
    """Each object with its line. Only one line is in memory, unless the file is one document."""
    with opened(path) as stream:
        for line, data in enumerate(stream, 1):
            text = decoded(data, path, line).strip()
            if not text:
                continue
            # A document that is spread over lines opens with nothing but brackets.
            is_document = line == 1 and (not text.strip("[{ ") or (text[0], text[-1]) == ("[", ","))
            if is_document:
                text += "\n" + decoded(stream.read(), path, 2)
            try:
                value = json.loads(text)
            except json.JSONDecodeError as error:
                cause = f"the JSON is cut short or not valid ({error.msg}, column {error.colno})."
                raise fault_at(path, line + error.lineno - 1, cause) from None
            for record in value if isinstance(value, list) else [value]:
                if not isinstance(record, dict):
                    raise fault_at(path, line, "each record must be a JSON object, {…}.")
                yield line, record


def read_json_table(path: Path, layout: Layout) -> Table:
    table = Table(path, {}, lambda row: next(islice(records(path), row, None))[0])
    try:
        read = pyarrow.json.read_json(pa.py_buffer(read_bytes(path)))
        read.validate(full=True)
        while any(pa.types.is_struct(kind) for kind in read.schema.types):
            read = read.flatten()
        places = table.choose(layout, read.column_names)
        table.columns = {role: read.column(place) for role, place in places.items()}
        if all(_is_exact(role, column) for role, column in table.columns.items()):
            return table
    except pa.ArrowException:
        pass
    # Types vary within a column, or the file is faulty and the line is wanted.
    header = json_header(path)
    if not header:
        raise InputError(f"{path} has no rows.")
    table.notes.clear()
    places = table.choose(layout, header)
    cells: dict[str, list[str | None]] = {role: [] for role in places}
    for _, record in records(path):
        flat = _flat(record)
        for role, place in places.items():
            cells[role].append(_as_text(flat.get(header[place])))
    table.columns = {role: pa.chunked_array([text_array(cells[role])]) for role in cells}
    return table


def json_header(path: Path, most: int | None = None) -> list[str]:
    """The keys of the first `most` records, or of all."""
    return list({key: None for _, record in islice(records(path), most) for key in _flat(record)})


def text_array(texts: Sequence[Any], kind: pa.DataType = TEXT) -> pa.Array:
    try:
        return pa.array(texts, kind)
    except UnicodeEncodeError:
        # Text that was cut inside an emoji ends in half of it.
        return pa.array(
            json.loads(json.dumps(texts, ensure_ascii=False).encode(errors="replace")), kind
        )


def _is_exact(role: str, column: pa.ChunkedArray) -> bool:
    """pyarrow takes ids past 2⁶³ for floats, and text that looks like a date for a time."""
    values = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    if role in ("timestamp", "weight"):
        return True
    if pa.types.is_floating(values.type):
        return not pc.any(pc.greater_equal(pc.abs(values), 2.0**53)).as_py()
    return not pa.types.is_timestamp(values.type)


def _flat(record: Record, prefix: str = "") -> Record:
    flat: Record = {}
    for key, value in record.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _as_text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    return value if isinstance(value, str) else json.dumps(value)
