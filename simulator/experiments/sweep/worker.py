"""What a worker does with a run, here or on a cluster."""

import gc
import os
import threading
import time
import traceback
from dataclasses import dataclass
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from recommenders import InputError
from recommenders.components.duration import already_warned
from simulator.data.dataset import Dataset
from simulator.experiments.sweep.plan import Run
from simulator.measures.names import SEED
from simulator.setup import preparation
from simulator.state.cache import Cache


@dataclass(frozen=True)
class Finished:
    metrics: dict[str, list[Any]]
    measures: dict[str, dict[str, str]]
    user_metrics: pd.DataFrame | None
    seconds: float
    first_list: int | None


@dataclass(frozen=True)
class Failed:
    error: str
    traceback: str = ""


class NeedsData:
    """The answer of a worker that was sent a run without its data, and does not hold it."""


Outcome = Finished | Failed | NeedsData


_shared = Cache()
"""What the latest run leaves for the next: its data, communities and first fit."""
# Two sweeps may share one of Dask's workers.
_one_at_a_time = threading.Lock()


def forget() -> None:
    with _one_at_a_time:
        _shared.clear()


def perform(run: Run, dataset: Dataset | None, threads: int | None) -> Outcome:
    """`threads` is None in the caller's own process, which keeps its own limits."""
    with _one_at_a_time:
        if dataset is not None:
            _shared.clear()
        if (held := _shared.get("data", [run.data], lambda: dataset)) is None:
            return NeedsData()
        if threads:
            os.environ["WEAKTIES_THREADS"] = str(threads)
        try:
            with threadpool_limits(threads), already_warned():
                return _simulate(run, held)
        except InputError as error:
            return Failed(str(error))
        except (Exception, SystemExit) as error:
            return Failed(f"{type(error).__name__}: {error}", traceback.format_exc())
        finally:
            # A model and its agents refer to each other, so only the collector frees them.
            gc.collect()


def _simulate(run: Run, dataset: Dataset) -> Finished:
    # The process that plans a sweep, or draws its report, has no use for Mesa.
    from simulator.model import SocialNetwork

    began, settings = time.perf_counter(), run.settings
    communities = preparation.find_communities(settings, dataset, _shared)
    model = SocialNetwork(settings, dataset=dataset, communities=communities, shared=_shared)
    model.run_model()
    metrics = {
        str(name): column.astype(object).where(column.notna(), None).tolist()
        for name, column in model.metrics.items()
        # The replicate tells the seed.
        if name != SEED or name in model.measures
    }
    users = model.user_metrics if settings.record.users else None
    return Finished(metrics, model.measures, users, time.perf_counter() - began, model.first_list)
