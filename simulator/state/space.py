"""The network as one of Mesa's spaces, for its drawing and for code that expects one."""

from collections.abc import Iterable
from random import Random
from typing import Any

from mesa.discrete_space import Network

from recommenders import Graph
from recommenders.posts import numbering


class Space(Network):
    """A cell for each user who is present, with its agent. It is a copy: changing it does nothing.

    Mesa draws nodes by their place, so they are numbered from 0, and each has its `label`.
    """

    def __init__(self, graph: Graph, agents: Iterable[Any], network: Any, random: Random) -> None:
        """`network` is filled anew, since a `SpaceRenderer` keeps the one that it first saw."""
        among, self._node_of = graph.among_present, numbering(graph.present)
        links = among.links()
        network.clear()
        network.add_nodes_from((node, {"label": label}) for node, label in enumerate(among.labels))
        network.add_edges_from(zip(links.sources.tolist(), links.targets.tolist(), strict=True))
        super().__init__(network, random=random)
        for agent in agents:
            if (cell := self.cell_of(agent.index)) is not None:
                cell.add_agent(agent)

    def cell_of(self, row: int) -> Any:
        node = int(self._node_of[row])
        return self[node] if node >= 0 else None
