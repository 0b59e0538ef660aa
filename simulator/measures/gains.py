"""Who gains: the same measures for each band of users, with no users table."""

from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, get_args

import numpy as np

from recommenders import Graph
from recommenders.evaluation.lists import times_shown
from recommenders.kernels.compiled import Array
from simulator.measures.accuracy import accuracy_of_audience
from simulator.measures.collector import Collector, Measure, Row
from simulator.measures.parts import by_part, exposure, means, sums
from simulator.measures.reading import Readers, reading_by_user

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

Partition = Literal["followers", "activity", "newcomers", "community"]

_BANDS = {"bottom 50%": 0.5, "next 40%": 0.9, "next 9%": 0.99, "top 1%": 1.0}
_MEASURES = {
    "followers_gained": Measure(
        "Followers gained", "How many more followers a user has than at the start, on average."
    ),
    "exposure": Measure(
        "Exposure",
        "Their share of the lists' places, over their share of the users with links.",
        of_the_step=True,
    ),
    "ndcg": Measure("nDCG", "The accuracy of the lists that these users get.", of_the_step=True),
    **Readers.measures,
    "users": Measure("Users", "How many of them are present."),
}
_BY = {
    "followers": "by starting followers",
    "activity": "by starting activity",
    "newcomers": "by arrival",
    "community": "by community",
}


class Parts(NamedTuple):
    names: list[str]
    of_user: Array
    """−1 for a user who is in none."""


class Gains(Collector):
    """For each choice in `record.by`, a column for each part of the users."""

    name = "gains"
    section = "Who gains"
    place = 45
    measures: ClassVar = {
        f"{name}_by_{partition}": measure._replace(title=f"{measure.title} {_BY[partition]}")
        for partition in get_args(Partition)
        for name, measure in _MEASURES.items()
    }

    def collect(self, model: "ModelState") -> Row:
        if not model.settings.record.by:
            return {}
        graph, accuracy = model.graph, accuracy_of_audience(model)["ndcg"]
        by_user = {
            "ndcg": accuracy.reindex(range(graph.user_count)).to_numpy(),
            **reading_by_user(model),
        }
        gained = graph.degrees("in") - model.start.degrees("in")
        shown, linked = times_shown(model.lists), model.recommended_on.linked
        row: dict[str, float] = {}
        partitions = model.reuse(_partitions, model.start, model.communities)
        for partition, (names, of_user) in partitions.items():
            count, here = len(names), np.where(graph.present, of_user, -1)
            ratios = {
                "followers_gained": means(here, count, gained),
                "exposure": exposure(of_user, count, shown, linked),
                **{name: means(here, count, values) for name, values in by_user.items()},
                "users": (sums(here, count), np.ones(count)),
            }
            row |= by_part(names, {f"{name}_by_{partition}": ratios[name] for name in _MEASURES})
        return row


def _partitions(model: "ModelState") -> dict[str, Parts]:
    """They rest on the start alone, so that the run does not sort users into them."""
    start = model.start
    make = {
        "followers": lambda: _bands(start.degrees("in"), start.linked),
        "activity": lambda: _bands(_activity(start), start.linked),
        "newcomers": lambda: Parts(
            ["linked at the start", "newcomers"], (~start.linked).astype(int)
        ),
        "community": lambda: _largest_communities(model),
    }
    return {partition: make[partition]() for partition in model.settings.record.by}


def _bands(values: Array, among: Array) -> Parts:
    """Users with equal values stay together, in the lowest band that any of them falls in."""
    limits = np.quantile(values[among], list(_BANDS.values()), method="inverted_cdf")
    return Parts(list(_BANDS), np.where(among, np.searchsorted(limits, values), -1))


def _activity(start: Graph) -> Array:
    """Posts and reposts before the start. Without any, the weight of the links that a user made."""
    if not start.posts:
        return start.follows.sum(axis=1)
    users = np.append(start.posts.authors, start.posts.reposts.users)
    return np.bincount(users, minlength=start.user_count)


def _largest_communities(model: "ModelState") -> Parts:
    communities, first = model.communities, model.dataset.graph
    sizes = np.bincount(communities.of_user[: first.user_count][first.present])
    count = min(model.settings.record.groups, np.count_nonzero(sizes))
    largest = np.argsort(-sizes, kind="stable")[:count]
    place = np.full(communities.count, -1)
    place[largest] = np.arange(len(largest))
    return Parts([communities.names[index] for index in largest], place[communities.of_user])
