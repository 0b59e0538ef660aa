"""Whole sweeps on conover2010, as the command runs them."""

import os
import shutil
from functools import partial

from benchmarks import inputs
from benchmarks.job import Job, Work


def _sweep(*options: str, threads: int | None = None) -> Work:
    if threads:
        os.environ["WEAKTIES_THREADS"] = str(threads)

    def work(*options: str) -> None:
        # A sweep would use the runs of the last one again.
        shutil.rmtree("outputs", ignore_errors=True)
        inputs.command("sweep", "weak_ties", *options)()

    # A small one compiles the kernels.
    work("--set=data.synthetic.users=200", "--set=sweep.replicates=1", "--workers=1")
    return partial(work, *inputs.set_data("conover2010"), *options)


JOBS = [
    Job(
        "weakties sweep weak_ties: conover2010, 5 strengths, 5 replicates",
        _sweep,
        target=540,
        repeats=1,
        warm_up=False,
    ),
    Job(
        "the same on two workers",
        partial(_sweep, "--workers=2", threads=2),
        rival=("one single-threaded worker", partial(_sweep, "--workers=1", threads=1)),
        repeats=1,
        warm_up=False,
        large=True,
    ),
]
