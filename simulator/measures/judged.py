"""The frontier's measures among the users who have test links: nDCG ignores the others."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from recommenders import Links
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import relevant_counts, undisclosed
from recommenders.evaluation.frontier import JUDGED, MEASURES
from recommenders.evaluation.lists import mean
from recommenders.kernels.compiled import Array
from recommenders.structure.measures import measure_structure
from simulator.diffusion.spread import Spread
from simulator.history import RECOMMENDED
from simulator.measures.collector import Collector, Measure, Row
from simulator.measures.reading import Readers, Reading
from simulator.measures.structure import Structure

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

_OF_EVERYONE = Structure.measures | Readers.measures | Reading.measures


class Judged(Collector):
    """The network as if only users with test links had accepted any, and what those users read.

    Costly, so it is recorded only if listed.
    """

    name = "judged"
    section = "Among users with test links"
    place = 42
    is_default = False
    measures: ClassVar = {
        name + JUDGED: Measure(
            f"{_OF_EVERYONE[name].title}, judged users",
            f"`{name}` without the links that users with no test link accepted"
            + (". A mean over those with one." if name in Readers.measures else "."),
        )
        for name in MEASURES
    }

    def collect(self, model: "ModelState") -> Row:
        judged = model.reuse(_judged, model.start)
        if not judged.any():
            return dict.fromkeys(self.measures, math.nan)
        accepted = Links.joined([c.links for c in model.history if c.origin == RECOMMENDED])
        graph = model.graph.without_links(accepted[~judged[accepted.sources]])
        if not graph.directed:
            # A link that both ends accepted is noted under only one of them.
            own = model.lists.links(model.accepted & judged[:, None])
            graph = graph.with_links(own[model.graph.has(own)])
        spread = model.spread and replace(model.spread, graph=graph)
        row = measure_structure(graph, model.communities) | reading(spread, judged & graph.present)
        return {name + JUDGED: row[name] for name in MEASURES}


def reading(spread: Spread | None, readers: Array) -> dict[str, float]:
    """The frontier's measures of reading. A reader's are means over the mask `readers`."""
    if spread is None:
        return dict.fromkeys(("reader_novelty", "reader_entropy", "diversity"), math.nan)
    by_reader = spread.by_reader
    means = {name: mean(by_reader[name][readers]) for name in by_reader if name in MEASURES}
    return means | {"diversity": spread.measures()["diversity"]}


def title_of(measure: str) -> str:
    """Of one of the frontier's measures."""
    return (_OF_EVERYONE | Judged.measures)[measure].title


def _judged(model: "ModelState") -> Array:
    start, followers = model.start, model.settings.recommend_followers
    allowed = CandidateFilter.for_links(start, recommend_followers=followers)
    return np.asarray(relevant_counts(undisclosed(model.future, start), allowed) > 0)
