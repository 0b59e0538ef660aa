"""The shape of the network."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from recommenders.randomness import stream
from recommenders.structure.distances import component_sizes, distances
from recommenders.structure.gini import gini
from recommenders.structure.measures import measure_structure
from recommenders.structure.mixing import degree_assortativity, local_bridge_share, reciprocity
from simulator.diffusion.spread import share
from simulator.measures.collector import Collector, Measure, Row

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState


class Structure(Collector):
    """How many ties are weak, and how unequally links are shared."""

    name = "structure"
    section = "Structure"
    place = 30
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
        "reciprocity": Measure("Reciprocity", "The share of links that are returned."),
        "degree_assortativity": Measure(
            "Degree assortativity",
            "Above 0 when those who follow many follow those with many followers.",
        ),
        "components": Measure("Components", "How many separate parts the users with links form."),
        "largest_component": Measure(
            "Largest component", "The share of the users with links who are in the largest part."
        ),
    }

    def collect(self, model: "ModelState") -> Row:
        sizes = component_sizes(model.graph)
        return {
            **measure_structure(model.graph, model.communities),
            "in_degree_gini": gini(model.graph.degrees("in")[model.graph.present]),
            "out_degree_gini": gini(model.graph.degrees("out")[model.graph.present]),
            "reciprocity": reciprocity(model.graph),
            "degree_assortativity": degree_assortativity(model.graph),
            "components": len(sizes),
            "largest_component": share(sizes.max(initial=0), sizes.sum()),
        }


class Paths(Collector):
    """How far apart users are. Costly, so it is recorded only if listed."""

    name = "paths"
    section = "Structure"
    place = 31
    is_default = False
    depends_on = ("graph",)
    measures: ClassVar = {
        "path_length": Measure("Path length", "The mean distance, over pairs that a path joins."),
        "path_length_error": Measure(
            "Error of path length", "Its standard error from sampling. 0 where it is exact."
        ),
        "effective_diameter": Measure(
            "Effective diameter", "The distance within which 90% of those pairs lie."
        ),
        "effective_diameter_error": Measure(
            "Error of effective diameter", "Its standard error from sampling. 0 where it is exact."
        ),
    }
    sources: int = Field(1024, ge=2)
    """Paths are followed from a sample of this many users. With no more users, they are exact."""

    def collect(self, model: "ModelState") -> Row:
        # One sample for all steps and arms, so that their differences are not the sample's.
        found = distances(model.graph, self.sources, stream(model.settings.seed, "path sources"))
        return dict(zip(self.measures, found, strict=True))


class LocalBridges(Collector):
    """Links whose ends have no common neighbour. Costly, so it is recorded only if listed."""

    name = "local_bridges"
    section = "Structure"
    place = 32
    is_default = False
    depends_on = ("graph",)
    measures: ClassVar = {
        "local_bridges": Measure(
            "Local bridges", "The share of linked pairs that have no common neighbour."
        )
    }

    def collect(self, model: "ModelState") -> Row:
        return {"local_bridges": local_bridge_share(model.graph)}
