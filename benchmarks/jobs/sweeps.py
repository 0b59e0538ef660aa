"""Whole sweeps on conover2010, as the command runs them."""

import os
import shutil
import subprocess
import sys
from functools import partial

from benchmarks.job import DATA, Job, Work


def _sweep(*options: str, threads: int | None = None) -> Work:
    command = [sys.executable, "-m", "simulator", "sweep", "weak_ties"]
    environment = os.environ | ({"WEAKTIES_THREADS": str(threads)} if threads else {})

    def work(*options: str) -> None:
        # A sweep would use the runs of the last one again.
        shutil.rmtree("outputs", ignore_errors=True)
        subprocess.run([*command, *options], env=environment, check=True, capture_output=True)

    # A small one compiles the kernels.
    work("--set=data.synthetic.users=200", "--set=sweep.replicates=1", "--workers=1")
    return partial(work, f"--set=data.posts={DATA / 'conover2010/posts.csv.gz'}", *options)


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
