"""What is recorded at each step. A Collector with a `name` here is part of every run."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from recommenders import Communities, Links
from recommenders.components.family import Component, Family
from recommenders.kernels.compiled import Array
from recommenders.structure.gini import gini
from recommenders.structure.measures import measure_structure
from simulator.diffusion.spread import share
from simulator.history import RECOMMENDED, UNFOLLOWED

if TYPE_CHECKING:
    from simulator.model import SocialNetwork

Row = Mapping[str, float]


class Measure(NamedTuple):
    title: str
    explanation: str
    """One line, for a reader who has not met it."""


class Collector(Component):
    """Measures the model, and changes nothing in it."""

    section: ClassVar[str] = "Your measures"
    measures: ClassVar[dict[str, Measure]] = {}
    """By column. The columns `name[part]` are all the measure `name`, a line for each part."""
    depends_on: ClassVar[tuple[str, ...]] = ()
    """The model's attributes that it reads, such as `graph`, `lists` and `spread`, if it reads
    nothing else that changes. Its last row then stands while they stay the same objects."""

    @abstractmethod
    def collect(self, model: "SocialNetwork") -> Row:
        """The same columns at every step, with NaN where there is nothing to measure."""


COLLECTORS: Family[Collector] = Family("collector", Collector, __name__, "weakties.collectors")


class Growth(Collector):
    """How many links there are, and how they came and went."""

    name = "growth"
    section = "Growth"
    measures: ClassVar = {
        "links": Measure("Links", "Links in the network after the step."),
        "shown": Measure("Links shown", "Recommendations on all the step's lists."),
        "accepted": Measure("Links accepted", "New links that came from the step's lists."),
        "acceptance_rate": Measure(
            "Acceptance rate", "The share of shown links that were accepted."
        ),
        "weak_tie_share": Measure(
            "Weak ties accepted", "The share of accepted links that join two communities."
        ),
        "organic": Measure("Organic links", "New links that formed without the recommender."),
        "unfollowed": Measure("Links dropped", "Links that went at the step."),
        "added": Measure("Links added", "All new links so far, whether or not they stayed."),
        "linked_users": Measure("Users with links", "Users who follow or are followed."),
    }

    def collect(self, model: "SocialNetwork") -> Row:
        step, history, community = model.steps, model.history, model.communities.of_user
        accepted, shown = history.of(step, RECOMMENDED), int(model.lists.filled.sum())
        crossing = community[accepted.sources] != community[accepted.targets]
        return {
            "links": model.graph.link_count,
            "shown": shown,
            "accepted": len(accepted),
            "acceptance_rate": share(model.accepted.sum(), shown),
            "weak_tie_share": share(crossing.sum(), len(accepted)),
            "organic": len(history.added(range(step, step + 1))) - len(accepted),
            "unfollowed": len(history.of(step, UNFOLLOWED)),
            "added": history.added_count,
            "linked_users": int(model.graph.linked.sum()),
        }


class Accuracy(Collector):
    """How well the lists foresee the links that users really made later."""

    name = "accuracy"
    section = "Accuracy"
    measures: ClassVar = {
        "ndcg": Measure(
            "nDCG", "How near the top of the lists are the links that users really made later."
        ),
        "map": Measure(
            "MAP", "Mean average precision of the lists, against the same real later links."
        ),
        "future_found": Measure(
            "Real future found", "The share of the real later links that the network now has."
        ),
    }

    def collect(self, model: "SocialNetwork") -> Row:
        accuracy = model.accuracy_by_user()
        return {
            "ndcg": float(accuracy["ndcg"].mean()),
            "map": float(accuracy["map"].mean()),
            "future_found": model.reuse(self._future_found, model.graph),
        }

    def _future_found(self, model: "SocialNetwork") -> float:
        future = model.reuse(self._future_links)
        return share(model.graph.has(future).sum(), len(future))

    def _future_links(self, model: "SocialNetwork") -> Links:
        return model.future.links()


class Structure(Collector):
    """How many ties are weak, and how unequally links are shared."""

    name = "structure"
    section = "Structure"
    depends_on = ("graph", "communities")
    measures: ClassVar = {
        "clustering_complement": Measure(
            "Clustering complement",
            "The share of friend-of-a-friend paths that no link closes. Higher is more open.",
        ),
        "modularity_complement": Measure(
            "Modularity complement",
            "0 when all links stay inside communities, ½ when they ignore them.",
        ),
        "community_gini_complement": Measure(
            "Community Gini complement",
            "How evenly links spread over all pairs of communities. Higher is more even.",
        ),
        "in_degree_gini": Measure(
            "Inequality of followers",
            "0 when all users have as many followers, 1 when one has all.",
        ),
        "out_degree_gini": Measure(
            "Inequality of followees", "The same, for how many others each user follows."
        ),
    }

    def collect(self, model: "SocialNetwork") -> Row:
        return {
            **measure_structure(model.graph, model.communities),
            "in_degree_gini": gini(model.graph.degrees("in")),
            "out_degree_gini": gini(model.graph.degrees("out")),
        }


class Reading(Collector):
    """How novel and diverse the hashtags that reach users are."""

    name = "reading"
    section = "Novelty and diversity"
    depends_on = ("spread",)
    measures: ClassVar = {
        "novelty": Measure(
            "Novelty", "The share of received hashtags that the reader has not used itself."
        ),
        "novelty_authors": Measure(
            "Novelty for authors", "The same, among readers who have used any hashtag."
        ),
        "diversity": Measure(
            "Diversity by users", "How evenly hashtags share the users whom they reach."
        ),
        "diversity_receptions": Measure(
            "Diversity by receptions", "How evenly hashtags share all receptions."
        ),
        "receptions": Measure("Receptions", "One for each reader, post and hashtag on it."),
    }

    def collect(self, model: "SocialNetwork") -> Row:
        return model.spread.measures() if model.spread else dict.fromkeys(self.measures, math.nan)


def _sums(part_of: Array, count: int, values: Array | None = None) -> Array:
    """The sum of `values` in each of the first `count` parts. Part −1 is none."""
    return np.bincount(part_of.astype(int) + 1, values, minlength=count + 1)[1 : count + 1]


def _by_part(names: list[str], ratios: Mapping[str, tuple[Array, Array]]) -> Row:
    return {
        f"{measure}[{name}]": share(parts[index], wholes[index])
        for measure, (parts, wholes) in ratios.items()
        for index, name in enumerate(names)
    }


def _novelty(model: "SocialNetwork", part_of: Array, count: int) -> tuple[Array, Array]:
    if model.spread is None:
        return np.zeros(count), np.zeros(count)
    counts = model.spread.counts
    return _sums(part_of, count, counts.novel), _sums(part_of, count, counts.received)


class Groups(Collector):
    """Each group of the users table apart."""

    name = "groups"
    section = "Groups"
    depends_on = ("graph", "recommended_on", "lists", "spread", "groups")
    measures: ClassVar = {
        "group_exposure": Measure(
            "Exposure",
            "Its share of recommendations over its share of linked users. 1 is fair.",
        ),
        "group_homophily": Measure(
            "Homophily", "Of the group's links to users with a group, the share that stay inside."
        ),
        "group_novelty": Measure("Novelty by group", "The novelty of what the group reads."),
        "group_outside_reading": Measure(
            "Reading across groups",
            "Of the group's receptions from authors with a group, the share from another.",
        ),
    }

    def collect(self, model: "SocialNetwork") -> Row:
        names = list(model.groups.categories[: model.settings.record.groups])
        if not names:
            return {}
        group, count = model.groups.codes, len(names)
        shown = model.lists.links().targets
        linked = model.recommended_on.linked
        fair = _sums(group[linked], count) * len(shown) / max(linked.sum(), 1)
        links = model.reuse(self._link_counts, model.graph, model.groups)
        ratios = {
            "group_exposure": (_sums(group[shown], count), fair),
            "group_homophily": (links.diagonal(), links[:, :-1].sum(axis=1)),
            "group_novelty": _novelty(model, group, count),
            "group_outside_reading": (
                (model.spread.counts.from_other_groups, model.spread.counts.from_any_group)
                if model.spread
                else (np.zeros(count), np.zeros(count))
            ),
        }
        return _by_part(names, ratios)

    def _link_counts(self, model: "SocialNetwork") -> Array:
        """Two more rows and columns: groups too small to be measured apart, then no group."""
        names = list(model.groups.categories[: model.settings.record.groups])
        group = model.groups.codes.astype(np.int32)
        cell = np.where(group < 0, len(names) + 1, np.minimum(group, len(names)))
        return Communities(cell, [*names, "others", "none"]).link_counts(model.graph)


class Treatment(Collector):
    """The users who get lists, and the rest, apart."""

    name = "treatment"
    section = "Treated and untreated users"
    depends_on = ("graph", "spread", "treated", "communities")
    measures: ClassVar = {
        "treatment_followees": Measure("Followees", "How many others a user follows, on average."),
        "treatment_followers": Measure("Followers", "How many follow a user, on average."),
        "treatment_weak_ties": Measure(
            "Weak ties", "The share of users' links that leave their community."
        ),
        "treatment_novelty": Measure("Novelty by treatment", "The novelty of what users read."),
    }

    def collect(self, model: "SocialNetwork") -> Row:
        if model.settings.intervention.treated == 1:
            return {}
        novelty = {"treatment_novelty": _novelty(model, ~model.treated, 2)}
        return _by_part(
            ["treated", "untreated"],
            model.reuse(self._ties, model.graph, model.treated, model.communities) | novelty,
        )

    def _ties(self, model: "SocialNetwork") -> dict[str, tuple[Array, Array]]:
        side, graph, community = ~model.treated, model.graph, model.communities.of_user
        links = graph.links(both_ways=True)
        weak = links.sources[community[links.sources] != community[links.targets]]
        users, followees = _sums(side, 2), _sums(side, 2, graph.degrees("out"))
        return {
            "treatment_followees": (followees, users),
            "treatment_followers": (_sums(side, 2, graph.degrees("in")), users),
            "treatment_weak_ties": (_sums(side[weak], 2), followees),
        }
