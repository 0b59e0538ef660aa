"""The table with a row for each user who is present."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from simulator.measures.accuracy import accuracy_of_audience
from simulator.measures.reading import Readers, reading_by_user

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

COLUMNS = [
    "step",
    "user",
    "community",
    "group",
    "treated",
    "followees",
    "followers",
    "shown",
    "accepted",
    "receptions",
    "novelty",
    "ndcg",
    "map",
    *Readers.measures,
]


def user_table(model: "ModelState") -> pd.DataFrame:
    """Its index is each user's row. After COLUMNS come the declared arrays."""
    graph, communities = model.graph, model.communities
    table = pd.DataFrame(
        {
            "step": model.steps,
            "user": graph.labels,
            "community": pd.Categorical.from_codes(communities.of_user, communities.names),
            "group": model.groups,
            "treated": model.treated,
            "followees": graph.degrees("out"),
            "followers": graph.degrees("in"),
            "shown": model.lists.filled.sum(axis=1),
            "accepted": model.accepted.sum(axis=1),
            "receptions": pd.array([None] * graph.user_count, "Int64"),
            "novelty": np.nan,
        }
    )
    if model.spread:
        counts = model.spread.counts
        table["receptions"] = pd.array(counts.received, "Int64")
        table["novelty"] = counts.novel / np.where(counts.received > 0, counts.received, np.nan)
    table = table.join(accuracy_of_audience(model)[["ndcg", "map"]])
    table = table.assign(**reading_by_user(model))
    table = table.assign(**{name: array.copy() for name, array in model.user_rows.arrays.items()})
    return table if graph.absent is None else table[graph.present]
