"""A frontier's tables on disk."""

from collections.abc import Mapping
from pathlib import Path

from recommenders.evaluation.frontier import Frontier
from simulator.data.writing import write_csv
from simulator.experiments.results import FRONTIER, FRONTIER_TRIALS, TO_SHIP


def write_frontier(frontier: Frontier, paths: Mapping[str, Path]) -> None:
    """Those of `FRONTIER_FILES` that have a path."""
    tables = {FRONTIER: frontier.gains, FRONTIER_TRIALS: frontier.trials, TO_SHIP: frontier.to_ship}
    for name in tables.keys() & paths.keys():
        write_csv(tables[name], paths[name])
