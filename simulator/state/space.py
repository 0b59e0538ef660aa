"""The network as one of Mesa's spaces, for its drawing and for code that expects one."""

import inspect
from collections.abc import Iterable
from random import Random
from typing import Any

from mesa.discrete_space import Network

from recommenders import Graph
from recommenders.posts import numbering

# Mesa 3.5 would lay out every new space, in quadratic time and with NumPy's global generator.
_NO_LAYOUT: dict[str, Any] = (
    {"layout": None} if "layout" in inspect.signature(Network).parameters else {}
)


class Space(Network):
    """A cell for each user who is present, with its agent, connected to those whom it follows.

    It is a copy, for reading. Mesa draws nodes by their place, so they are numbered from 0, and
    each has its `label` in `G`. `G` leaves out directions: Mesa's `draw_space` fails on arrows.
    """

    def __init__(self, graph: Graph, agents: Iterable[Any], network: Any, random: Random) -> None:
        """`network` is filled anew, since a `SpaceRenderer` keeps the one that it first saw."""
        among, self._node_of = graph.among_present, numbering(graph.present)
        links = among.links()
        network.clear()
        network.add_nodes_from((node, {"label": label}) for node, label in enumerate(among.labels))
        network.add_edges_from(zip(links.sources.tolist(), links.targets.tolist(), strict=True))
        super().__init__(network, random=random, **_NO_LAYOUT)
        self.G = network.to_undirected(as_view=True)
        for agent in agents:
            if (cell := self.cell_of(agent.index)) is not None:
                cell.add_agent(agent)

    def cell_of(self, row: int) -> Any:
        node = int(self._node_of[row])
        return self[node] if node >= 0 else None
