"""One user: its list, what it accepted, and what it read."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from recommenders.kernels.compiled import Array
from simulator.model import SocialNetwork
from simulator.web.comparison import Comparison
from simulator.web.layout import Layout
from simulator.web.world import CONTROL

_MOST_SHOWN = 40
_MOST_LISTED = 100
_MOST_SUGGESTED = 12


def describe_user(comparison: Comparison, viewed: str, query: str) -> dict[str, Any]:
    """The user that `query` names or, failing that, some to choose from."""
    model = comparison.models[viewed]
    layout = comparison.layout.covering(model.graph)
    control = comparison.models.get(CONTROL) if viewed != CONTROL else None
    matches = search(model.graph.labels, query, "@")
    if len(matches) != 1:
        # Those who follow many have the most to show.
        likely = most(model.graph.degrees("out"), matches, _MOST_SUGGESTED)
        return {"query": query, "choices": people(model, layout, likely)}

    index = int(matches[0])
    agent = model.user(model.labels[index])
    row = model.lists.candidates[index]
    listed = people(model, layout, row[row >= 0][:_MOST_LISTED])
    community = model.communities.of_user
    for place, person in enumerate(listed):
        person["accepted"] = bool(model.accepted[index, place])
        person["weak"] = bool(community[row[place]] != community[index])
    earlier = [
        target
        for links in reversed(comparison.accepted[viewed][:-1])
        for target in links.targets[links.sources == index]
    ]
    return {
        "query": query,
        "found": people(model, layout, matches)[0],
        "community": agent.community,
        "group": agent.group,
        "followees": len(agent.followees),
        "followers": len(agent.followers),
        "list": listed,
        "listSize": len(agent.recommendations),
        "acceptedCount": len(agent.accepted),
        "earlier": people(model, layout, np.array(earlier[:_MOST_SHOWN], int)),
        "earlierCount": len(earlier),
        "reading": _reading(model, control, index) if model.spread else None,
    }


def search(names: pd.Index, query: str, sign: str) -> Array:
    """The name that is `query`, if need be without its case or `sign`; else all that hold it."""
    if not query:
        return np.arange(len(names))
    text = names.astype(str)
    if (exact := np.flatnonzero(text == query)).size:
        return exact
    text, query = text.str.casefold(), query.strip().removeprefix(sign).casefold()
    if (same := np.flatnonzero(text == query)).size:
        return same
    return np.flatnonzero(text.str.contains(query, regex=False))


def most(values: Array, among: Array, count: int) -> Array:
    return among[np.argsort(-values[among], kind="stable")[:count]]


def people(model: SocialNetwork, layout: Layout, users: Array) -> list[dict[str, Any]]:
    return [
        {
            "label": str(model.labels[user]),
            "disc": int(layout.discs.of_user[user]),
            "place": layout.places[user].tolist(),
        }
        for user in users
    ]


def _reading(model: SocialNetwork, control: SocialNetwork | None, index: int) -> dict[str, Any]:
    label = model.labels[index]
    if control and label not in control.graph.labels:
        control = None
    timeline = model.user(label).timeline()
    new = Counter(chain.from_iterable(timeline["new"]))
    anyway = set(chain.from_iterable(control.user(label).timeline()["new"])) if control else new
    gained = [tag for tag, _ in new.most_common() if tag not in anyway]
    return {
        "postCount": len(timeline),
        "posts": [
            {
                "id": str(post["post_id"]),
                "author": str(post["author"]),
                "via": None if post["heard_from"] == post["author"] else str(post["heard_from"]),
                "reposted": post["reposted"],
                "hashtags": [[tag, tag in new] for tag in post["hashtags"]],
            }
            for post in _latest(model, timeline).to_dict("records")
        ],
        "newCount": len(new),
        "new": [tag for tag, _ in new.most_common(_MOST_SUGGESTED)],
        "gainedCount": len(gained),
        "gained": gained[:_MOST_SUGGESTED],
    }


def _latest(model: SocialNetwork, timeline: pd.DataFrame) -> pd.DataFrame:
    corpus = model.corpus
    if corpus is not None and corpus.times is not None:
        times = corpus.times[corpus.ids.get_indexer(timeline["post_id"])]
        timeline = timeline.iloc[np.argsort(-times, kind="stable")]
    return timeline.head(_MOST_SHOWN)
