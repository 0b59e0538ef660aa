"""Handing runs to workers, so that alike runs follow each other on one."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from time import sleep
from typing import Any

from simulator.experiments.sweep.datasets import Datasets
from simulator.experiments.sweep.plan import Run
from simulator.experiments.sweep.pool import Pool, WorkerLost
from simulator.experiments.sweep.worker import Failed, Finished, NeedsData, Outcome

ATTEMPTS = 3
"""How many workers may die on one run before it counts as failed."""
_SECONDS_BETWEEN_LOOKS = 1


class Queue:
    """Runs in groups that share their data, seed and recommender, and so their first fit."""

    def __init__(self, runs: Iterable[Run]) -> None:
        by_data: dict[str, dict[Any, list[Run]]] = {}
        for run in runs:
            by_data.setdefault(run.data, {}).setdefault(run.first_fit, []).append(run)
        self._untouched = deque(
            # The longest pool of candidates goes first, as the shorter ones are cut from it.
            deque(sorted(group, key=_pool_size, reverse=True))
            for groups in by_data.values()
            # Small groups go last, where they fill the gaps that the large ones leave.
            for group in sorted(groups.values(), key=len, reverse=True)
        )
        self._taken: dict[Hashable, deque[Run]] = {}

    def __bool__(self) -> bool:
        return bool(self._untouched) or any(self._taken.values())

    def take(self, worker: Hashable) -> Run:
        """The next of its own group, or of a new one; at the end, help with the longest."""
        if not self._taken.get(worker):
            self._taken[worker] = (
                self._untouched.popleft() if self._untouched else max(self._taken.values(), key=len)
            )
        return self._taken[worker].popleft()

    def put_back(self, worker: Hashable, run: Run) -> None:
        self._taken[worker].appendleft(run)


def _pool_size(run: Run) -> int:
    return run.settings.reranker.pool_size(run.settings.list_size)


def compute(
    runs: Iterable[Run], datasets: Datasets, pool: Pool
) -> Iterator[tuple[Run, Finished | Failed]]:
    """Each run's outcome, as soon as it has one."""
    queue, deaths = Queue(runs), Counter[str]()
    holds: dict[Hashable, str] = {}
    busy: dict[Future[Outcome], tuple[Hashable, Run]] = {}
    while queue or busy:
        working = {worker for worker, _ in busy.values()}
        for worker in pool.workers():
            if queue and worker not in working:
                run = queue.take(worker)
                # Data travels to a worker once, and is not read from any disk there.
                has_it = holds.get(worker) == run.data
                dataset = None if has_it else datasets.load(run.settings, run.validating)
                holds[worker] = run.data
                busy[pool.submit(worker, run, dataset)] = worker, run
        if not busy:
            sleep(_SECONDS_BETWEEN_LOOKS)
        for future in wait(busy, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
            worker, run = busy.pop(future)
            try:
                outcome = future.result()
            except WorkerLost as loss:
                deaths[run.key] += 1
                given_up = Failed(f"{loss}, {ATTEMPTS} times. Did it run out of memory?")
                outcome = NeedsData() if deaths[run.key] < ATTEMPTS else given_up
            if isinstance(outcome, NeedsData):
                del holds[worker]
                queue.put_back(worker, run)
            else:
                yield run, outcome
