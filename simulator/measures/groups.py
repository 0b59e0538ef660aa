"""Measures for parts of the population: groups, and the treated and untreated."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from recommenders import Communities
from recommenders.evaluation.lists import times_shown
from recommenders.kernels.compiled import Array
from simulator.measures.collector import Collector, Measure, Row
from simulator.measures.parts import by_part, exposure, sums

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


def _novelty(model: "ModelState", part_of: Array, count: int) -> tuple[Array, Array]:
    if model.spread is None:
        return np.zeros(count), np.zeros(count)
    counts = model.spread.counts
    return sums(part_of, count, counts.novel), sums(part_of, count, counts.received)


class Groups(Collector):
    """Each group of the users table apart."""

    name = "groups"
    section = "Groups"
    place = 50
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

    def collect(self, model: "ModelState") -> Row:
        names = list(model.groups.categories[: model.settings.record.groups])
        if not names:
            return {}
        group, count = model.groups.codes, len(names)
        shown, linked = times_shown(model.lists), model.recommended_on.linked
        links = model.reuse(self._link_counts, model.graph, model.groups)
        ratios = {
            "group_exposure": exposure(group, count, shown, linked),
            "group_homophily": (links.diagonal(), links[:, :-1].sum(axis=1)),
            "group_novelty": _novelty(model, group, count),
            "group_outside_reading": (
                (model.spread.counts.from_other_groups, model.spread.counts.from_any_group)
                if model.spread
                else (np.zeros(count), np.zeros(count))
            ),
        }
        return by_part(names, ratios)

    def _link_counts(self, model: "ModelState") -> Array:
        """Two more rows and columns: groups too small to be measured apart, then no group."""
        names = list(model.groups.categories[: model.settings.record.groups])
        group = model.groups.codes.astype(np.int32)
        cell = np.where(group < 0, len(names) + 1, np.minimum(group, len(names)))
        return Communities(cell, [*names, "others", "none"]).link_counts(model.graph)


class Treatment(Collector):
    """The users who get lists, and the rest, apart."""

    name = "treatment"
    section = "Treated and untreated users"
    place = 60
    depends_on = ("graph", "spread", "treated", "communities")
    measures: ClassVar = {
        "treatment_followees": Measure("Followees", "How many others a user follows, on average."),
        "treatment_followers": Measure("Followers", "How many follow a user, on average."),
        "treatment_weak_ties": Measure(
            "Weak ties", "The share of users' links that leave their community."
        ),
        "treatment_novelty": Measure("Novelty by treatment", "The novelty of what users read."),
    }

    def collect(self, model: "ModelState") -> Row:
        if model.settings.intervention.treated == 1:
            return {}
        novelty = {"treatment_novelty": _novelty(model, ~model.treated, 2)}
        return by_part(
            ["treated", "untreated"],
            model.reuse(self._ties, model.graph, model.treated, model.communities) | novelty,
        )

    def _ties(self, model: "ModelState") -> dict[str, tuple[Array, Array]]:
        graph, community = model.graph, model.communities.of_user
        side = np.where(graph.present, ~model.treated, -1)
        links = graph.links(both_ways=True)
        weak = links.sources[community[links.sources] != community[links.targets]]
        users, followees = sums(side, 2), sums(side, 2, graph.degrees("out"))
        return {
            "treatment_followees": (followees, users),
            "treatment_followers": (sums(side, 2, graph.degrees("in")), users),
            "treatment_weak_ties": (sums(side[weak], 2), followees),
        }
