"""The estimates behind the warning of a long job, beside what the jobs take.

    python -m benchmarks.estimates "10k users" "100k users"

Times are the processor's, on one thread. Lists that would take minutes are made for a sample.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import inputs
from benchmarks.job import STORE
from recommenders import RECOMMENDERS
from recommenders.base import Fitted
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import already_warned
from simulator.calibration.calibrating import calibrate, seconds_for
from simulator.data.loading import load_dataset
from simulator.diffusion.spread import Spread
from simulator.model import SocialNetwork
from simulator.setup.duration import cascade_seconds, time_needs
from simulator.setup.scenario_file import load_scenario

MODELS = "bm25 user_knn item_knn pagerank money katz money:budget=2000 imf:factors=64"
MODELS += " imf:factors=64,shortlist=200 lambdamart"
MODELS += " gf_cf gf_cf:factors=64,shortlist=200 simclusters knn_bandit knn_bandit:budget=100"
MODELS += " rp3beta twittomender centroid centroid:terms=20,budget=100 topic_authority"
MOST_SECONDS = 100
Row = tuple[str, float, float]


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def recommending(data: str) -> Iterator[Row]:
    graph = inputs.load(data).dataset.graph.among_present
    allowed, count = CandidateFilter.for_links(graph), graph.user_count
    for model in map(RECOMMENDERS.build, MODELS.split()):
        fitting, estimate = (sum(model.core_seconds(graph, share).values()) for share in (0, 1))
        if fitting < MOST_SECONDS:
            # Whole blocks of users, as when everyone is scored.
            sample = min(count, max(256, int(count * 30 / estimate) // 256 * 256))
            began = time.process_time()
            fitted = Fitted.of(model, graph, 0)
            fitting = time.process_time() - began
            lists = seconds(partial(fitted.top, 10, allowed, np.arange(sample)))
            yield str(model), estimate, fitting + lists * count / sample


def running(data: str) -> Iterator[Row]:
    dataset, schedule = inputs.load(data).dataset, inputs.model(data, steps=0).post_schedule
    estimate = sum(time_needs(load_scenario({"steps": 5}), dataset, schedule, 1).total.values())
    if estimate < MOST_SECONDS:
        yield "5 steps", estimate, seconds(inputs.model(data, steps=5).run_model)
    if dataset.corpus is None:
        return
    for chance in (0.05, 0.2, 1):
        settings = load_scenario({"attention": {"repost": chance}})
        estimate = cascade_seconds(settings, dataset, schedule)
        due = schedule.at(1)
        # Posts travel apart, so every so-manyth stands for all.
        every = int(estimate / 10) + 1
        due = replace(due, published=due.published & (np.arange(len(due.published)) % every == 0))
        corpus, groups = dataset.corpus, np.full(dataset.graph.user_count, -1)
        spread = Spread(dataset.graph, corpus, due, corpus.reposters, settings.attention, groups)
        yield (
            f"attention.repost={chance}",
            estimate,
            every * seconds(partial(getattr, spread, "counts")),
        )


def calibrating(data: str) -> Iterator[Row]:
    settings = load_scenario({"data": inputs.TABLES[data] | {"start": 0.8}, "steps": 10})
    estimate = seconds_for(load_dataset(settings.seeded_data), settings.steps, replicates=3)
    if data in inputs.SIZES and estimate < MOST_SECONDS:
        with TemporaryDirectory() as out:
            yield (
                "calibrating",
                estimate,
                seconds(partial(calibrate, settings, out=out, replicates=3)),
            )


def main() -> None:
    os.environ["WEAKTIES_THREADS"] = "1"
    with TemporaryDirectory() as store, already_warned():
        os.environ.setdefault(STORE, store)
        # Kernels are loaded on a small network.
        for name in MODELS.split():
            SocialNetwork({"data": {"synthetic": {"users": 200}}}, recommender=name).step()
        print("| job | data | estimate, s | measured, s | ratio |\n|---|---|--:|--:|--:|")
        for data in sys.argv[1:] or ["10k users"]:
            for jobs in (recommending, running, calibrating):
                for title, estimate, measured in jobs(data):
                    cells = f"{estimate:,.1f} | {measured:,.1f} | {estimate / measured:.2f}"
                    print(f"| {title} | {data} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
