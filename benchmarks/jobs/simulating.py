"""Diffusion, whole steps and whole runs, on ordinary networks and on awkward ones."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS, Links
from recommenders.structure.clustering import clustering_complement
from simulator.data.dataset import Dataset
from simulator.diffusion.corpus import incidence
from simulator.diffusion.schedule import Attention, Due
from simulator.diffusion.spread import Spread
from simulator.experiments.run_report import write_run_report
from simulator.experiments.running import run
from simulator.model import SocialNetwork

POSTS = inputs.TABLES["conover2010"]["posts"]
Reshape = Callable[[Dataset], Dataset]


def _with_celebrity(dataset: Dataset) -> Dataset:
    """Half of all users follow the first."""
    fans = np.arange(1, dataset.graph.user_count, 2, dtype=np.int32)
    return replace(dataset, graph=dataset.graph.with_links(Links(fans, np.zeros_like(fans))))


def _with_trend(dataset: Dataset) -> Dataset:
    """Half of all posts carry the first hashtag."""
    assert dataset.corpus is not None
    tags, half = dataset.corpus.tags, np.arange(0, len(dataset.corpus), 2)
    tags = tags + incidence(half, np.zeros_like(half), tags.shape)
    return replace(dataset, corpus=replace(dataset.corpus, tags=tags))


def _diffuse(data: str, reshape: Reshape = replace) -> Work:
    dataset = reshape(inputs.load(data)[1])
    graph, corpus = dataset.graph, dataset.corpus
    assert corpus is not None
    due = Due(*np.ones((2, len(corpus)), bool))
    return lambda: Spread(
        replace(graph), replace(corpus), due, corpus.reposters, Attention()
    ).measures()


def _step(data: str, reshape: Reshape = replace, after: int = 0) -> Work:
    settings, dataset = inputs.load(data, reranker="community_gini", steps=after + 5)
    model = SocialNetwork(settings, dataset=reshape(dataset))
    for _ in range(after):
        model.step()
    return model.step


def _run_command(data: str, steps: int = 1) -> Work:
    table = inputs.TABLES[data]
    source = f"posts={POSTS}" if "posts" in table else f"synthetic.users={inputs.SIZES[data]}"
    changes = ["--set", f"data.{source}", "--set", f"steps={steps}"]
    return inputs.command("run", "quickstart", *changes, "--overwrite")


def _recommend_command() -> Work:
    edges = inputs.TABLES["twitter_1month"]["edges"]
    return inputs.command("recommend", edges, "--out", "lists.csv", "--overwrite")


def _run_in_python() -> Work:
    return lambda: run("quickstart", {"data.posts": POSTS}, overwrite=True)


def _report() -> Work:
    results = run("quickstart", out=Path("results"))
    return lambda: write_run_report(results)


def _pool(data: str) -> Work:
    graph = inputs.load(data)[1].graph
    return lambda: RECOMMENDERS.build("bm25").recommend(graph, 100)


def _triangles(data: str) -> Work:
    graph = inputs.load(data)[1].graph
    return lambda: clustering_complement(graph)


def _on_one_thread(prepare: Callable[[str], Work], data: str) -> Work:
    os.environ["WEAKTIES_THREADS"] = "1"
    return prepare(data)


JOBS = [
    Job("weakties --help", partial(inputs.command, "--help")),
    Job("weakties recommend, twitter_1month", _recommend_command, repeats=3),
    Job("diffusion, conover2010", partial(_diffuse, "conover2010"), target=0.15),
    Job(
        "weakties run, conover2010, 20 steps",
        partial(_run_command, "conover2010", 20),
        target=45,
        repeats=2,
    ),
    Job("the same from Python", _run_in_python, repeats=1),
    Job("a run's report", _report, repeats=2),
    *(
        Job(
            f"{name}, 100k users",
            partial(prepare, "100k users"),
            rival=("one thread", partial(_on_one_thread, prepare, "100k users")),
            repeats=3,
            large=True,
        )
        for name, prepare in {
            "pool of 100": _pool,
            "diffusion": _diffuse,
            "clustering": _triangles,
        }.items()
    ),
    *(inputs.at_size("a step", size, _step) for size in inputs.SIZES),
    inputs.at_size("weakties run, one step", "1M users", _run_command),
    inputs.at_size(
        "a step, one user with 500k followers", "1M users", partial(_step, reshape=_with_celebrity)
    ),
    inputs.at_size(
        "diffusion, one hashtag on half the posts",
        "100k users",
        partial(_diffuse, reshape=_with_trend),
    ),
    Job(
        "step 101, conover2010",
        partial(_step, "conover2010", after=100),
        repeats=1,
        warm_up=False,
        large=True,
    ),
]
