"""What the canvas and the matrix show. Arrays go to the browser as bytes."""

from typing import Any

import numpy as np

from recommenders import Graph, Links
from recommenders.kernels.compiled import Array
from recommenders.randomness import stream, uniforms
from recommenders.structure.communities import REST
from simulator.model import SocialNetwork
from simulator.web.layout import Layout

MOST_OLD_LINKS = 3_000
MOST_NEW_LINKS = 2_000


def scene(model: SocialNetwork, layout: Layout) -> dict[str, Any]:
    """What stays the same from step to step."""
    discs, drawn = layout.discs, layout.drawn
    members = np.bincount(
        discs.of_user[model.dataset.graph.present], minlength=discs.count
    ).tolist()
    return {
        "discs": [
            {"name": name, "x": x, "y": y, "radius": radius, "users": users}
            | {"mixed": name == REST or name not in model.communities.names}
            for name, (x, y), radius, users in zip(
                discs.names, layout.centres.tolist(), layout.radii.tolist(), members, strict=True
            )
        ],
        "labels": list(map(str, model.labels[drawn])),
        "places": layout.places[drawn].astype("<f4").tobytes(),
        "discOf": discs.of_user[drawn].astype("u1").tobytes(),
        "start": discs.link_counts(model.dataset.graph).tolist(),
        "directed": model.graph.directed,
    }


def frame(model: SocialNetwork, layout: Layout) -> dict[str, Any]:
    """The network after the latest step. Links are pairs of places in `layout.drawn`."""
    graph, drawn, new = model.graph, layout.drawn, new_links(model)
    place = np.full(graph.user_count, -1, np.int32)
    place[drawn] = np.arange(len(drawn))
    fresh = Links(place[new.sources], place[new.targets])
    fresh = fresh[(fresh.sources >= 0) & (fresh.targets >= 0)]
    among = Graph(
        graph.labels[drawn], graph.follows[drawn][:, drawn].sorted_indices(), graph.directed
    )
    old = _sample(among.without_links(fresh).links(), MOST_OLD_LINKS)
    fresh = _sample(fresh, MOST_NEW_LINKS)
    weak = are_weak(model, Links(drawn[fresh.sources], drawn[fresh.targets]))
    weak_count = int(are_weak(model, new).sum())
    shares = [
        (graph.present[drawn].sum(), graph.present.sum(), "users"),
        (len(fresh), len(new), "new links"),
        (len(old), graph.link_count - len(new), "older links" if len(new) else "links"),
    ]
    return {
        "old": pairs(old),
        "weak": pairs(fresh[weak]),
        "strong": pairs(fresh[~weak]),
        "weakCount": weak_count,
        "strongCount": len(new) - weak_count,
        "sizes": layout.sizes(graph).astype("<f4").tobytes(),
        "sample": [f"{part:,} of {whole:,} {what}" for part, whole, what in shares if part < whole],
        "matrix": layout.discs.link_counts(graph).tolist(),
    }


def new_links(model: SocialNetwork) -> Links:
    """Those that came at the latest step, from any origin, and stayed."""
    new = model.history.added(range(model.steps, model.steps + 1))
    return new[model.graph.has(new)]


def are_weak(model: SocialNetwork, links: Links) -> Array:
    community = model.communities.of_user
    return community[links.sources] != community[links.targets]


def pairs(links: Links) -> bytes:
    return np.column_stack([links.sources, links.targets]).astype("<u4").tobytes()


def _sample(links: Links, most: int) -> Links:
    """A link's draw is the same at every step, so that the picture does not flicker."""
    if len(links) <= most:
        return links
    draws = uniforms(stream(0, "drawn links"), links.sources, links.targets)
    return links[np.argpartition(draws, most)[:most]]
