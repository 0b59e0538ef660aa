"""Users' groups and communities, from the users table or from a graph's nodes."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders.kernels.compiled import Array
from simulator.data.tabular.ids import Ids, number_together, read_ids
from simulator.data.tabular.table import TEXT, Table


def users_frame(tables: Iterable[tuple[Table, Array]], user_count: int) -> pd.DataFrame:
    """Each table comes with its rows' users. A later table's column replaces an earlier one's."""
    frame = pd.DataFrame(index=pd.RangeIndex(user_count))
    for table, users in tables:
        for column in ("group", "community"):
            names, (values,) = number_together([_spelled_one_way(table, column)])
            if not len(names):
                continue
            rows = np.flatnonzero(values >= 0)[::-1]
            of_user = np.full(user_count, -1)
            of_user[users[rows]] = values[rows]
            differs = (values >= 0) & (values != of_user[users])
            table.refuse(differs, column, "differs from this user's in an earlier row.")
            frame[column] = names.take(np.ma.masked_less(of_user, 0)).to_pandas()
            table.note(
                f"{len(names):,} values of `{column}`, for {(of_user >= 0).sum():,} of "
                f"{user_count:,} users."
            )
    return frame


def _spelled_one_way(table: Table, column: str) -> Ids:
    """`Left` and `left.` become the usual spelling. Codes like `a` and `A` stay apart."""
    values = read_ids(table, column)
    names = values.names.to_pylist()
    # R and pandas spell out that there is none. Beside `EU`, `NA` is a place.
    has_codes = any(re.fullmatch("[A-Z]{2}", name) for name in names if name != "NA")
    nothing = {"nan", "NaN", "NULL", "<NA>", "#N/A", r"\N", "" if has_codes else "NA"}
    names = ["" if name in nothing else name for name in names]
    keys = [unicodedata.normalize("NFKC", name).removesuffix(".") for name in names]
    keys = [key.casefold() if len(key) > 2 else key for key in keys]
    counts = np.bincount(values.codes + 1, minlength=len(names) + 1)[1:]
    spellings = sorted(zip(counts, map(str.__eq__, names, keys), names, keys, strict=True))
    usual = {key: name for *_, name, key in spellings}
    table.count(len(set(names)) - len(usual), f"other spellings of a {column}, merged")
    return values.renamed(pa.array([usual[key] for key in keys], TEXT))
