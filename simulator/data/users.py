"""Users' groups and communities, from the users table or from a graph's nodes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from recommenders.compiled import Array
from simulator.data.tabular.ids import number_together, read_ids
from simulator.data.tabular.table import Table


def users_frame(tables: Iterable[tuple[Table, Array]], user_count: int) -> pd.DataFrame:
    """Each table comes with its rows' users. A later table's column replaces an earlier one's."""
    frame = pd.DataFrame(index=pd.RangeIndex(user_count))
    for table, users in tables:
        for column in ("group", "community"):
            names, (values,) = number_together([read_ids(table, column)])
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
