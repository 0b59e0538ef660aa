"""Random networks and posts for property-based tests."""

import networkx as nx
import numpy as np
import pandas as pd
from hypothesis import strategies as st

from recommenders import Graph, Links


def random_network(seed, users, density, directed=True, weighted=False, isolated=0):
    rng = np.random.default_rng(seed)
    network = nx.gnp_random_graph(users, density, seed=seed, directed=directed)
    network.add_nodes_from(range(users, users + isolated))
    for _, _, attributes in network.edges(data=True):
        attributes["weight"] = int(rng.integers(1, 6)) if weighted else 1
    return nx.relabel_nodes(network, lambda node: f"u{node}")


def networks(most_users=14):
    """Directed or not, weighted or not, with isolated users, and sometimes empty."""
    return st.builds(
        random_network,
        seed=st.integers(0, 2**31),
        users=st.sampled_from([most_users, most_users // 2, most_users - 1, 3, 1, 0]),
        density=st.sampled_from([0.2, 0.1, 0.4, 0.8, 0.0]),
        directed=st.booleans(),
        weighted=st.booleans(),
        isolated=st.integers(0, 2),
    )


def timed(network, seed=0):
    """With one to three `events` on each link, as (time, weight), and their sum as its weight."""
    rng, network = np.random.default_rng(seed), network.copy()
    for _, _, link in network.edges(data=True):
        link["events"] = [
            (int(rng.integers(50)), link["weight"]) for _ in range(rng.integers(1, 4))
        ]
        link["weight"] *= len(link["events"])
    return network


def graph_of(network):
    """With the times of the links' `events`, if they have any."""
    graph = Graph.from_networkx(network)
    rows = [
        (*graph.labels.get_indexer([u, v]), weight, time)
        for u, v, events in network.edges(data="events", default=[])
        for time, weight in events
    ]
    if not rows:
        return graph
    sources, targets, weights, times = np.array(rows).T
    links = Links(sources.astype(int), targets.astype(int), weights * 1.0, times * 1.0)
    return Graph.from_links(graph.labels, links, graph.directed)


def timed_networks(most_users=14):
    """Half of them have times."""
    return networks(most_users) | st.builds(timed, networks(most_users), st.integers(0, 99))


def random_posts(seed, users, count=20):
    """Originals over ten days, each with up to three hashtags, and twice as many reposts."""
    rng, users = np.random.default_rng(seed), list(users)
    times = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(rng.random(count) * 10, "D")
    hashtags = ["a", "A", "b", "c", "d", "null", "É", "é"]
    originals = pd.DataFrame(
        {
            "post_id": [f"p{post}" for post in range(count)],
            "user": rng.choice(users, count),
            "timestamp": times.floor("s"),
            "repost_of": "",
            "hashtags": [" ".join(rng.choice(hashtags, rng.integers(4))) for _ in range(count)],
        }
    )
    copied = originals.iloc[rng.integers(count, size=2 * count)]
    reposts = copied.assign(
        post_id=[f"r{post}" for post in range(2 * count)],
        user=rng.choice(users, 2 * count),
        timestamp=copied.timestamp + pd.Timedelta(1, "h"),
        repost_of=copied.post_id,
    )
    return pd.concat([originals, reposts], ignore_index=True)
