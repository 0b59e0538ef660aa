"""What a run derives from its data before the first step, and the checks that go with it."""

import numpy as np
import pandas as pd

from recommenders import Communities, Graph, InputError
from recommenders.components.memory import require_memory
from simulator.data.dataset import Dataset
from simulator.data.tabular.times import are_dates, span
from simulator.diffusion.schedule import Diffusion, Schedule
from simulator.scenario import Scenario
from simulator.setup.footprint import memory_needs


def given_communities(dataset: Dataset) -> Communities | None:
    given = dataset.users.get("community")
    return Communities.given(given) if given is not None and given.notna().any() else None


def find_communities(settings: Scenario, dataset: Dataset) -> Communities:
    """The users table's own partition, or else seeded Louvain on the starting network."""
    search = settings.communities
    given = given_communities(dataset)
    return given or Communities.detect(dataset.graph, settings.seed, search.cover, search.most)


def check(settings: Scenario, dataset: Dataset, communities: Communities) -> Schedule | None:
    """Raise InputError if the scenario cannot run on this data. Returns its posts' schedule."""
    settings.reranker.check(communities)
    rules = [settings.activity, settings.acceptance, settings.unfollowing]
    for rule in [*rules, *settings.organic.values()]:
        rule.check(dataset)
    require_memory(memory_needs(settings, dataset))
    return _schedule(settings, dataset)


def _schedule(settings: Scenario, dataset: Dataset) -> Schedule | None:
    corpus, start = dataset.corpus, dataset.start_time
    if corpus is None:
        return None
    if start is None and not dataset.links_from_posts and corpus.times is not None and len(corpus):
        # A network that is not cut by time, such as a crawl of followers, precedes its posts.
        start = float(corpus.times.min())
    if (
        settings.diffusion != Diffusion()
        and start is not None
        and corpus.times is not None
        and are_dates(corpus.times) != are_dates(np.array([start]))
    ):
        raise InputError(
            f"[diffusion] picks posts by time, but the network is cut at {start:g} and the "
            f"posts have {span(corpus.times)}. Give both dates, or neither."
        )
    return Schedule(settings.diffusion, corpus, start, settings.steps)


def groups_by_size(dataset: Dataset) -> pd.Categorical:
    """Each user's group, with the largest first among the categories."""
    given = dataset.users.get("group", pd.Series([None] * dataset.graph.user_count, dtype="str"))
    sizes = given.astype("string").value_counts().sort_index()
    return pd.Categorical(given, list(sizes.sort_values(ascending=False, kind="stable").index))


def new_in_future(dataset: Dataset) -> Graph:
    """The real later links that the starting network does not have."""
    start = dataset.graph
    return Graph.from_links(
        start.labels, dataset.future[~start.has(dataset.future)], start.directed
    )
