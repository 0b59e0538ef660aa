def pairs(links, directed=True):
    """Links as a set, with one spelling for an undirected link."""
    ends = zip(links.sources.tolist(), links.targets.tolist(), strict=True)
    return {pair if directed else tuple(sorted(pair)) for pair in ends}


def links_of(graph):
    return pairs(graph.links())
