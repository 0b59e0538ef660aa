"""How a delimited file is written: its separator, and where its header and its rows begin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from recommenders import InputError
from simulator.data.files import LONGEST_LINE, DataFile, decoded, fault_at
from simulator.data.tabular.schemas import Schema, listed

Row = tuple[int, list[str]]
"""A row's first line, counted from 1, and its cells."""

SPACES = " "
COMMENT = ("#", "%", "```")
_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 400
_LONGEST_PREAMBLE = 30
CELL_WITH_SPACES = r"\{.*\}|\d+[-/.]\d+[-/.]\d+ \d+:\S+"
"""NetworkX's attributes, and a date with its time. Like a quoted name, they stay one cell."""
_CELL = re.compile(rf'"([^"]*)"(?!\S)|({CELL_WITH_SPACES}|[^ \t\r\n]+)')
_SPACED_IDS = re.compile(r"\s*(\d+ +\d+\s|[^\s,;|]+ +[^\s,;|]+( (?! *[,;|])[^\t]*|\s*)$)")
_VALUE = re.compile(r"[-+]?\.?\d[-+\d.,:/ eETZ]*|\{.*\}")
_TIME = re.compile(r"\d{9}|\d+[-/.]\d+[-/.]\d")
_COLUMN_WORD = re.compile(
    r"(?i)(.*[ _])?(user|node|vertex|id|name|person|account|actor|friend|follow|"
    r"source|target|group|author|retweeter|column|[vx](?=\d))"
    r"(s|ers?|ees?|ed|ing)?([ _]?(\d|a|b|id|name))*"
)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str]
    """"" for each column where there is none."""
    first_line: int
    """The line where the rows begin."""
    commented: bool
    """Whether every line that starts like a comment is one. Below a header, ids may start so."""


def split_rows(
    lines: Iterable[str],
    separator: str,
    path: Path | None = None,
    quoted: bool = True,
    first_line: int = 1,
) -> Iterator[Row]:
    """The rows that hold anything. Given a `path`, a stray quote is an error."""
    if separator == SPACES:
        for number, line in enumerate(lines, first_line):
            if cells := [inner or bare for inner, bare in _CELL.findall(line)]:
                yield number, cells
        return
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=bool(path),
        quotechar='"' if quoted else None,
    )
    number = first_line
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield number, cells
            number = reader.line_num + first_line
    except csv.Error as error:
        cause = f"a quote is not closed ({error}). Is the file cut short?"
        raise fault_at(path or Path(), number, cause) from None


def is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith(COMMENT)


def opening_lines(file: DataFile) -> list[str]:
    *whole, last = file.opening.splitlines(keepends=True) or [b""]
    if len(last) >= LONGEST_LINE:
        cause = f"a line may have at most {LONGEST_LINE >> 20} MiB."
        raise fault_at(file.path, len(whole) + 1, cause)
    return list(islice(io.StringIO(decoded(file.opening, file.path), newline=""), _SAMPLE_LINES))


def sniff(file: DataFile, schema: Schema, has_header: bool | None) -> Dialect:
    """From the file's opening alone."""
    lines, path = opening_lines(file), file.path
    if lines and re.fullmatch(r'"?sep=."?\s*', lines[0], re.IGNORECASE | re.DOTALL):
        lines[0] = "\n"
    samples = {separator: list(split_rows(lines, separator)) for separator in _SEPARATORS + SPACES}
    if all(is_comment(cells) for _, cells in samples[SPACES]):
        raise InputError(f"{path} has no rows.")
    if has_header is not False and (dialect := _under_known_header(samples, lines, schema)):
        return dialect
    separator = _likeliest_separator(samples, lines)
    rows = [row for row in samples[separator] if not is_comment(row[1])]
    # Matrix Market puts the matrix's size on its first row.
    has_size = re.match(r"\s*%+ *MatrixMarket", "".join(lines), re.IGNORECASE)
    rows = _without_title(rows[bool(has_size) :], lines)
    if not rows:
        raise InputError(f"{path} has no rows.")
    line, cells = rows[0]
    if has_header is not False and not _VALUE.fullmatch(cells[0]):
        rows[0] = line, (cells := _with_row_names(cells, rows[1:], lines))
    if has_header is None:
        has_header = _is_header(rows, schema, path)
    if has_header:
        return Dialect(separator, [cell.strip() for cell in cells], line + 1, separator == SPACES)
    return Dialect(separator, [""] * max(_filled(cells), 1), line, True)


def _filled(cells: list[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)


def _under_known_header(
    samples: dict[str, list[Row]], lines: list[str], schema: Schema
) -> Dialect | None:
    """The row near the top that names most of our columns. It may be a comment, as in SNAP."""
    best, most = None, 0
    for separator, rows in samples.items():
        data = [row for row in rows if not is_comment(row[1])]
        end = data[:_LONGEST_PREAMBLE][-1][0] if data else 0
        for line, cells in rows:
            is_data = _filled(cells) > 1 and _VALUE.fullmatch(cells[0])
            # Below a header, the words of a post can look like another.
            if separator == SPACES and best and not best.commented and line >= best.first_line:
                break
            if line > end or (is_data and not schema.evidence(cells)):
                break
            commented = is_comment(cells)
            header = [cell.strip() for cell in cells]
            below = [row for row in data if row[0] > line]
            if commented:
                # Netzschleuder's tables are known by their `# index`.
                header[0] = header[0] if header[0] == "# index" else header[0].lstrip("#% ")
                header = header[not header[0] and separator == SPACES :]
            else:
                header = _with_row_names(header, below, lines)
            # A sentence can hold our words too, but it is not as wide as the rows.
            if (commented or separator == SPACES) and below and len(below[0][1]) != len(header):
                continue
            if (evidence := schema.evidence(header)) > most:
                most = evidence
                best = Dialect(separator, header, line + 1, commented or separator == SPACES)
    return best


def _with_row_names(header: list[str], below: list[Row], lines: list[str]) -> list[str]:
    """R gives its row names no header. They count from 1 or, if rows were left out, are quoted."""
    names = [cells[0] for _, cells in below if len(cells) == len(header) + 1 and cells[-1]]
    if not 0 < len(set(names)) == len(below):
        return header
    are_quoted = all(re.match(r'"\d+"', lines[line - 1]) for line, _ in below)
    counted = [str(row) for row in range(1, len(below) + 1)]
    return ["", *header] if are_quoted or names == counted else header


def _likeliest_separator(samples: dict[str, list[Row]], lines: list[str]) -> str:
    body = [lines[line - 1] for line, cells in samples[SPACES] if not is_comment(cells)]
    if sum(bool(_SPACED_IDS.match(line)) for line in body) > 0.9 * len(body):
        return SPACES
    is_numbers = all(re.match(r"\s*\d+[ \t]+\d+(\s|$)", line) for line in body)
    if is_numbers and not all("\t" in line for line in body):
        return SPACES

    def rows_split(separator: str) -> int:
        return sum(len(cells) > 1 and not is_comment(cells) for _, cells in samples[separator])

    # Names and dates hold spaces, so any other separator that splits most rows comes first.
    likeliest = max(_SEPARATORS, key=rows_split)
    return likeliest if 2 * rows_split(likeliest) >= len(body) else SPACES


def _without_title(rows: list[Row], lines: list[str]) -> list[Row]:
    """A title has another width than the rows. It is one cell, or an empty line follows it."""
    widths = Counter(_filled(cells) for _, cells in reversed(rows))
    usual = max(widths, key=widths.__getitem__, default=0)
    first = next((place for place, (_, cells) in enumerate(rows) if _filled(cells) == usual), 0)
    between = lines[rows[first - 1][0] : rows[first][0] - 1] if first else []
    set_apart = any(not line.strip(_SEPARATORS + " \r\n") for line in between)
    is_title = set_apart or all(len(cells) == 1 for _, cells in rows[:first])
    wordy = not any(_VALUE.fullmatch(cells[0].strip()) for _, cells in rows[:first])
    return rows[first:] if is_title and wordy else rows


def _is_header(rows: list[Row], schema: Schema, path: Path) -> bool:
    """Whether the first row names columns, in words that we do not know."""
    (line, first), below = rows[0], [[cell.strip() for cell in row[1]] for row in rows[1:]]
    first = [cell.strip() for cell in first]
    ids = Counter(cell for cells in below for cell in cells[:2])
    question = fault_at(
        path,
        line,
        f"is {listed(first)} a header or a row? These names appear nowhere below. Start the "
        f"file with `{','.join(schema.required)}`, or set data.header to true or false.",
    )
    # pandas numbers the columns that have no names. But users, too, may be numbered from 0.
    if first[:2] == ["0", "1"] and first == [str(place) for place in range(len(first))] and below:
        are_timed = all(cells[2:] and _TIME.match(cells[-1]) for cells in below)
        if are_timed or not any(re.fullmatch(r"\d{1,3}", cell) for cell in ids):
            return True
        if ids.keys().isdisjoint(("0", "1", "2")):
            raise question
    if first[:3] == ["", "0", "1"]:
        return True
    recurs = any(ids[cell] for cell in first[:2] if cell)
    if recurs or any(_VALUE.fullmatch(cell) for cell in first):
        return False
    # pandas gives its column of row numbers no name.
    if not schema.unnamed or (not first[0] and all(first[1:]) and len(first) > 2):
        return True
    for name, *column in zip(first, *below, strict=False):
        if name and column and all(_VALUE.fullmatch(cell) for cell in column):
            return True
    # user1 and user2 name columns, unless user3 comes next.
    shapes = {re.sub(r"\d+", "", cell) for cell in ids}
    if below and all(
        not cell
        or (_COLUMN_WORD.fullmatch(cell) and re.sub(r"\d+", "", cell) not in shapes)
        or (schema.candidates([cell]) and cell not in shapes)
        for cell in first[:2]
    ):
        return True
    is_half_named = any(_COLUMN_WORD.fullmatch(cell) and cell.isalpha() for cell in first[:2])
    if (below and is_half_named) or (
        len(below) >= 20 and all(max(ids[cell] for cell in cells[:2]) > 1 for cells in below)
    ):
        raise question
    return False
