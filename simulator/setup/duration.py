"""An estimate of a run's time, so that one that will take hours can say so at the start."""

from typing import NamedTuple

import numpy as np

from recommenders.components.duration import LONG, Times, added, cache_misses
from recommenders.kernels.cascades import Channel, relays_of
from recommenders.kernels.compiled import as_input, rows_of
from recommenders.randomness import stream
from simulator.data.dataset import Dataset
from simulator.diffusion.schedule import Schedule
from simulator.scenario import Scenario
from simulator.setup.footprint import accepted_links

FEWER_STEPS = "Lower steps"
# Seconds of one core. A step has some work whatever its size, and some for each link.
_STEP, _LINK = 0.004, 2.2e-7
# A post's way to one follower is found once, and then again for each of its hashtags.
_SENDING, _SENDING_A_HASHTAG = 4e-9, 7e-9
_SENDINGS_TO_SAMPLE = 3e8


class Estimate(NamedTuple):
    first_lists: Times
    """The runs of a sweep may share them."""
    rest: Times

    @property
    def total(self) -> Times:
        return added((times, 1) for times in self)


def time_needs(settings: Scenario, dataset: Dataset, schedule: Schedule, cores: int) -> Estimate:
    graph, when, steps = dataset.graph.among_present, settings.intervention, settings.steps
    steps_on = when.count_on(steps) * (settings.recommender.name != "none")
    changing = steps if settings.organic or settings.unfollowing.name != "none" else steps_on
    links = graph.follows.nnz
    if settings.unfollowing.name == "none":
        links += min(accepted_links(settings, dataset) / 2, graph.user_count**2)
    # About half of this work is spread over the cores.
    step = links * _LINK * cache_misses(graph.user_count) * (1 + 1 / cores) / 2

    def spread(times: Times, number: int) -> Times:
        # No setting of a part is to blame unless the part dwarfs the rest of a step.
        return added(
            (
                {remedy if seconds > 10 * (_STEP + step) * cores else FEWER_STEPS: seconds},
                number / cores,
            )
            for remedy, seconds in times.items()
        )

    share, recorded = when.treated * settings.activity.share, steps // settings.record.every + 1
    first, later = (settings.recommender.core_seconds(graph, share, each) for each in (False, True))
    cascades = {
        "Lower attention.repost": cascade_seconds(settings, dataset, schedule, LONG / 10 / recorded)
    }
    rest = [
        {FEWER_STEPS: steps * _STEP + (changing + 1) * step},
        spread(settings.reranker.learning_seconds(settings.recommender, graph), min(steps_on, 1)),
        spread(later, max(steps_on - 1, 0)),
        spread(cascades, recorded),
    ]
    return Estimate(spread(first, min(steps_on, 1)), added((times, 1) for times in rest))


def cascade_seconds(
    settings: Scenario, dataset: Dataset, schedule: Schedule, negligible: float = 0
) -> float:
    """One core's seconds for a step's reposts by chance, from following a sample of the posts."""
    graph, corpus, attention = dataset.graph, dataset.corpus, settings.attention
    if corpus is None or not attention.repost:
        return 0
    posts = np.flatnonzero(schedule.at(1).published)
    hashtags = np.diff(corpus.tags.indptr)[posts]
    each = (_SENDING + _SENDING_A_HASHTAG * hashtags) * cache_misses(graph.user_count)
    if each.sum() * graph.follows.nnz <= negligible:
        # Even posts that reached everyone would not count.
        return 0
    size = int(np.clip(_SENDINGS_TO_SAMPLE / graph.follows.nnz, 16, 2000))
    key = stream(settings.seed, "estimate")
    sample = np.random.default_rng(key).permutation(posts)[:size]
    travel = rows_of(graph.followers), as_input(corpus.authors, np.int32), rows_of(corpus.reposters)
    channel = Channel(
        *travel,
        float(attention.read),
        key,
        float(attention.repost),
        stream(settings.seed, "estimate", 1),
    )
    return float(relays_of(channel, sample).sendings[sample].mean() * each.sum())
