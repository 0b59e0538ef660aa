"""Delimited text. pyarrow reads it, unless its rows are too uneven, and then `csv` does."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.files import DataFile, fault_at
from simulator.data.tabular.cells import matches
from simulator.data.tabular.dialect import (
    SPACES,
    Dialect,
    Row,
    is_comment,
    opening_lines,
    sniff,
    split_rows,
)
from simulator.data.tabular.schemas import Schema
from simulator.data.tabular.table import Table

_BATCH_ROWS = 1 << 10
_FEW_LINES = 20


def read_delimited(file: DataFile, schema: Schema, has_header: bool | None) -> Table:
    path, dialect = file.path, sniff(file, schema, has_header)

    def line_of(row: int) -> str:
        """The file is read again, so that its bytes need not be kept."""
        return f"line {next(islice(_Body(DataFile(path), dialect).rows(), row, None))[0]}"

    table, above = Table(path, {}, line_of), opening_lines(file)[: dialect.first_line - 1]
    table.separator, table.comments = dialect.separator, [line.strip() for line in above]
    titles = [
        line
        for line in above[: len(above) - any(dialect.header)]
        if line.strip(f"{dialect.separator} \r\n") and not is_comment([line])
    ]
    table.count(len(titles), "lines skipped above the table")
    places, body = table.choose(schema, dialect.header), _Body(file, dialect)
    wanted = [str(place) for place in sorted({0, *places.values()})]
    if (read := body.at_once(wanted)) is None:
        read = body.row_by_row(wanted)
    table.columns = {role: read[str(place)] for role, place in places.items()}
    table.is_from_r = body.is_from_r
    table.count(body.remarks, "comments or repeated headers skipped among the rows")
    what = "rows that start with # or %, skipped as comments"
    remedy = "If ids start so, give the file a header"
    table.lose(body.marked_rows, body.marked_rows + len(read), what, remedy)
    return table


class _Body:
    """The lines below the header."""

    def __init__(self, file: DataFile, dialect: Dialect) -> None:
        path, data = file.path, file.data
        above = re.match(rb"([^\r\n]*(\r\n?|\n|\Z)){%d}" % (dialect.first_line - 1), data)
        self.path, self.dialect, self.start = path, dialect, above.end() if above else 0
        self.quotes = _paired_quotes(data, self.start, dialect.separator)
        # Text between tabs is often written with its quotes as they come.
        self.is_quoted = dialect.separator != "\t" or self.quotes is not None
        if not self.is_quoted:
            unpadded = re.sub(rb"\t +", b"\t", data[self.start :])
            self.is_quoted = _paired_quotes(unpadded, 0, "\t") is not None
        self.data = _without_bare_na(data, self.quotes)
        self.is_from_r = self.data is not data
        self.remarks = self.marked_rows = 0

    def at_once(self, wanted: list[str]) -> pa.Table | None:
        """None unless each line is a comment, or a row of the header's width."""
        data, header = self.data, self.dialect.header
        is_spaced, has_quotes = self.dialect.separator == SPACES, data.find(b'"', self.start) >= 0
        # pyarrow lets a stray quote swallow the rows after it.
        if has_quotes and self.is_quoted and (is_spaced or self.quotes is None):
            return None
        text: bytes | memoryview = memoryview(data)[self.start :]
        if is_spaced:
            text = bytes(text).replace(b"\t", b" ").replace(b" \n", b"\n")
        names = [str(place) for place in range(len(header))]
        quote = has_quotes and self.is_quoted and '"'
        try:
            rows = pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.separator,
                    quote_char=quote,
                    newlines_in_values=bool(quote),
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[] if is_spaced else wanted,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not len(rows) or _may_be_no_row(rows["0"], header[0]):
            return None
        if is_spaced and any(pc.min(pc.binary_length(cells)).as_py() == 0 for cells in rows):
            return None
        return rows

    def row_by_row(self, wanted: list[str]) -> pa.Table:
        schema, batches, rows = pa.schema((name, pa.string()) for name in wanted), [], self.rows()
        while batch := list(islice(rows, _BATCH_ROWS)):
            columns = [[cells[place] for _, cells in batch] for place in map(int, wanted)]
            batches.append(pa.record_batch(columns, schema))
        return pa.Table.from_batches(batches, schema)

    def rows(self) -> Iterator[Row]:
        """Each as wide as the header. Comments and repeats of the header are counted."""
        dialect, header, width = self.dialect, self.dialect.header, len(self.dialect.header)
        text = io.TextIOWrapper(io.BytesIO(self.data[self.start :]), "utf-8", newline="")
        rows = split_rows(text, dialect.separator, self.path, self.is_quoted, dialect.first_line)
        short: list[Row] = []
        for line, cells in rows:
            first = cells[0].lstrip(" ")
            is_remark = is_comment(cells) and (
                dialect.commented or len(cells) != width or first[1:2] == " "
            )
            is_header = first == header[0] and [cell.strip() for cell in cells[1:]] == header[1:]
            if is_remark and not any(header) and len(cells) == width and first[1:2].isalnum():
                self.marked_rows += 1
            elif is_remark or (is_header and any(header)):
                self.remarks += 1
            elif len(cells) == width:
                yield line, cells
            elif "".join(cells[width:]).strip() or (len(cells) < width and not any(header)):
                raise self._wrong_width(line, cells)
            else:
                if any(header[len(cells) :]) and len(short) < 2:
                    short.append((line, cells))
                yield line, (cells + [""] * width)[:width]
        # Some programs leave out a row's last empty cells, but not in one row alone.
        if len(short) == 1:
            is_cut = short[0][0] == line and not self.data.endswith((b"\n", b"\r"))
            if is_cut or line > _FEW_LINES:
                raise self._wrong_width(*short[0])

    def _wrong_width(self, line: int, cells: list[str]) -> InputError:
        width = len(self.dialect.header)
        hint = "Is the file cut short?" if len(cells) < width else "Does a value need quotes?"
        if not any(self.dialect.header):
            hint += " If it is an adjacency list, which is not read, give each link its own row."
        elif len(cells) == width + 1 and line == self.dialect.first_line:
            hint = "Name each column in the header or, in R, write it with row.names = FALSE."
        cause = f"the table has {width} columns, but this row has {len(cells)}. {hint}"
        return fault_at(self.path, line, cause)


def _paired_quotes(data: bytes, start: int, separator: str) -> Array | None:
    """The quotes' places, or None unless they only wrap whole cells."""
    if data.find(b'"', start) < 0:
        return np.empty(0, np.int64)
    text = np.frombuffer(data, np.uint8, offset=start)
    quotes = np.flatnonzero(text == ord('"'))
    outside = text.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    are_paired = len(quotes) % 2 == 0 and np.isin(outside, list(f'{separator}\r\n"'.encode())).all()
    return quotes + start if are_paired else None


def _without_bare_na(data: bytes, quotes: Array | None) -> bytes:
    """R quotes all text, so that the only bare words are its own. Its NA becomes an empty cell."""
    outside = data[: 1 << 16].split(b'"')[::2]
    words = set(re.findall(rb"(?<!\d)[A-Za-z]+", b" ".join(outside)))
    if quotes is None or len(outside) < 2 or words - {b"NA", b"NaN", b"Inf", b"TRUE", b"FALSE"}:
        return data
    found = re.finditer(rb"NA(?<![^\s,;|]NA)(?![^\s,;|])", data)
    places = np.array([match.start() for match in found], int)
    if not len(places := places[np.searchsorted(quotes, places) % 2 == 0]):
        return data
    text = np.frombuffer(data, np.uint8).copy()
    text[places] = text[places + 1] = ord('"')
    return text.tobytes()


def _may_be_no_row(firsts: pa.ChunkedArray, title: str) -> bool:
    """Whether a first cell could start an empty row, a comment or a repeat of the header."""
    # Empty cells, spaces and the marks of a comment all sort before "&".
    extremes = pc.min_max(firsts).as_py()
    if extremes["min"] < "&":
        return True
    # Other scripts have spaces of their own.
    if extremes["max"] > "~" and matches(firsts, r"^[\pZ\x85]").any():
        return True
    return extremes["min"] <= title <= extremes["max"] and pc.any(pc.equal(firsts, title)).as_py()
