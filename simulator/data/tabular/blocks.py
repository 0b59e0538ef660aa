"""Blocks of delimited text: where they may be cut, and how pyarrow reads a regular one."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recommenders.kernels.compiled import Array
from simulator.data.tabular.dialect import CELL_WITH_SPACES, SPACES, Dialect

BLOCK_BYTES = 1 << 20
_LINE_END = re.compile(rb"\r\n?|\n")


def after_line(data: bytes, place: int) -> int:
    end = _LINE_END.search(data, place)
    return end.end() if end else len(data)


def paired_quotes(data: bytes, start: int, separator: str) -> Array | None:
    """The quotes' places, or None unless they only wrap whole cells."""
    if data.find(b'"', start) < 0:
        return np.empty(0, np.int64)
    text = np.frombuffer(data, np.uint8, offset=start)
    quotes = np.flatnonzero(text == ord('"'))
    outside = text.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    are_paired = len(quotes) % 2 == 0 and np.isin(outside, list(f'{separator}\r\n"'.encode())).all()
    return quotes + start if are_paired else None


def cut(data: bytes, start: int, quotes: Array) -> Iterator[slice]:
    """At line ends that are not between `quotes`."""
    while start < len(data):
        end = after_line(data, start + BLOCK_BYTES)
        while (before := np.searchsorted(quotes, end)) % 2:
            end = after_line(data, quotes[before])
        yield slice(start, end)
        start = end


def read_regular(
    block: bytes, dialect: Dialect, quoted: bool, wanted: list[str]
) -> pa.Table | None:
    """None unless each line is a row of the header's width. Columns are named by their place."""
    if dialect.separator != SPACES:
        rows = _parsed(block, dialect, quoted and b'"' in block, wanted)
    elif b'"' in block:
        return None
    else:
        rows = _parsed(block.replace(b"\t", b" "), dialect, False, [])
        if rows is None or any(pc.min(pc.binary_length(cells)).as_py() == 0 for cells in rows):
            rows = _split_at_spaces(block, len(dialect.header))
    if rows is None or not len(rows):
        return None
    # Empty cells, spaces and the marks of a comment all sort before "&".
    firsts, title = rows["0"], dialect.header[0]
    extremes = pc.min_max(firsts).as_py()
    if extremes["min"] < "&":
        return None
    # Other scripts have spaces of their own.
    if extremes["max"] > "~" and pc.any(pc.match_substring_regex(firsts, r"^[\pZ\x85]")).as_py():
        return None
    if title and pc.any(pc.equal(firsts, title)).as_py():
        return None
    return rows.select(wanted)


def _parsed(block: bytes, dialect: Dialect, quoted: bool, wanted: list[str]) -> pa.Table | None:
    names = [str(place) for place in range(len(dialect.header))]
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block), column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, quote_char=quoted and '"', newlines_in_values=quoted
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=wanted,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _split_at_spaces(block: bytes, width: int) -> pa.Table | None:
    """For columns that are lined up, or a last one that has spaces of its own."""
    lines = pc.ascii_trim_whitespace(pa.array(block.splitlines(), pa.string()))
    cells = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")), max_splits=width - 1)
    if pc.min(pc.list_value_length(cells)).as_py() != width:
        return None
    rows = pa.table({str(place): pc.list_element(cells, place) for place in range(width)})
    is_whole = pc.match_substring_regex(rows.column(width - 1), rf"^(\S+|{CELL_WITH_SPACES})$")
    return rows if pc.all(is_whole).as_py() else None
