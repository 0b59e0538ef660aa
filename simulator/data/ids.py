"""Ids as exact text, and their numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.compiled import Array
from simulator.data.table import Table
from simulator.data.writing import unguard_formulas

TEXT = pa.large_string()


@dataclass(frozen=True, eq=False)
class Ids:
    """Row i holds `names[codes[i]]`, or nothing where its code is -1. Names may repeat."""

    codes: Array
    names: pa.Array

    @classmethod
    def of(cls, values: pa.Array | pa.ChunkedArray) -> "Ids":
        encoded = pc.dictionary_encode(values)
        if isinstance(encoded, pa.ChunkedArray):
            # The chunks share one dictionary.
            chunks = encoded.chunks or [pa.array([], encoded.type)]
            codes = pa.concat_arrays([chunk.indices for chunk in chunks])
            return cls(codes.fill_null(-1).to_numpy(), chunks[-1].dictionary)
        return cls(encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary)

    @classmethod
    def none(cls, rows: int = 0) -> "Ids":
        return cls(np.full(rows, -1, np.int32), pa.array([], TEXT))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> "Ids":
        return Ids(self.codes[rows], self.names)

    def name(self, row: int) -> str:
        return self.names[self.codes[row]].as_py()

    def renamed(self, names: pa.Array) -> "Ids":
        """The same rows under new names. An empty or null name means nothing."""
        names = names.cast(TEXT)
        kept = pc.not_equal(names, "").fill_null(False).to_numpy(zero_copy_only=False)
        if kept.all():
            return Ids(self.codes, names)
        return Ids(self.mapped(np.where(kept, np.cumsum(kept) - 1, -1)), names.filter(kept))

    def mapped(self, numbers: Array) -> Array:
        """Each row's number, given each name's. Nothing stays -1."""
        return np.append(numbers, -1).astype(np.int32)[self.codes]


def read_ids(table: Table, column: str, required: bool = False) -> Ids:
    """A column as text, without the spaces around it. The work is done once a distinct id."""
    values = table.columns[column]
    ids = as_text(table, column, Ids.of(values))
    if required and len(ids) and ids.codes.min() < 0:
        raise table.fault(int(ids.codes.argmin()), f"the {column} is empty.")
    return ids


def as_text(table: Table, column: str, ids: Ids) -> Ids:
    names = ids.names
    if pa.types.is_floating(names.type):
        numbers = names.to_numpy()
        inexact = np.abs(numbers) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)
        for code in np.flatnonzero(inexact):
            raise table.fault(
                int(np.argmax(ids.codes == code)),
                f"the {column} {numbers[code]:.6g} is a float, too large to be an exact id. "
                "Read or save that column as text.",
            )
        texts = ["" if n != n else str(int(n) if n.is_integer() else n) for n in numbers.tolist()]
        names = pa.array(texts, TEXT)
    names = pc.utf8_trim_whitespace(names.cast(TEXT))
    if table.guarded and pc.any(pc.starts_with(names, "'")).as_py():
        names = pa.array(unguard_formulas(names.to_pandas()), TEXT)
    return ids.renamed(names)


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
