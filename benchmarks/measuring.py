"""Timing one job in a process of its own, so that its peak memory is its alone."""

import importlib
import multiprocessing
import os
import resource
import sys
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from benchmarks import inputs, jobs
from benchmarks.job import Job

Result = TypeVar("Result")


def jobs_of(area: str) -> list[Job]:
    return importlib.import_module(f"{jobs.__name__}.{area}").JOBS


def make_input(data: str) -> None:
    inputs.load(data)


def measure(area: str, index: int, rival: bool) -> tuple[float, float]:
    """Seconds, and the peak memory in MiB of this process or its largest child."""
    job = jobs_of(area)[index]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        work = job.rival[1]() if rival and job.rival else job.prepare()
        if job.warm_up:
            work()
        seconds = min(timeit.repeat(work, "import gc; gc.enable()", number=1, repeat=job.repeats))
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def apart(function: Callable[..., Result], *arguments: object) -> Result:
    """A new process inherits this one's peak memory, so all work is kept out of this one."""
    context = multiprocessing.get_context("forkserver")
    # Importing takes longer than most jobs do.
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(function, *arguments).result()
