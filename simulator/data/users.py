"""Users' groups and communities, from the users table or from a graph's nodes."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, number_together, read_ids
from simulator.data.tabular.schemas import USERS
from simulator.data.tabular.sources import read_table
from simulator.data.tabular.table import TEXT, Table


def read_users(source: Any, settings: DataSettings, needs_groups: bool) -> Table:
    """Beside posts, it may serve only to pair ids with handles."""
    table = read_table(source, "users", USERS, settings)
    pairs = not needs_groups and table.names.get("handle") not in (None, table.names["user"])
    if table.spare and not pairs and table.columns.keys().isdisjoint(("group", "community")):
        name = table.spare[0]
        raise InputError(
            f"{table.source} has no column `group` or `community`. Say which is one under "
            f"[data.columns], like group = {name!r} or community = {name!r}."
        )
    return table


def users_of(table: Table, known: list[Ids]) -> Ids:
    """Each row's user, from the column that names the most of the `known` users."""
    roles = [role for role in ("user", "handle", "label", "index") if role in table.columns]
    best = "user"
    if len(roles) > 1 and known and "user" not in table.mapped:
        users = pa.concat_arrays([ids.names for ids in known])
        best = max(roles, key=lambda role: _matches(table, role, users))
    if best == "index":
        names = [table.names["index"], table.names["user"]]
        raise table.doubt("more than one column could be the user.", "user", names)
    if best != "user":
        table.note(f"its users are matched by '{table.names[best]}', as the other data names them.")
    return read_ids(table, best, required=True)


def _matches(table: Table, role: str, names: pa.Array) -> int:
    """A further column may hold anything, and then it names nobody."""
    try:
        return pc.is_in(pc.unique(read_ids(table, role).names), names).true_count
    except InputError:
        if role == "user":
            raise
        return 0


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
