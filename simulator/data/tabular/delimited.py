"""Delimited text. pyarrow reads a regular file; any other is read row by row, to the same table."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from simulator.data.files import decoded, fault_at, read_bytes
from simulator.data.tabular.dialect import (
    SPACES,
    Dialect,
    Row,
    is_comment,
    sniff,
    split_rows,
)
from simulator.data.tabular.layouts import Layout
from simulator.data.tabular.table import TEXT, Table

_BATCH_ROWS = 1 << 16
_FEW_LINES = 20
_OPENING = 1 << 16


def read_delimited(path: Path, layout: Layout, has_header: bool | None) -> Table:
    dialect, above = sniff(path, layout, has_header)

    def line_of(row: int) -> int:
        data = read_bytes(path)
        ends = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
        if ends + (data[-1:] not in b"\r\n") == len(above) + len(table):
            return dialect.first_line + row
        return next(islice(_rows(data, dialect, path, []), row, None))[0]

    table = Table(path, {}, line_of, dialect.separator, comments=[line.strip() for line in above])
    titles = above[: len(above) - any(dialect.header)]
    titles = [
        line
        for line in titles
        if line.strip(f"{dialect.separator} \r\n") and not is_comment([line])
    ]
    table.count(len(titles), "lines passed over above the table")
    places = table.choose(layout, dialect.header)
    wanted, data = sorted({0, *places.values()}), read_bytes(path)
    if not data.isascii():
        decoded(data, path)
    columns = _read_regular(data, dialect, wanted)
    if columns is None:
        comments: list[int] = []
        columns = _gather(_rows(data, dialect, path, comments), wanted)
        table.count(len(comments), "comments or repeated headers passed over among the rows")
    table.columns = {role: columns[wanted.index(place)] for role, place in places.items()}
    return table


def _body_start(data: bytes, dialect: Dialect) -> int:
    above = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n)){%d}" % (dialect.first_line - 1), data)
    return above.end() if above else len(data)


def _read_regular(data: bytes, dialect: Dialect, wanted: list[int]) -> list[pa.ChunkedArray] | None:
    """None unless every line is a row of the header's width, with its quotes in order."""
    start, spaced = _body_start(data, dialect), dialect.separator == SPACES
    quoted = data.find(b'"', start) >= 0
    if quoted and (spaced or not _quotes_pair_up(data[start:], dialect.separator)):
        return None
    if spaced:
        if re.search(rb"\d:\d|\{", data[start : start + _OPENING]):
            return None
        data = data.replace(b"\t", b" ") if b"\t" in data else data
        if b" \n" in data[start : start + _OPENING]:
            data, start = data[start:].replace(b" \n", b"\n"), 0
    names = [str(place) for place in range(len(dialect.header))]
    chosen = names if spaced else [names[place] for place in wanted]
    try:
        read = pyarrow.csv.read_csv(
            pa.py_buffer(data)[start:],
            pyarrow.csv.ReadOptions(column_names=names, block_size=4 << 20),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=chosen,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Empty cells, spaces and the marks of a comment all sort before "&".
    checked = read.columns if spaced else read.columns[:1]
    if not len(read) or any(pc.min(column).as_py() < "&" for column in checked):
        return None
    if dialect.header[0] and pc.any(pc.ends_with(read["0"], dialect.header[0])).as_py():
        return None
    return [read[names[place]] for place in wanted]


def _quotes_pair_up(body: bytes, separator: str) -> bool:
    """Whether quotes only wrap whole cells. pyarrow lets a stray one swallow the rows after it."""
    data = np.frombuffer(body, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]).clip(0, len(data) - 1)
    return len(quotes) % 2 == 0 and bool(
        np.isin(data[outside], list(f'{separator}\r\n"'.encode())).all()
    )


def _rows(data: bytes, dialect: Dialect, path: Path, comments: list[int]) -> Iterator[Row]:
    """The rows, each as wide as the header. The lines passed over are added to `comments`."""
    header, separator, body = dialect.header, dialect.separator, data[_body_start(data, dialect) :]
    width, first_name = len(header), header[0]
    # Text between tabs is often written with its quotes as they come.
    quoted = separator != "\t" or _quotes_pair_up(re.sub(rb"\t +", b"\t", body), separator)
    lines = io.TextIOWrapper(
        io.BytesIO(b"\n" * (dialect.first_line - 1) + body), "utf-8", newline=""
    )
    short: list[Row] = []
    line = 0
    for line, cells in split_rows(lines, separator, path, quoted):
        first = cells[0].lstrip("\ufeff ")
        is_remark = is_comment(cells) and (
            dialect.commented or len(cells) != width or first[1:2] == " "
        )
        is_header = first == first_name and [cell.strip() for cell in cells[1:]] == header[1:]
        if is_remark or (is_header and any(header)):
            comments.append(line)
        elif len(cells) == width:
            yield line, cells
        elif "".join(cells[width:]).strip() or (len(cells) < width and not any(header)):
            raise _wrong_width(path, line, cells, width)
        else:
            if len(cells) < width and any(header[len(cells) :]) and len(short) < 2:
                short.append((line, cells))
            yield line, (cells + [""] * width)[:width]
    # Some programs leave out a row's last empty cells, but not in one row alone.
    if len(short) == 1:
        is_cut = short[0][0] == line and not body.endswith((b"\n", b"\r"))
        if is_cut or line > _FEW_LINES:
            raise _wrong_width(path, *short[0], width)


def _wrong_width(path: Path, line: int, cells: list[str], width: int) -> Exception:
    hint = "Is the file cut short?" if len(cells) < width else "Does a value need quotes?"
    return fault_at(
        path, line, f"the table has {width} columns, but this row has {len(cells)}. {hint}"
    )


def _gather(rows: Iterator[Row], wanted: list[int]) -> list[pa.ChunkedArray]:
    chunks: list[list[pa.Array]] = [[] for _ in wanted]
    while batch := list(islice(rows, _BATCH_ROWS)):
        for place, column in zip(wanted, chunks, strict=True):
            column.append(pa.array([cells[place] for _, cells in batch], TEXT))
    return [pa.chunked_array(column, TEXT) for column in chunks]
