"""Times."""

import pandas as pd
import pyarrow as pa

from recommenders.compiled import Array
from simulator.data.table import Table


def read_times(table: Table, column: str, day_first: bool | None) -> Array:
    values = table.columns[column]
    try:
        if not pa.types.is_timestamp(values.type):
            return values.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        pass
    times = pd.to_datetime(values.to_pandas(), utc=True)
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
