"""JSON as a table. pyarrow reads even JSON Lines, and the rest is streamed a record at a time."""

import json
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.json

from recommenders import InputError
from simulator.data.files import decoded, fault_at, opened, read_bytes
from simulator.data.tabular.layouts import Layout, recognise
from simulator.data.tabular.platforms import Jetstream, Record, in_full, is_jetstream, unpaged
from simulator.data.tabular.schemas import Schema
from simulator.data.tabular.table import TEXT, Table

_BATCH_ROWS = 1 << 14
_LOOK_AHEAD = 100


def _values(path: Path, holding: bytes) -> Iterator[tuple[int, Any]]:
    """Each line's value. If the first line is not whole JSON, the file is one document."""
    with opened(path) as stream:
        lines = (each for each in enumerate(stream, 1) if each[1].strip())
        for count, (line, data) in enumerate(lines):
            try:
                if not count or holding in data:
                    yield line, json.loads(decoded(data, path, line).strip())
            except json.JSONDecodeError as error:
                if count:
                    raise _invalid(path, line, error) from None
                break
        else:
            return
    try:
        yield 1, json.loads(decoded(read_bytes(path), path))
    except json.JSONDecodeError as error:
        raise _invalid(path, error.lineno, error) from None


def _invalid(path: Path, line: int, error: json.JSONDecodeError) -> InputError:
    return fault_at(path, line, f"the JSON is cut short or not valid ({error.msg}).")


def _records(path: Path, holding: bytes = b"") -> Iterator[tuple[int, Record]]:
    """Lines that do not hold these bytes may be left out."""
    for line, value in _values(path, holding):
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise fault_at(path, line, "each record must be a JSON object, {…}.")
            yield line, record


class JsonRows:
    """A file's records, out of their pages or events."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self.handles: set[tuple[str, str]] = set()
        self.stream = None
        if any(is_jetstream(record) for _, record in islice(_records(path), _LOOK_AHEAD)):
            self.stream = Jetstream(kind, (record for _, record in _records(path, b"delete")))

    def header(self, most: int | None = None) -> list[str]:
        """Any record may bring a new key, unless the first ones show a known tool."""
        keys: dict[str, None] = {}
        for count, (_, row) in enumerate(islice(self.rows(Layout()), most)):
            keys |= dict.fromkeys(_paths(row))
            if count == _LOOK_AHEAD and recognise(self.kind, list(keys)).name:
                break
        for role, names in recognise(self.kind, list(keys)).columns.items():
            if names and keys.keys().isdisjoint([role, *names.split()]):
                keys[names.split()[0]] = None
        return list(keys)

    def rows(self, layout: Layout) -> Iterator[tuple[int, Record]]:
        """An original that comes inside its repost is a row too, if it is more than a reference."""
        user, time = layout.columns.get("user", "").split(), layout.columns.get("timestamp")
        for line, record in _records(self.path):
            try:
                rows = self.stream.created(record) if self.stream else unpaged(record, self.handles)
                for row in rows:
                    original = row.get(layout.original) or {}
                    if original and _cell(original, user) and (time in original) == (time in row):
                        yield line, in_full(original)
                    yield line, row
            except KeyError as error:
                raise fault_at(self.path, line, f"this record has no field {error}.") from None
            except (TypeError, AttributeError, IndexError, ValueError):
                cause = "this record does not have the platform's form."
                raise fault_at(self.path, line, cause) from None


def read_json_table(path: Path, schema: Schema) -> Table:
    source = JsonRows(path, schema.kind)
    if not (header := source.header(_LOOK_AHEAD)):
        raise InputError(f"{path} has no {schema.kind if source.stream else 'rows'}.")
    # A page's keys are not those of its rows.
    is_plain = set(header) >= set(_paths(next(_records(path))[1]))
    if is_plain and not any(recognise(kind, header).name for kind in (schema.kind, "posts")):
        with suppress(pa.ArrowException):
            if table := _at_once(path, schema):
                return table
    return _record_by_record(source, schema)


def _at_once(path: Path, schema: Schema) -> Table | None:
    """None where pyarrow may have taken a long id for a float, or a name for a date."""
    read = pyarrow.json.read_json(pa.py_buffer(read_bytes(path)))
    read.validate(full=True)
    while any(pa.types.is_struct(kind) for kind in read.schema.types):
        read = read.flatten()
    table = Table(path, {}, lambda row: next(islice(_records(path), row, None))[0])
    for role, place in table.choose(schema, read.column_names).items():
        table.columns[role] = read.column(place)
        if role not in ("timestamp", "weight") and re.search(
            "double|time", str(read.field(place).type)
        ):
            return None
    return table


def _record_by_record(source: JsonRows, schema: Schema) -> Table:
    table, header = Table(source.path, {}), source.header()
    places, layout = table.choose(schema, header), table.layout
    paths = {role: [header[place]] for role, place in places.items()}
    for role in paths.keys() - table.mapped:
        paths[role] = list(dict.fromkeys(paths[role] + layout.columns.get(role, "").split()))
    chunks: dict[str, list[pa.Array]] = {role: [] for role in paths}
    lines, skipped, rows = array("q"), 0, source.rows(layout)
    if source.stream:
        source.stream.dropped = 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        if layout.original:
            # The platforms put notices among their posts.
            posts = [(line, row) for line, row in batch if row.keys() & {"id", "id_str", "user"}]
            batch, skipped = posts, skipped + len(batch) - len(posts)
        lines.extend(line for line, _ in batch)
        for role, names in paths.items():
            chunks[role].append(text_array([_cell(row, names) for _, row in batch]))
    table.columns = {role: pa.chunked_array(chunks[role], TEXT) for role in chunks}
    # v2 gives times and texts only when asked, and tweets may have been stripped of their ids.
    empty = {role for role in chunks if table.columns[role].null_count == len(lines)}
    for role in empty & {"timestamp", "text", *(("post_id", "repost_of") * ("post_id" in empty))}:
        del table.columns[role]
    table.handles = source.handles
    table.line_of = lines.__getitem__ if lines and lines[-1] > 1 else None
    remedy = "Keep records of one kind in a file"
    table.lose(skipped, skipped + len(lines), "records that hold no post, skipped", remedy)
    table.count(source.stream.dropped if source.stream else 0, "records later deleted, dropped")
    return table


def text_array(texts: Sequence[Any], kind: pa.DataType = TEXT) -> pa.Array:
    try:
        return pa.array(texts, kind)
    except UnicodeEncodeError:
        # Text that was cut inside an emoji ends in half of it.
        return pa.array(
            json.loads(json.dumps(texts, ensure_ascii=False).encode(errors="replace")), kind
        )


def _paths(record: Record, prefix: str = "") -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def _cell(record: Record, paths: list[str]) -> str | None:
    """The first value that is there, as text."""
    for path in paths:
        value: Any = record
        for key in (path,) if path in record else _keys(path):
            if not isinstance(value, dict) or (value := value.get(key)) is None:
                break
        else:
            if value == value:
                return json.dumps(value) if value and isinstance(value, list) else str(value)
    return None


@cache
def _keys(path: str) -> list[str]:
    return path.split(".")
