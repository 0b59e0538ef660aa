"""Runs on Dask's workers, which need no disk in common with this machine."""

import pickle
import sys
import warnings
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from uuid import uuid4

from recommenders import InputError
from simulator.data.dataset import Dataset
from simulator.experiments.results import versions
from simulator.experiments.sweep import identity, worker
from simulator.experiments.sweep.plan import Plan, Run
from simulator.experiments.sweep.pool import Pool, WorkerLost
from simulator.experiments.sweep.worker import Failed, Outcome

try:
    import distributed
except ImportError:
    raise InputError("a scheduler needs Dask. Install it: pip install 'weakties[dask]'") from None


class Cluster(Pool):
    """Workers may come and go while the sweep runs."""

    def __init__(self, scheduler: Any, plan: Plan) -> None:
        self._threads: dict[str, int] = {}
        self._opened = ExitStack()
        try:
            self._client = distributed.Client(scheduler, set_as_default=False, timeout=15)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        self._opened.enter_context(self._client)
        self._send_own_code(plan)

    def _send_own_code(self, plan: Plan) -> None:
        sources = identity.own_sources(
            [
                kind
                for kind in plan.own_classes
                if not identity.is_installed(sys.modules[kind.__module__])
            ]
        )
        if not sources:
            return
        name = f"weakties-{uuid4().hex}"
        self._client.register_plugin(_OwnCode(sources), name=name)
        self._opened.callback(self._client.unregister_worker_plugin, name)

    def workers(self) -> list[str]:
        if self._client.status != "running":
            raise InputError("the scheduler has gone. Run this again to go on from here.")
        self._threads = self._client.nthreads()
        return list(self._threads)

    def submit(self, name: Any, run: Run, dataset: Dataset | None) -> Future[Outcome]:
        # Packed by hand: Dask would unpack a user's class on the scheduler, which lacks it.
        packed = pickle.dumps((run, dataset, self._threads[name]))
        place = {"workers": [name], "allow_other_workers": True}
        with warnings.catch_warnings():
            # Dask warns of large tasks. Ours carry the data once a worker, and outlive its loss.
            warnings.filterwarnings("ignore", "Sending large graph")
            task = self._client.submit(_perform, packed, versions(), pure=False, **place)
        future: Future[Outcome] = Future()

        def finish(task: Any) -> None:
            try:
                future.set_result(task.result())
            except (distributed.KilledWorker, CancelledError):
                future.set_exception(WorkerLost("its worker was lost"))
            except Exception as error:
                future.set_result(Failed(f"{type(error).__name__}: {error}"))
            task.release()

        task.add_done_callback(finish)
        return future

    def close(self) -> None:
        self._opened.close()


class _OwnCode(distributed.WorkerPlugin):
    """Makes the user's modules importable on each worker, those that join later too."""

    def __init__(self, sources: dict[str, bytes]) -> None:
        self._sources = sources

    def setup(self, worker: Any) -> None:
        self._folder = Path(worker.local_directory, uuid4().hex)
        for name, source in self._sources.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(source)
            # An earlier sweep may have left an earlier version of it.
            module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            sys.modules.pop(module, None)
        sys.path.insert(0, str(self._folder))

    def teardown(self, worker: Any) -> None:
        sys.path.remove(str(self._folder))


def _perform(packed: bytes, wanted: dict[str, str]) -> Outcome:
    for library, found in versions().items():
        if found != wanted.get(library):
            return Failed(f"a worker has {library} {found}, and not {wanted.get(library)} as here.")
    return worker.perform(*pickle.loads(packed))
