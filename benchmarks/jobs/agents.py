"""What agents do one by one: reading timelines, and coming and going. Each beside a plain step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from benchmarks import inputs
from benchmarks.job import Work

_USES: dict[str, Callable[[pd.DataFrame], object]] = {
    "its length": len,
    "its post_id": lambda timeline: timeline["post_id"],
    "the whole frame": lambda timeline: timeline.shape,
}
_DATA_SETS = ["conover2010 cut", "10k users", "100k users"]


def _plain_step(data: str) -> Work:
    return inputs.model(data).step


def _timelines(use: Callable[[pd.DataFrame], object], data: str) -> Work:
    model = inputs.model(data)
    model.step()

    def work() -> None:
        assert model.spread is not None
        # A copy has traced nothing yet.
        model.spread = replace(model.spread)
        for agent in model.agents:
            use(agent.timeline())

    return work


def _churn(data: str) -> Work:
    model = inputs.model(data)

    def work() -> object:
        agents = list(model.agents)
        for leaving, followed in zip(agents[:1000], agents[1000:2000], strict=True):
            leaving.remove()
            model.add_user(followees=[followed.label])
        return model.graph

    return work


_PLAIN = ("a plain step", _plain_step)
JOBS = [
    *(
        job
        for name, use in _USES.items()
        for job in inputs.on(
            _DATA_SETS, f"every timeline, {name}", partial(_timelines, use), _PLAIN
        )
    ),
    *inputs.on([*_DATA_SETS, "1M users"], "1,000 users leave and 1,000 join", _churn, _PLAIN),
]
