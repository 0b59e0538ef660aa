"""Whole frontiers, as the commands run them."""

import shutil

from benchmarks import inputs
from benchmarks.job import Job, Work

_STUDY = [f"--reranker={name}" for name in ("clustering", "modularity", "community_gini")]
_OUTPUTS = ["--out=table.csv", "--plot=frontier.png", "--overwrite"]


def _evaluate(data: str, rerankers: list[str]) -> Work:
    options = ["--frontier", *rerankers, *_OUTPUTS]
    # A small one compiles the kernels.
    inputs.command("evaluate", "quickstart", "--set=data.synthetic.users=200", *options)()
    return inputs.command("evaluate", "quickstart", *inputs.set_data(data), *options)


def _sweep() -> Work:
    def work(*options: str) -> None:
        # A sweep would use the runs of the last one again.
        shutil.rmtree("outputs", ignore_errors=True)
        inputs.command("sweep", "frontier", *options)()

    work("--set=data.synthetic.users=200", "--set=sweep.frontier=false", "--workers=1")
    return work


JOBS = [
    *inputs.on(
        ["conover2010", "10k users"],
        "weakties evaluate --frontier, the study's three",
        lambda data: _evaluate(data, _STUDY),
        repeats=1,
        warm_up=False,
    ),
    *inputs.on(
        ["conover2010", "10k users", "100k users"],
        "weakties evaluate --frontier, tradeoff",
        lambda data: _evaluate(data, ["--reranker=tradeoff"]),
        repeats=1,
        warm_up=False,
    ),
    Job("weakties sweep frontier", _sweep, repeats=1, warm_up=False),
]
