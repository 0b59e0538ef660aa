"""Each measure alone. What a run does only once, or shares with the recommender, is not timed."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from benchmarks import inputs
from benchmarks.job import Work
from benchmarks.parts import DATA_SETS, bare_model
from recommenders.posts import incidence
from simulator.diffusion.spread import Spread
from simulator.measures.collector import COLLECTORS
from simulator.measures.gains import Partition
from simulator.measures.users import user_table

DIFFUSION: dict[str, dict[str, Any]] = {
    "diffusion of later posts": {"diffusion.posts": "later"},
    "diffusion on a timeline": {"diffusion.schedule": "timeline"},
    "diffusion with a read chance": {"attention.read": 0.95},
    # Below the chance at which posts that reach a celebrity go on to everyone.
    "diffusion with a repost chance": {"attention.repost": 0.0001},
}
TRENDS = ["100k users + trend", "1M users + trend"]


def _collect(name: str, data: str) -> Work:
    """With posts already spread: `diffusion` times that."""
    record = {"by": get_args(Partition)}
    model = bare_model(
        data, 1, intervention={"treated": 0.5 if name == "treatment" else 1}, record=record
    )
    collect = COLLECTORS.build(name).collect if name in COLLECTORS.built_in else user_table
    collect(model)

    def work() -> object:
        # To the model a copy is a new network.
        model.graph, model.recommended_on = copy(model.graph), copy(model.recommended_on)
        return collect(model)

    return work


def _diffuse(changes: dict[str, Any], data: str) -> Work:
    spread = bare_model(data, int("diffusion.schedule" in changes), **changes).spread
    assert spread is not None
    return partial(_from_scratch, spread)


def _from_scratch(spread: Spread) -> object:
    """With the transposes of the network and the corpus."""
    return replace(spread, graph=replace(spread.graph), corpus=replace(spread.corpus)).measures()


def _diffuse_busy(data: str) -> Work:
    """The first user, who is the celebrity, writes 500 of the posts and reposts 500 others."""
    spread = bare_model(data, 0).spread
    assert spread is not None
    corpus, authors = spread.corpus, spread.corpus.authors.copy()
    posts = np.linspace(0, len(corpus) - 1, 1000, dtype=int)
    authors[posts[::2]] = 0
    reposters = corpus.reposters + incidence(posts[1::2], np.zeros(500), corpus.reposters.shape)
    corpus = replace(corpus, authors=authors)
    return partial(_from_scratch, replace(spread, corpus=corpus, reposters=reposters))


JOBS = [
    *inputs.on(["conover2010"], "diffusion", partial(_diffuse, {}), target=0.15),
    *inputs.on([*DATA_SETS, *TRENDS], "diffusion", partial(_diffuse, {})),
    *inputs.on(
        [f"{size} + celebrity" for size in inputs.SIZES], "diffusion, a busy user", _diffuse_busy
    ),
    *(
        job
        for name, changes in DIFFUSION.items()
        for job in inputs.on(DATA_SETS, name, partial(_diffuse, changes))
    ),
    *(
        job
        for name in [*COLLECTORS.built_in, "table of users"]
        for job in inputs.on(DATA_SETS, name, partial(_collect, name))
    ),
]
