"""What learning from users adds to a step: feedback, the `explore` reranker and long cooldowns."""

from functools import partial
from typing import Any

from benchmarks import inputs
from benchmarks.job import Job, Work

_STEPS: dict[str, dict[str, Any]] = {
    "knn_bandit:budget=100": {"recommender": "knn_bandit:budget=100"},
    "bm25 and explore": {"reranker": "explore"},
    "bm25 and explore:among=everyone": {"reranker": "explore:among=everyone"},
}


def _run(changes: dict[str, Any], data: str) -> Work:
    return inputs.model(data, **changes).run_model


def _long_run(cooldown: int | str, data: str) -> Work:
    """Nothing is accepted, so every link that is shown is hidden."""
    changes = {"steps": 300, "list_size": 1, "acceptance": "first:rate=0", "record.every": 300}
    return _run(changes | {"recommender": "popularity", "cooldown": cooldown}, data)


_ONCE: dict[str, Any] = {"repeats": 1, "warm_up": False}
JOBS = [
    *(
        job
        for name, changes in _STEPS.items()
        for job in inputs.on(
            inputs.SIZES, f"3 steps of {name}", partial(_run, changes | {"steps": 3}), **_ONCE
        )
    ),
    *(
        job
        for cooldown in (0, "forever")
        for job in inputs.on(
            ["twitter_1month"],
            f"300 steps, cooldown {cooldown}",
            partial(_long_run, cooldown),
            **_ONCE,
        )
    ),
    Job("weakties sweep bandit", lambda: inputs.command("sweep", "bandit"), **_ONCE),
]
