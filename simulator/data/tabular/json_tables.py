"""JSON as a table. pyarrow reads even JSON Lines, and the rest is streamed a record at a time."""

import json
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from recommenders import InputError
from simulator.data.files import DataFile, decoded, fault_at, opened
from simulator.data.tabular.layouts import Layout, recognise
from simulator.data.tabular.platforms import Jetstream, Record, in_full, is_jetstream, unpaged
from simulator.data.tabular.schemas import Schema
from simulator.data.tabular.table import TEXT, Table

_BATCH_ROWS = 1 << 14
_LOOK_AHEAD = 100


class JsonRows:
    """A file's records, out of their pages or events."""

    def __init__(self, file: DataFile, kind: str) -> None:
        self.path, self.kind = file.path, kind
        self.handles: set[tuple[str, str]] = set()
        self.first_line, first = next(self._lines(), (1, b"[]"))
        try:
            self.first, self.has_lines = self._parsed(first, self.first_line), True
        except InputError:
            # The file is one document, which is spread over its lines.
            self.first, self.has_lines = self._parsed(file.data, 1), False
        self.stream = None
        if any(is_jetstream(record) for _, record in islice(self.records(), _LOOK_AHEAD)):
            self.stream = Jetstream(kind, (record for _, record in self.records(b"delete")))

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        with opened(self.path) as stream:
            yield from (each for each in enumerate(stream, 1) if each[1].strip())

    def _parsed(self, data: bytes, line: int) -> Any:
        try:
            return json.loads(decoded(data, self.path, line).rstrip())
        except json.JSONDecodeError as error:
            cause = f"the JSON is cut short or not valid ({error.msg})."
            raise fault_at(self.path, line + error.lineno - 1, cause) from None

    def records(self, holding: bytes = b"") -> Iterator[tuple[int, Record]]:
        """Each with its line. Lines that do not hold these bytes may be left out."""
        lines = islice(self._lines(), 1, None) if self.has_lines else ()
        later = ((line, self._parsed(data, line)) for line, data in lines if holding in data)
        for line, value in chain([(self.first_line, self.first)], later):
            for record in value if isinstance(value, list) else [value]:
                if not isinstance(record, dict):
                    raise fault_at(self.path, line, "each record must be a JSON object, {…}.")
                yield line, record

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
        for line, record in self.records():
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


def read_json_table(file: DataFile, schema: Schema) -> Table:
    source = JsonRows(file, schema.kind)
    if not (header := source.header(_LOOK_AHEAD)):
        raise InputError(f"{file.path} has no {schema.kind if source.stream else 'rows'}.")
    # A page's keys are not those of its rows.
    is_plain = set(header) >= set(_paths(next(source.records())[1]))
    if is_plain and not any(recognise(kind, header).name for kind in (schema.kind, "posts")):
        with suppress(pa.ArrowException):
            if table := _at_once(file, schema):
                return table
    return _record_by_record(source, schema)


def _at_once(file: DataFile, schema: Schema) -> Table | None:
    """None where pyarrow may have taken a long id for a float, or a name for a date."""
    read = pyarrow.json.read_json(pa.py_buffer(file.data))
    read.validate(full=True)
    while any(pa.types.is_struct(kind) for kind in read.schema.types):
        read = read.flatten()
    path = file.path

    def line_of(row: int) -> str:
        return f"line {next(islice(JsonRows(DataFile(path), schema.kind).records(), row, None))[0]}"

    table = Table(path, {}, line_of)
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
    if lines and lines[-1] > source.first_line:
        table.place = lambda row: f"line {lines[row]}"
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
