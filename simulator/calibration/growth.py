"""How the starting network grows: in the real future, or under organic rules."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from recommenders import Communities, Graph, InputError, Links
from recommenders.graph import count_shared
from recommenders.structure.clustering import clustering_complement
from recommenders.structure.gini import gini
from recommenders.structure.modularity import modularity_complement
from simulator.behaviour.organic import Newcomers
from simulator.calibration.fitting import Tables
from simulator.data.dataset import Dataset
from simulator.diffusion.schedule import time_slices
from simulator.diffusion.spread import share
from simulator.model import SocialNetwork

MEASURES = {
    "links": "Links",
    "linked_users": "Users with links",
    "in_degree_gini": "Inequality of followers",
    "out_degree_gini": "Inequality of followees",
    "clustering": "Clustering",
    "modularity": "Modularity",
    "closing_share": "New links that close a triangle",
    "crossing_share": "New links across communities",
}
MOST_NEW_LINKS = 100_000_000
MOST_NEWCOMERS = 5_000_000

Step = tuple[Graph, Links]
"""The network after a step, and the links that the step made."""


def only_linked(graph: Graph, spare: int = 0) -> Graph:
    """The users with links, numbered anew, and after them `spare` users without any."""
    links, number = graph.links(), (np.cumsum(graph.linked) - 1).astype(np.int32)
    labels = pd.RangeIndex(graph.linked.sum() + spare)
    return Graph.from_links(
        labels, Links(number[links.sources], number[links.targets]), graph.directed
    )


def with_newcomers(communities: Communities, start: Graph) -> Communities:
    """The communities of the users with links, and one more for all who join later."""
    of_user = np.full(start.user_count, communities.count, np.int32)
    of_user[start.linked] = communities.of_user
    return Communities(of_user, [*communities.names, "newcomers"])


def real_steps(dataset: Dataset, cut: float, steps: int) -> Iterator[Step]:
    graph, future = dataset.graph, dataset.future
    assert future.times is not None
    step_of = np.maximum(time_slices(future.times, cut, steps), 1)
    for step in range(1, steps + 1):
        made = future[step_of == step]
        made = made[~graph.has(made)].distinct(graph.directed)
        graph = graph.with_links(made)
        yield graph, made


def without_future(dataset: Dataset, tables: Tables, steps: int) -> Dataset:
    """The starting network, with more blank users than can join.

    The data's own users without links would tell the model how many really joined.
    """
    linked = users = float(dataset.graph.linked.sum())
    links = 0.0
    for step in range(steps):
        rates = {name: t["rate"] * (1 - t["fade"]) ** step for name, t in tables.items()}
        links += users * sum(rate * tables[name].get("links", 1) for name, rate in rates.items())
        users *= 1 + rates.get(Newcomers.name, 0)
        if links > MOST_NEW_LINKS or users - linked > MOST_NEWCOMERS:
            raise InputError(
                f"at the fitted pace, over {MOST_NEW_LINKS:,} links or {MOST_NEWCOMERS:,} users "
                "would come before the real future ends. Raise data.start, or check the last times."
            )
    joining = users - linked
    # Early chance compounds, so the spread is wider than Poisson's.
    graph = only_linked(dataset.graph, math.ceil(joining + 8 * (joining * users / linked) ** 0.5))
    blank = pd.DataFrame(index=graph.labels)
    return Dataset(graph, Links.none(), None, None, blank, dataset.provenance)


def simulated_steps(
    dataset: Dataset, communities: Communities, tables: Tables, steps: int, seed: int
) -> Iterator[Step]:
    scenario = {
        "seed": seed,
        "steps": steps,
        "list_size": 1,
        "intervention": {"last_step": 0},
        "organic": tables,
        "record": {"every": steps},
    }
    model = SocialNetwork(scenario, dataset=dataset, communities=communities)
    for step in range(1, steps + 1):
        model.step()
        yield model.graph, model.history.added(range(step, step + 1))


def measure_growth(start: Graph, steps: Iterable[Step], communities: Communities) -> pd.DataFrame:
    """MEASURES for step 0 and after each step. The two shares count all new links so far."""
    rows, before, community = [_measure(start, communities)], start, communities.of_user
    new = closing = among_starters = crossing = 0
    for graph, made in steps:
        new += len(made)
        closing += int(np.count_nonzero(count_shared(before.neighbours("both"), made)))
        made = made[start.linked[made.sources] & start.linked[made.targets]]
        among_starters += len(made)
        crossing += int((community[made.sources] != community[made.targets]).sum())
        shares = {
            "closing_share": share(closing, new),
            "crossing_share": share(crossing, among_starters),
        }
        rows.append(_measure(graph, communities) | shares)
        before = graph
    return pd.DataFrame(rows, columns=list(MEASURES)).rename_axis("step")


def _measure(graph: Graph, communities: Communities) -> dict[str, float]:
    return {
        "links": graph.link_count,
        "linked_users": int(graph.linked.sum()),
        "in_degree_gini": gini(graph.degrees("in")[graph.linked]),
        "out_degree_gini": gini(graph.degrees("out")[graph.linked]),
        "clustering": 1 - clustering_complement(graph),
        "modularity": 1 - 2 * modularity_complement(graph, communities),
    }
