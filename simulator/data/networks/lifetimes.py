"""Links that come and go. Those that have gone are dropped, and the rest keep their times."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders import Links
from recommenders.kernels.compiled import Array
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import read_times

_BRACKETS = re.compile(r"[\[(]([^\])]*)[\])]")
_NO_TIME = r"(?i)<empty>|[-+]?inf(inity)?|"


def times_or_earliest(table: Table) -> Array | None:
    """A link without a time was there from the first."""
    cells = table.columns["timestamp"]
    untimed = np.asarray(cells.is_null())
    if untimed.all():
        return None
    table.columns["timestamp"] = cells.fill_null(cells[int(untimed.argmin())])
    times = read_times(table, "timestamp")
    table.count(untimed.sum(), "links without a time, taken to be the earliest")
    return np.where(untimed, times.min() - 1, times)


def holds_timesets(cells: pa.ChunkedArray) -> bool:
    if cells.type not in (pa.string(), TEXT):
        return False
    first = next(filter(None, (cell.as_py() for cell in cells)), "")
    return first.lstrip().startswith(("<", "["))


def events_of_timesets(table: Table, last_time: str) -> tuple[Array, Array | None]:
    """Each event's row and time, from moments `<[1, 2, 5]>` or intervals `<[1, 2]; [5, 9]>`.

    Each moment is an event. Intervals make one, at the earliest start.
    """
    cells = [(cell or "").strip() for cell in table.columns["timeset"].to_pylist()]
    groups = [
        _BRACKETS.findall(cell) or [","] * bool(re.fullmatch(_NO_TIME, cell)) for cell in cells
    ]
    table.refuse(np.array([not found for found in groups]), "timeset", "is not like <[1, 2]>.")
    spans = [(row, span.split(",")) for row, found in enumerate(groups) for span in found]
    are_intervals = all(len(span) == 2 for _, span in spans)
    if not are_intervals:
        spans = [(row, [moment, ""]) for row, span in spans for moment in dict.fromkeys(span)]
    rows = np.array([row for row, _ in spans])
    starts, ends = (
        pd.Series([span[side].strip(" '\"") for _, span in spans], dtype=str) for side in (0, 1)
    )
    column = pa.chunked_array([pa.array(starts.mask(starts.str.fullmatch(_NO_TIME)), TEXT)])
    times = times_or_earliest(replace(table.rows(rows), columns={"timestamp": column}))
    if not are_intervals:
        return rows, times
    lasts = (ends.str.fullmatch(_NO_TIME) | (ends == last_time)).groupby(rows).any().to_numpy()
    # Where every link ends, they are events, like calls.
    kept = np.flatnonzero(lasts | ~lasts.any())
    table.count(len(lasts) - len(kept), "links that have ended, dropped")
    return kept, None if times is None else pd.Series(times).groupby(rows).min().to_numpy()[kept]


def never_removed(table: Table, changes: Links) -> Array:
    """KONECT's weight −1 removes a link. The row of each link's first +1 after its last −1."""
    columns = {"source": changes.sources, "target": changes.targets, "time": changes.times}
    rows = pd.DataFrame(columns | {"change": changes.weights}).sort_values("time", kind="stable")
    backwards = rows[::-1]
    stays = backwards.groupby(["source", "target"])["change"].cummin() > 0
    kept = backwards[stays].drop_duplicates(["source", "target"], keep="last").index
    table.count((rows["change"] < 0).sum(), "links that were removed, dropped")
    return np.sort(kept)
