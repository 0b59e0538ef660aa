"""Numbers, however a spreadsheet's locale spelled them."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders.kernels.compiled import Array
from simulator.data.tabular.ids import Ids
from simulator.data.tabular.table import TEXT, Table

_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{3}})+(?:{1}\d*)?"
_BY_COMMAS, _BY_POINTS = _GROUPED.format(",", r"\."), _GROUPED.format(r"\.", ",")


def plain_numbers(values: pa.ChunkedArray) -> Array | None:
    """The values as floats, if all are plainly written. A missing one is NaN."""
    try:
        # A failing cast reads on through its chunk, so the first value is tried alone.
        values[:1].cast(pa.float64(), safe=False)
        return values.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException:
        return None


def read_numbers(table: Table, column: str) -> Array:
    """NaN for whatever is no number."""
    values = table.columns[column]
    # Semicolons come from locales where 1.200 may be twelve hundred.
    if table.separator != ";" and (numbers := plain_numbers(values)) is not None:
        return numbers
    cells = Ids.of(values.cast(TEXT))
    text = pd.Series([unicodedata.normalize("NFKC", n) for n in cells.names.to_pylist()], dtype=str)
    text = text.str.strip().str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)
    unclear = text.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")
    clear = text[~unclear]
    decimal_comma = clear.str.fullmatch(rf"-?\d*,\d+(?:[eE][-+]?\d+)?|{_BY_POINTS}").any()
    if not decimal_comma and not clear.str.contains(r"\.|,\d{3},").any():
        if table.separator != ";" or unclear.all():
            unclear &= text.str.contains(",")
        cause = "may hold a decimal mark or a thousands mark. Write it like 1200 or 1.2000."
        table.refuse(cells.flagged(unclear.to_numpy(bool)), column, cause)
    grouped, mark = (_BY_POINTS, ".") if decimal_comma else (_BY_COMMAS, ",")
    text = text.mask(text.str.fullmatch(grouped), text.str.replace(mark, "", regex=False))
    text = text.str.replace(",", ".") if decimal_comma else text
    return np.append(pd.to_numeric(text, errors="coerce").to_numpy(float), np.nan)[cells.codes]
