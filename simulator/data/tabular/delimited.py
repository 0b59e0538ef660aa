"""Delimited text, in blocks. pyarrow reads the regular ones, and the others go row by row."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from recommenders import InputError
from recommenders.kernels.compiled import Array, side_by_side
from simulator.data.files import decoded, fault_at, read_bytes
from simulator.data.tabular.blocks import after_line, cut, paired_quotes, read_regular
from simulator.data.tabular.dialect import SPACES, Dialect, Row, is_comment, sniff, split_rows
from simulator.data.tabular.layouts import Layout
from simulator.data.tabular.table import Table

_BATCH_ROWS = 1 << 10
_FEW_LINES = 20


def read_delimited(path: Path, layout: Layout, has_header: bool | None) -> Table:
    dialect, above = sniff(path, layout, has_header)

    def line_of(row: int) -> int:
        block = int(np.searchsorted(starts, row, "right")) - 1
        return next(islice(_Body(path, dialect).rows(block), row - starts[block], None))[0]

    table = Table(path, {}, line_of, dialect.separator, comments=[line.strip() for line in above])
    titles = [
        line
        for line in above[: len(above) - any(dialect.header)]
        if line.strip(f"{dialect.separator} \r\n") and not is_comment([line])
    ]
    table.count(len(titles), "lines skipped above the table")
    places, body = table.choose(layout, dialect.header), _Body(path, dialect)
    if parts := body.read(sorted({0, *places.values()})):
        whole = pa.concat_tables(parts)
        table.columns = {role: whole[str(place)] for role, place in places.items()}
    starts = np.cumsum([0, *map(len, parts)])
    table.count(body.remarks, "comments or repeated headers skipped among the rows")
    return table


class _Body:
    """The lines below the header."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        data, start = read_bytes(path), 0
        if not data.isascii():
            decoded(data, path)
            # Files that were joined end to end each keep their byte-order mark.
            data = data.replace(BOM_UTF8, b"")
        self.path, self.dialect, self.data = path, dialect, data
        for _ in range(dialect.first_line - 1):
            start = after_line(data, start)
        self.quoted, quotes = _quoting(data, start, dialect.separator)
        # pyarrow lets a stray quote swallow the rows after it, and no line end is safe to cut at.
        self.has_stray_quote = quotes is None
        self.blocks = [slice(start, None)] if quotes is None else list(cut(data, start, quotes))
        self.remarks = 0
        self.short: list[Row] = []
        """The first two rows that lack a named column."""

    def read(self, wanted: list[int]) -> list[pa.Table]:
        """A table for each block."""
        schema = pa.schema((str(place), pa.string()) for place in wanted)

        def regular(block: slice) -> pa.Table | None:
            if self.has_stray_quote:
                return None
            return read_regular(self.data[block], self.dialect, self.quoted, schema.names)

        def row_by_row(block: int) -> Iterator[pa.RecordBatch]:
            rows = self.rows(block)
            while batch := list(islice(rows, _BATCH_ROWS)):
                yield pa.record_batch(
                    [[row[place] for _, row in batch] for place in wanted], schema
                )

        parts = side_by_side(*(partial(regular, block) for block in self.blocks))
        parts = [
            pa.Table.from_batches(row_by_row(block), schema) if part is None else part
            for block, part in enumerate(parts)
        ]
        # Some programs leave out a row's last empty cells, but not in one row alone.
        if len(self.short) == 1:
            is_cut = not self.data.endswith((b"\n", b"\r")) and self.short[0][0] == self.lines[-1]
            if is_cut or self.lines[-1] > _FEW_LINES + 1:
                raise self._wrong_width(*self.short[0])
        return parts

    @cached_property
    def lines(self) -> list[int]:
        """The line on which each block starts, and then the one on which the file ends."""
        counts = (_line_ends(self.data[block]) for block in self.blocks)
        return list(accumulate(counts, initial=self.dialect.first_line))

    def rows(self, block: int) -> Iterator[Row]:
        """Each as wide as the header. Comments and repeats of the header are counted."""
        dialect, header, width = self.dialect, self.dialect.header, len(self.dialect.header)
        text = io.TextIOWrapper(io.BytesIO(self.data[self.blocks[block]]), "utf-8", newline="")
        rows = split_rows(text, dialect.separator, self.path, self.quoted, self.lines[block])
        for line, cells in rows:
            first = cells[0].lstrip(" ")
            is_remark = is_comment(cells) and (
                dialect.commented or len(cells) != width or first[1:2] == " "
            )
            is_header = first == header[0] and [cell.strip() for cell in cells[1:]] == header[1:]
            if is_remark or (is_header and any(header)):
                self.remarks += 1
            elif len(cells) == width:
                yield line, cells
            elif "".join(cells[width:]).strip() or (len(cells) < width and not any(header)):
                raise self._wrong_width(line, cells)
            else:
                if any(header[len(cells) :]) and len(self.short) < 2:
                    self.short.append((line, cells))
                yield line, (cells + [""] * width)[:width]

    def _wrong_width(self, line: int, cells: list[str]) -> InputError:
        width = len(self.dialect.header)
        hint = "Is the file cut short?" if len(cells) < width else "Does a value need quotes?"
        cause = f"the table has {width} columns, but this row has {len(cells)}. {hint}"
        return fault_at(self.path, line, cause)


def _quoting(data: bytes, start: int, separator: str) -> tuple[bool, Array | None]:
    """Whether quotes can wrap cells and lines, and the places of these. None if one is stray."""
    if separator == SPACES:
        return False, np.empty(0)
    quotes = paired_quotes(data, start, separator)
    # Text between tabs is often written with its quotes as they come.
    if quotes is None and separator == "\t":
        is_padded = paired_quotes(re.sub(rb"\t +", b"\t", data[start:]), 0, "\t") is not None
        return (True, None) if is_padded else (False, np.empty(0))
    return True, quotes


def _line_ends(text: bytes) -> int:
    returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    return text.count(b"\n") + returns
