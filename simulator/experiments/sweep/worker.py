"""What a worker does with a run, here or on a cluster."""

import gc
import os
import threading
import time
import traceback
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from recommenders import Communities, InputError
from simulator.data.dataset import Dataset
from simulator.experiments.sweep.plan import Run
from simulator.platform.service import FirstFit
from simulator.setup import preparation


@dataclass(frozen=True)
class Finished:
    metrics: dict[str, list[Any]]
    measures: dict[str, dict[str, str]]
    user_metrics: pd.DataFrame | None
    seconds: float


@dataclass(frozen=True)
class Failed:
    error: str
    traceback: str = ""


class NeedsData:
    """The answer of a worker that was sent a run without its data, and does not hold it."""


Outcome = Finished | Failed | NeedsData


@dataclass
class _Held:
    """What the latest run leaves for the next."""

    digest: str
    dataset: Dataset
    communities: dict[Any, Communities] = field(default_factory=dict)
    first_fit: FirstFit = field(default_factory=FirstFit)


_held: list[_Held] = []
# Two sweeps may share one of Dask's workers.
_one_at_a_time = threading.Lock()


def forget() -> None:
    with _one_at_a_time:
        _held.clear()


def perform(run: Run, dataset: Dataset | None, threads: int | None) -> Outcome:
    """`threads` is None in the caller's own process, which keeps its own limits."""
    with _one_at_a_time:
        if not _held or _held[0].digest != run.data:
            _held.clear()
            if dataset is None:
                return NeedsData()
            _held.append(_Held(run.data, dataset))
        if threads:
            os.environ["WEAKTIES_THREADS"] = str(threads)
        try:
            with threadpool_limits(threads):
                return _simulate(run, _held[0])
        except InputError as error:
            return Failed(str(error))
        except (Exception, SystemExit) as error:
            return Failed(f"{type(error).__name__}: {error}", traceback.format_exc())
        finally:
            # A model and its agents refer to each other, so only the collector frees them.
            gc.collect()


def _simulate(run: Run, held: _Held) -> Finished:
    # The process that plans a sweep, or draws its report, has no use for Mesa.
    from simulator.model import SocialNetwork

    began, settings = time.perf_counter(), run.settings
    search = (settings.communities, settings.seed)
    if search not in held.communities:
        held.communities = {search: preparation.find_communities(settings, held.dataset)}
    model = SocialNetwork(
        settings,
        dataset=held.dataset,
        communities=held.communities[search],
        first_fit=held.first_fit,
    )
    model.run_model()
    metrics = {
        str(name): column.astype(object).where(column.notna(), None).tolist()
        for name, column in model.metrics.items()
    }
    users = model.user_metrics if settings.record.users else None
    return Finished(metrics, model.measures, users, time.perf_counter() - began)
