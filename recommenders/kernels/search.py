"""Looking an item up in a sparse matrix."""

import numpy as np

from recommenders.kernels.compiled import Rows, hot_helper


@hot_helper
def entry_of(rows: Rows, row: int, item: int) -> int:
    """Binary search in one sorted row. −1 if the item is not there."""
    low, end = np.int64(rows.starts[row]), np.int64(rows.starts[row + 1])
    high = end
    while low < high:
        middle = (low + high) >> 1
        if rows.items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return int(low) if low < end and rows.items[low] == item else -1


@hot_helper
def row_holds(rows: Rows, row: int, item: int) -> bool:
    return entry_of(rows, row, item) >= 0
