"""The data sets that jobs run on, by name, and jobs on each of them."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks import shapes
from benchmarks.job import DATA, STORE, Job, Work
from recommenders import Communities
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.data.writing import atomically, write_long_csv
from simulator.model import SocialNetwork
from simulator.setup.preparation import find_communities
from simulator.setup.scenario_file import load_scenario

SIZES = {"10k users": 10_000, "100k users": 100_000, "1M users": 1_000_000}
TABLES: dict[str, dict[str, Any]] = {
    "twitter_1month": {
        "edges": DATA / "twitter_1month/train.tsv",
        "users": DATA / "twitter_1month/communities.csv",
    },
    "facebook": {"edges": DATA / "facebook/facebook_combined.txt.gz", "directed": False},
    "collegemsg": {"edges": DATA / "collegemsg/CollegeMsg.txt.gz", "directed": False},
    "conover2010": {"posts": DATA / "conover2010/posts.csv.gz"},
    "conover2010 cut": {
        "posts": DATA / "conover2010/posts.csv.gz",
        "users": DATA / "conover2010/users.csv",
        "start": 0.7,
    },
    **{name: {"synthetic": {"users": users}} for name, users in SIZES.items()},
}
"""Any of these may be followed by a shape, as in `1M users + celebrity`."""


class Start(NamedTuple):
    dataset: Dataset
    communities: Communities


def stored(name: str, write: Callable[[Path], object]) -> Path:
    """A file that `write` makes once, for all the jobs that need it."""
    path = Path(os.environ[STORE]) / name
    if not path.exists():
        with atomically(path) as unfinished:
            write(unfinished)
    return path


def load(data: str) -> Start:
    """A data set of `TABLES`. Generating a million users and their communities is done once."""
    path = stored(f"{data}.pickle", lambda path: path.write_bytes(pickle.dumps(_make(data), 5)))
    with path.open("rb") as file:
        return pickle.load(file)


def _make(data: str) -> Start:
    plain, _, shape = data.partition(" + ")
    if shape:
        return Start(*shapes.SHAPES[shape](*load(plain)))
    settings = load_scenario({"data": TABLES[data]})
    dataset = load_dataset(settings.data)
    return Start(dataset, find_communities(settings, dataset))


def model(data: str, **changes: Any) -> SocialNetwork:
    dataset, communities = load(data)
    return SocialNetwork(rng=1, dataset=dataset, communities=communities, **changes)


def edge_list(data: str) -> Path:
    """The starting network as CSV."""

    def write(path: Path) -> None:
        graph = load(data).dataset.graph
        links = graph.links()
        ends = {"source": graph.labels[links.sources], "target": graph.labels[links.targets]}
        write_long_csv(pd.DataFrame(ends), path)

    return TABLES[data].get("edges") or stored(f"{data}.csv", write)


def set_data(data: str) -> list[str]:
    """The options that give a command this data."""
    table = {"synthetic.users": SIZES[data]} if data in SIZES else TABLES[data]
    return [f"--set=data.{key}={value}" for key, value in table.items()]


def command(*arguments: object) -> Work:
    """The whole `weakties` process."""
    line = [sys.executable, "-m", "weakties", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def on(
    data_sets: Iterable[str],
    name: str,
    prepare: Callable[[str], Work],
    rival: tuple[str, Callable[[str], Work]] | None = None,
    **options: Any,
) -> list[Job]:
    """One job on each data set: `prepare` takes its name. From 100k users on it is `large`."""

    def job(data: str) -> Job:
        large = data.startswith(("100k", "1M"))
        repeats = 1 if data.startswith("1M") else 3
        timing: dict[str, Any] = {"repeats": repeats, "warm_up": not large, **options}

        def on_data(prepare: Callable[[str], Work]) -> Work:
            if large and options.get("warm_up", True):
                prepare("10k users")()
            return prepare(data)

        other = rival and (rival[0], partial(on_data, rival[1]))
        return Job(name, partial(on_data, prepare), data=data, rival=other, large=large, **timing)

    return [job(data) for data in data_sets]
