"""A split inside the starting network, for choices that test links must have no part in."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from recommenders.evaluation.splits import split
from recommenders.posts import numbering
from simulator.data.dataset import Dataset, Population, Roster

TRAINING_SHARE = 0.8


def validation_split(
    population: Population, dataset: Dataset, start: float | datetime, seed: int
) -> Dataset:
    """What the `dataset`, cut at `start`, knows at its start. Its last fifth is the future."""
    links, roster, corpus = population.links, population.roster, dataset.graph.posts
    rows = population.labels.get_indexer(dataset.graph.labels)
    # A user whom only test links name would move the others' numbers, and so a random split.
    kept = np.zeros(len(rows), bool)
    for users in (rows[dataset.graph.present], links.sources, links.targets):
        kept[users] = True
    number = numbering(kept)
    earlier = replace(
        population,
        labels=population.labels[kept],
        links=split(links, start, population.directed, seed).before.renumbered(number),
        test_links=None,
        corpus=None if corpus is None else corpus.renumbered(number[rows], int(kept.sum())),
        users=population.users[kept].reset_index(drop=True),
        roster=roster
        and Roster(roster.first_posts[kept], number[roster.nodes[kept[roster.nodes]]]),
    )
    return earlier.cut(TRAINING_SHARE, seed)
