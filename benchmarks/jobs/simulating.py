"""Whole steps and whole runs: BM25, `community_gini`, acceptance, diffusion and all measures."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks import inputs
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS
from recommenders.structure.clustering import clustering_complement
from simulator.workflows.running import run

POSTS = inputs.TABLES["conover2010"]["posts"]
_AWKWARD = [
    *["1M users + celebrity", "1M users + trend", "1M users + 300 communities"],
    *["conover2010 + 100 steps", "10k users + 100 steps"],
]


def _step(data: str, recommender: str = "bm25") -> Work:
    return inputs.model(data, recommender=recommender, reranker="community_gini").step


def _run_command(data: str, steps: int = 1) -> Work:
    changes = [*inputs.set_data(data), f"--set=steps={steps}"]
    return inputs.command("run", "quickstart", *changes, "--overwrite")


def _run_in_python() -> Work:
    return lambda: run("quickstart", {"data.posts": POSTS}, overwrite=True)


def _lists(choice: str, size: int, data: str) -> Work:
    graph = inputs.load(data).dataset.graph
    return lambda: RECOMMENDERS.build(choice).recommend(graph, size)


def _triangles(data: str) -> Work:
    graph = inputs.load(data).dataset.graph
    return lambda: clustering_complement(graph)


def _diffuse(data: str) -> Work:
    spread = inputs.model(data, steps=0).spread
    assert spread is not None
    return lambda: replace(spread).measures()


def _on_one_thread(prepare: Callable[[str], Work], data: str) -> Work:
    os.environ["WEAKTIES_THREADS"] = "1"
    return prepare(data)


_KERNELS: dict[str, Callable[[str], Work]] = {
    "bm25's pools of 100": partial(_lists, "bm25", 100),
    "user_knn": partial(_lists, "user_knn", 10),
    "sampled walks": partial(_lists, "money:budget=2000", 10),
    "diffusion": _diffuse,
    "clustering": _triangles,
}

JOBS = [
    Job("weakties --help", partial(inputs.command, "--help")),
    Job(
        "weakties run, conover2010, 20 steps",
        partial(_run_command, "conover2010", 20),
        target=45,
        repeats=2,
    ),
    Job("the same from Python", _run_in_python, repeats=1),
    *inputs.on(["conover2010", *inputs.SIZES, *_AWKWARD], "a step", _step, repeats=1),
    *inputs.on(["100k users"], "a step without a recommender", partial(_step, recommender="none")),
    *inputs.on(inputs.SIZES, "weakties run, one step", _run_command, repeats=1, warm_up=False),
    *(
        job
        for name, prepare in _KERNELS.items()
        for job in inputs.on(
            ["100k users"],
            f"two threads, {name}",
            prepare,
            ("one thread", partial(_on_one_thread, prepare)),
        )
    ),
]
