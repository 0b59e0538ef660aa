"""The data that jobs run on, by name."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.job import DATA, Job, Work
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.scenario import Scenario
from simulator.scenario_file import load_scenario

SIZES = {"10k users": 10_000, "100k users": 100_000, "1M users": 1_000_000}
TABLES: dict[str, dict[str, Any]] = {
    "twitter_1month": {
        "edges": DATA / "twitter_1month/train.tsv",
        "users": DATA / "twitter_1month/communities.csv",
    },
    "facebook": {"edges": DATA / "facebook/facebook_combined.txt.gz", "directed": False},
    "conover2010": {"posts": DATA / "conover2010/posts.csv.gz"},
    **{name: {"synthetic": {"users": users}} for name, users in SIZES.items()},
}


def load(data: str, **changes: Any) -> tuple[Scenario, Dataset]:
    settings = load_scenario({"data": TABLES[data]}, changes)
    return settings, load_dataset(settings.data)


def at_size(name: str, size: str, prepare: Callable[[str], Work], **options: Any) -> Job:
    """A job on a synthetic population. A large one runs once, after a small one as a warm-up."""
    if size == "10k users":
        return Job(f"{name}, {size}", partial(prepare, size), repeats=3, **options)

    def after_warm_up() -> Work:
        prepare("10k users")()
        return prepare(size)

    return Job(f"{name}, {size}", after_warm_up, repeats=1, warm_up=False, large=True, **options)


def command(*arguments: object) -> Work:
    """The whole `weakties` process."""
    line = [sys.executable, "-m", "simulator", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)
