"""Ids as exact text, and their numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.kernels.compiled import Array
from simulator.data.tabular.cells import (
    DECIMAL_COMMA,
    ERRORS,
    NOTHING,
    among,
    changed,
    matches,
    tidied,
    where,
)
from simulator.data.tabular.table import TEXT, Table
from simulator.data.writing import unguard_formulas

OPAQUE = r"-?\d+|did:.*|[0-9a-f-]{16,}|[\w+/]{27,}=*"
"""A number, a DID or a hash: an id that is no handle."""
_NO_HANDLE = r"[^\p{Latin}\pM\w@#.:/+=-]"
_NO_USER = {
    f"^({'|'.join(map(re.escape, [*ERRORS, '#N/A', '#NV']))})$": "is a spreadsheet's error.",
    r"^\[deleted\]$": "stands for every deleted account, not for one user. Remove such rows.",
    r"""^(\{['"].*:|\w+\(\w+=)""": "is a whole object, not an id. Give its id a column of its own.",
}
_NUMBER = r"^-?\d+(\.0+)?$|^\d([.,]\d+)?[eE]\+\d\d?$|^[1-9]\d{0,2}([.,\pZ]\d{3})+$"


@dataclass(frozen=True, eq=False)
class Ids:
    """Row i holds `names[codes[i]]`, or nothing where its code is -1. Names may repeat.

    Whatever is done to text is done to the names, and so once for all the rows that share one.
    """

    codes: Array
    names: pa.Array

    @classmethod
    def of(cls, values: pa.Array | pa.ChunkedArray) -> "Ids":
        if values.null_count == len(values):
            return cls.none(len(values))
        numbers = _whole_numbers(values)
        if numbers is not None and (most := pc.max(numbers).as_py()) < 4 * len(values):
            # A place for each number fits the processor's caches long after a hash table does not.
            places, used = np.asarray(numbers).view(np.int64), np.zeros(most + 1, bool)
            used[places] = True
            codes = (np.cumsum(used, dtype=np.int32) - 1).take(places)
            return cls(codes, pa.array(np.flatnonzero(used)).cast(values.type))
        encoded = pc.dictionary_encode(values if numbers is None else numbers)
        # The chunks share one dictionary.
        chunks = getattr(encoded, "chunks", [encoded])
        codes = pa.concat_arrays([chunk.indices for chunk in chunks])
        return cls(codes.fill_null(-1).to_numpy(), chunks[-1].dictionary.cast(values.type))

    @classmethod
    def none(cls, rows: int = 0) -> "Ids":
        return cls(np.full(rows, -1, np.int32), pa.array([], TEXT))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> "Ids":
        return Ids(self.codes[rows], self.names)

    def __add__(self, other: "Ids") -> "Ids":
        later = np.where(other.codes < 0, -1, other.codes + len(self.names))
        return Ids(np.append(self.codes, later), pa.concat_arrays([self.names, other.names]))

    def name(self, row: int) -> str:
        return self.names[self.codes[row]].as_py()

    def texts(self) -> pa.Array:
        """Each row's name, or null."""
        return self.names.take(pa.array(self.codes, mask=self.codes < 0))

    def renamed(self, names: pa.Array) -> "Ids":
        """The same rows under new names. An empty or null name means nothing."""
        names = names.cast(TEXT)
        return Ids(self.codes, names).only(where(pc.not_equal(names, "")))

    def only(self, kept: Array) -> "Ids":
        """With these names alone. The rows of the others hold nothing."""
        if kept.all():
            return self
        return Ids(self.mapped(np.where(kept, np.cumsum(kept) - 1, -1)), self.names.filter(kept))

    def without(self, rows: Array) -> "Ids":
        """These rows hold nothing."""
        return Ids(np.where(rows, -1, self.codes), self.names).in_use()

    def or_else(self, other: "Ids") -> "Ids":
        """Each row that holds nothing takes what it holds in `other`."""
        if not len(other.names):
            return self
        return (self + other)[np.arange(len(self)) + len(self) * (self.codes < 0)].in_use()

    def in_use(self) -> "Ids":
        """Without the names that no row holds."""
        return self.only(np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:] > 0)

    def mapped(self, numbers: Array) -> Array:
        """Each row's number, given each name's. Nothing stays -1."""
        return np.concatenate([numbers, [-1]], dtype=np.int32).take(self.codes)

    def flagged(self, flags: Array) -> Array:
        """Each row's flag, given each name's."""
        return np.append(flags, False)[self.codes]

    def matching(self, pattern: str) -> Array:
        """Whether each row's whole name is like this, in any letter case."""
        return self.flagged(matches(self.names, f"(?i)^({pattern})$"))


def _whole_numbers(values: pa.Array | pa.ChunkedArray) -> Any:
    """The values as numbers, which are quicker to tell apart. None unless that loses nothing."""
    is_text = values.type in (pa.string(), TEXT)
    if values.null_count or not (is_text or pa.types.is_integer(values.type)):
        return None
    try:
        # A failing cast reads on through its chunk, so a few values are tried first.
        values[:100].cast(pa.uint64())
        numbers = values.cast(pa.uint64())
    except pa.ArrowInvalid:
        return None
    # 007 is not 7, nor is 0x7.
    if is_text and pc.any(pc.not_equal(values.filter(pc.less(values, "1")), "0")).as_py():
        return None
    return numbers


def kind_of(names: pa.Array, ids: str = OPAQUE) -> str:
    """What most of these are, by the first few thousand."""
    sample = names[:2000]
    if matches(sample, r"^\S+(@|://)").sum() > 0.8 * len(sample):
        return "addresses"
    if matches(sample, f"^({ids})$").sum() > 0.8 * len(sample):
        return "ids"
    return "display names" if are_display_names(sample).sum() > 0.2 * len(sample) else "handles"


def are_display_names(names: pa.Array) -> Array:
    """Most platforms allow no spaces, emoji or other scripts in a handle."""
    return matches(names, _NO_HANDLE)


def id_text(value: Any) -> str:
    """pandas turns a column of whole numbers into floats as soon as one is missing."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return str(int(value) if is_whole else value)


def read_ids(table: Table, column: str, required: bool = False, repeating: bool = True) -> Ids:
    """Unless the values are `repeating`, it does not pay to look for the distinct ones."""
    if column not in table.columns:
        return Ids.none(len(table))
    values = table.columns[column]
    if repeating:
        ids = Ids.of(values)
    else:
        whole = values.cast(TEXT) if pa.types.is_string(values.type) else values
        ids = Ids(np.arange(len(whole), dtype=np.int32), whole.combine_chunks())
    ids = as_ids(ids, table, column)
    if required:
        table.refuse(ids.codes < 0, column, "is empty.")
        if repeating and (missing := among(ids.names, NOTHING)).any():
            others = pc.utf8_is_decimal(ids.names.filter(~missing))
            if pc.all(others).as_py():
                table.refuse(ids.flagged(missing), column, "is no id: the others are numbers.")
        if repeating and pc.ascii_is_alnum(ids.names).false_count:
            for pattern, cause in _NO_USER.items():
                found = matches(ids.names, pattern)
                table.refuse(ids.flagged(found), column, cause)
        last = ids.name(-1) if table.separator else ""
        if last in ("Total", "TOTAL", "Grand Total") and (ids.codes == ids.codes[-1]).sum() == 1:
            raise table.fault(len(ids) - 1, "this looks like a row of totals. Remove it.")
    return ids


def as_ids(ids: Ids, table: Table, column: str, rows: Array | None = None) -> Ids:
    """Values as text, without the spaces around them. They are from these `rows` of `column`."""
    if pa.types.is_floating(ids.names.type):
        numbers = np.asarray(ids.names)
        rounded = np.abs(numbers) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)
        names = pa.array([None if n != n else id_text(n) for n in numbers.tolist()], TEXT)
    else:
        names = ids.names.cast(TEXT)
        if prefix := table.layout.id_prefix * (not column.endswith(("hashtags", "handle"))):
            names = pc.replace_substring_regex(names, rf"^{prefix}(\d+)$", r"\1")
        if _are_plain(names):
            return ids.renamed(names)
        names = tidied(names)
        if table.separator and pc.any(pc.starts_with(names, "'")).as_py():
            names = pa.array(unguard_formulas(names.to_pandas()), TEXT)
        names, rounded = _unformatted(names)
    if rounded.any():
        row = ids.flagged(rounded).argmax()
        raise table.fault(
            row if rows is None else rows[row],
            f"the {column} {ids.names[ids.codes[row]]} has been rounded or formatted as a number, "
            "and is no exact id. Read or save that column as text.",
        )
    return ids.renamed(names)


def _are_plain(names: pa.Array) -> bool:
    """Whether they hold only digits, letters and the like, so that there is nothing to tidy."""
    text = np.frombuffer(names.buffers()[2] or b"", np.uint8)
    return bool(text.min(initial=127) >= ord("/") and text.max(initial=0) < 128)


def _unformatted(names: pa.Array) -> tuple[pa.Array, Array]:
    """A column of numbers saved as 2.0, 2e+00 or 2,000, as digits. Also which lost any."""
    inexact, original = np.zeros(len(names), bool), names
    names = pc.replace_substring_regex(names, DECIMAL_COMMA, r"\1.0")
    given = ~among(names, ["", None, "nan", "NaN", "NA"])
    if not matches(names, _NUMBER)[given].all():
        return original, inexact
    names = pc.replace_substring_regex(names, r",(\d+[eE])", r".\1")
    names = pc.replace_substring_regex(names, r"[,\pZ]", "")
    floats = matches(names, "[.+]")
    for place in np.flatnonzero(floats):
        text = names[place].as_py()
        # 1.23457E+11 is what a spreadsheet leaves of a long id, and 1.200 may be 1200.
        inexact[place] = bool(
            re.fullmatch(r"\d{1,3}(\.\d{3})+", text)
            or Decimal(text) >= 2**53
            or Decimal(text) % 1
            or (Decimal(text) >= 10**11 and int(Decimal(text).as_tuple().exponent) > 0)
        )
    if not floats[given].all():
        # Beside a plain 1, the id 1.0 is another user.
        floats = floats & where(pc.match_substring(names, "+"))
    return changed(names, floats & ~inexact, lambda name: str(int(Decimal(name)))), inexact


def number_together(columns: Iterable[Ids], in_order: bool = True) -> tuple[pa.Array, list[Array]]:
    """The distinct names of all the columns, sorted, and each column as numbers into them."""
    columns = list(columns)
    merged = Ids.of(pa.chunked_array([column.names for column in columns], TEXT))
    names, numbers = merged.names, merged.codes
    if in_order:
        # UTF-8 bytes sort as Python's strings do.
        order = pc.sort_indices(names).to_numpy()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order), dtype=np.int32)
        names, numbers = names.take(order), ranks[numbers]
    parts = np.split(numbers, np.cumsum([len(column.names) for column in columns])[:-1])
    return names, [column.mapped(part) for column, part in zip(columns, parts, strict=True)]


def as_index(names: pa.Array) -> pd.Index:
    return pd.Index(names.to_pandas())
