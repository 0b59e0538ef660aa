"""Where runs are computed: the contract, and the workers of this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

from simulator.data.dataset import Dataset
from simulator.experiments.sweep import worker
from simulator.experiments.sweep.plan import Run
from simulator.experiments.sweep.worker import Outcome
from simulator.setup.imports import import_without_gc


class WorkerLost(Exception):
    """The process died while it had a run."""


class Pool(ABC):
    @abstractmethod
    def workers(self) -> Sequence[Hashable]:
        """Those that there are now. Each gets one run at a time."""

    @abstractmethod
    def submit(self, name: Any, run: Run, dataset: Dataset | None) -> Future[Outcome]: ...

    @abstractmethod
    def close(self) -> None:
        """Stop whatever is still running."""


class ThisProcess(Pool):
    """For classes that only this process has, such as a notebook's."""

    def workers(self) -> list[int]:
        return [0]

    def submit(self, name: Any, run: Run, dataset: Dataset | None) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(worker.perform(run, dataset, None))
        return future

    def close(self) -> None:
        worker.forget()


class Processes(Pool):
    """Not a ProcessPoolExecutor: that cannot aim a run at a worker, and one death breaks it.

    Nor one of loky's for each worker: it waits for ever for a worker that is killed while it
    answers, and its workers outlive a killed sweep.
    """

    def __init__(self, count: int, threads: int) -> None:
        self._count, self._threads = count, threads
        self._started: dict[int, tuple[BaseProcess, Connection]] = {}
        self._waiters = ThreadPoolExecutor(count)

    def workers(self) -> range:
        return range(self._count)

    def submit(self, name: Any, run: Run, dataset: Dataset | None) -> Future[Outcome]:
        if name not in self._started or not self._started[name][0].is_alive():
            self._started[name] = _start()
        return self._waiters.submit(_ask, *self._started[name], (run, dataset, self._threads))

    def close(self) -> None:
        for process, _ in self._started.values():
            process.kill()
        self._waiters.shutdown()
        for process, connection in self._started.values():
            process.join()
            connection.close()


def _start() -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,))
    # A spawned process runs the caller's script again, unless there seems to be none.
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    # Ctrl-C reaches every process of the terminal. This one acts on it; a worker is born deaf.
    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_main else None
    try:
        process.start()
    finally:
        sys.modules["__main__"] = script
        if usual is not None:
            signal.signal(signal.SIGINT, usual)
    theirs.close()
    return process, ours


def _ask(process: BaseProcess, connection: Connection, arguments: tuple[Any, ...]) -> Outcome:
    try:
        connection.send(arguments)
        return connection.recv()
    except (EOFError, OSError):
        process.join()
        raise WorkerLost(f"its worker died with exit code {process.exitcode}") from None


def _serve(connection: Connection) -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    import_without_gc("simulator.model")
    while True:
        connection.send(worker.perform(*connection.recv()))


def _die_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
