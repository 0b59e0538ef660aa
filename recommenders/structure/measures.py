"""The three structure measures together."""

from recommenders.graph import Graph
from recommenders.structure.clustering import clustering_complement
from recommenders.structure.communities import Communities
from recommenders.structure.community_gini import community_gini_complement
from recommenders.structure.modularity import modularity_complement


def measure_structure(graph: Graph, communities: Communities) -> dict[str, float]:
    """Each is higher with more weak ties, and NaN where there is nothing to measure."""
    graph, communities = graph.among_present, communities.among(graph.present)
    return {
        "clustering_complement": clustering_complement(graph),
        "modularity_complement": modularity_complement(graph, communities),
        "community_gini_complement": community_gini_complement(graph, communities),
    }
