"""Random networks for property-based tests."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st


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
