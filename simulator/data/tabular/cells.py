"""Searching and changing a column's text, and the words that programs put in its cells."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.kernels.compiled import Array
from simulator.data.tabular.table import TEXT

NOTHING = [
    "NA",
    "N/A",
    "n/a",
    "nan",
    "NaN",
    "null",
    "NULL",
    "None",
    "none",
    "<NA>",
    "#N/A",
    r"\N",
    "-",
]
"""How R, pandas and databases write that there is none."""
TRUE, FALSE = "t|true|y|yes|wahr|vrai|1", "f|false|n|no|falsch|faux|0"
ERRORS = ["#NAME?", "#NOM?", "#¿NOMBRE?", "#NOME?", "#NAAM?", "#VALUE!", "#VALEUR!", "#WERT!"]
ERRORS += ["#REF!", "#BEZUG!", "#ERROR!", "#DIV/0!", "#NUM!"]
"""What a spreadsheet leaves of a cell like `@bo`, which it takes for a formula."""
DECIMAL_COMMA = r"^(\d+),(00?|0{4,})$"
"""A whole number. With three zeros, the comma marks thousands."""


def where(condition: pa.Array | pa.ChunkedArray) -> Array:
    return np.asarray(condition.fill_null(False))


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> Array:
    return where(pc.match_substring_regex(texts, pattern))


def among(texts: pa.Array | pa.ChunkedArray, others: Any) -> Array:
    return where(pc.is_in(texts, pa.array(others, TEXT) if isinstance(others, list) else others))


def changed(names: pa.Array, chosen: Array, change: Callable[[str], str | None]) -> pa.Array:
    """Python's own handling of text, for the few names that need it."""
    if not chosen.any():
        return names
    new = pa.array([change(name) for name in names.filter(chosen).to_pylist()], names.type)
    return pc.replace_with_mask(names, chosen, new)


def tidied(names: pa.Array) -> pa.Array:
    """Without spaces around, and with each accent spelled one way."""
    names = pc.utf8_trim_whitespace(names)
    accented = where(pc.invert(pc.string_is_ascii(names)))
    return changed(
        names,
        accented,
        lambda name: unicodedata.normalize("NFKC" if name.isdecimal() else "NFC", name),
    )
