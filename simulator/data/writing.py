"""Writing files: whole or not at all, never over earlier ones unasked, and with text as text."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from recommenders import InputError

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"'*-[0-9]+(?:\.[0-9]+)?"


def refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    """Call before the long work, so that none is wasted."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or pass --overwrite.")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a path to write to. It becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".unfinished-{os.getpid()}-{path.name}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def guard_formulas(text: pd.Series) -> pd.Series:
    """Put an apostrophe before each value that a spreadsheet would run as a formula."""
    risky = _looks_like_formula(text)
    return text.mask(risky, "'" + text[risky]) if risky.any() else text


def unguard_formulas(text: pd.Series) -> pd.Series:
    """The inverse of `guard_formulas`."""
    guarded = _looks_like_formula(text) & text.str.startswith("'", na=False)
    return text.mask(guarded, text[guarded].str[1:]) if guarded.any() else text


def _looks_like_formula(text: pd.Series) -> pd.Series:
    return text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_NUMBER, na=False)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8 with a header, compressed if the name asks for it. A missing value is empty."""
    text = _guarded_text(table)
    with atomically(path) as unfinished:
        table.assign(**text).to_csv(unfinished, **csv_style(text.values()))


def csv_style(text: Iterable[pd.Series]) -> dict[str, Any]:
    """The arguments of `to_csv` for a table with these columns of text."""
    # Python 3.11.7, for one, leaves a carriage return unquoted, which splits its row.
    has_return = any(column.str.contains("\r", regex=False).any() for column in text)
    quoting = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    return {"index": False, "lineterminator": "\n", "quoting": quoting}


def write_long_csv(table: pd.DataFrame, path: Path, separator: str = ",") -> None:
    """As `write_csv`, several times as fast, for lists and links.

    It is not for measures, whose spelling is released: pyarrow writes 2.0 as 2 and True as true,
    and quotes all text or none.
    """
    text = _guarded_text(table)
    quoted = any(column.str.contains(rf'["{separator}\r\n]').any() for column in text.values())
    style = pa.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none"
    )
    header = table.iloc[:0].to_csv(sep=separator, index=False, lineterminator="\n")
    packing = "gzip" if path.suffix.lower() == ".gz" else None
    with atomically(path) as unfinished, pa.output_stream(unfinished, packing) as file:
        file.write(header.encode())
        rows = pa.Table.from_pandas(table.assign(**text), preserve_index=False)
        pa.csv.write_csv(rows, file, style)


def _guarded_text(table: pd.DataFrame) -> dict[str, pd.Series]:
    text = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    return {name: guard_formulas(text[name].astype("string")) for name in text}
