"""Steps with rules of behaviour on, against plain steps: BM25, no reranker, and `position`."""

from functools import partial
from typing import Any

from benchmarks.job import DATA, Job, Work
from simulator.calibration.calibrating import calibrate
from simulator.model import SocialNetwork

STEPS = 5
CONOVER = {
    "posts": DATA / "conover2010/posts.csv.gz",
    "users": DATA / "conover2010/users.csv",
    "start": 0.7,
}
# Nearly everyone still gets a list and reads, so that no rule pays for itself by sparing work.
RULES: dict[str, dict[str, Any]] = {
    "first": {"acceptance": "first"},
    "one_at_random": {"acceptance": "one_at_random"},
    "real_future acceptance": {"acceptance": "real_future"},
    "group_affinity": {"acceptance": "group_affinity"},
    "hashtag_affinity": {"acceptance": "hashtag_affinity:rate=3,variation=0.5"},
    "cooldown": {"cooldown": 3},
    "even activity": {"activity": "even:share=0.95"},
    "by_posts activity": {"activity": "by_posts:share=0.95"},
    "friends_of_friends": {"organic.friends_of_friends.skew": 0.5},
    "popularity": {"organic.popularity": {}},
    "strangers": {"organic.strangers": {}},
    "newcomers": {"organic.newcomers.followed": 0.3},
    "reposts": {"organic.reposts": {}},
    "real_future links": {"organic.real_future": {}},
    "unfollowing by age": {"unfollowing": "age:lifetime=2"},
    "one_for_one": {"unfollowing": "one_for_one"},
    "random unfollowing": {"unfollowing": "random"},
    "read chance": {"attention.read": 0.95},
    "repost chance": {"attention.repost": 0.001},
    "treated share": {"intervention.treated": 0.95},
}
EVERY_RULE = {key: value for changes in RULES.values() for key, value in changes.items()}
"""Of rules that exclude one another, the last."""


def _steps(data: dict[str, Any], changes: dict[str, Any], steps: int, repeats: int) -> Work:
    """Each call takes the first steps of a model of its own, made beforehand."""
    first = SocialNetwork({"data": data}, **changes)
    shared: dict[str, Any] = {"dataset": first.dataset, "communities": first.communities}
    models = [first, *(SocialNetwork(first.settings, **shared) for _ in range(repeats - 1))]

    def work() -> None:
        model = models.pop()
        for _ in range(steps):
            model.step()

    return work


def _job(name: str, data: dict[str, Any], changes: dict[str, Any], large: bool = False) -> Job:
    steps, repeats = (2, 1) if large else (STEPS, 3)
    prepare = partial(_steps, data, steps=steps, repeats=repeats + (not large))
    return Job(
        f"{steps} steps, {name}",
        partial(prepare, changes),
        rival=("plain steps", partial(prepare, {})),
        repeats=repeats,
        warm_up=not large,
        large=large,
    )


JOBS = [
    _job("every rule, conover2010", CONOVER, EVERY_RULE),
    _job("every rule, 5k users", {}, EVERY_RULE),
    _job("every rule, 100k users", {"synthetic": {"users": 100_000}}, EVERY_RULE, large=True),
    _job("every rule, 1M users", {"synthetic": {"users": 1_000_000}}, EVERY_RULE, large=True),
    *(_job(f"{name}, conover2010", CONOVER, changes) for name, changes in RULES.items()),
    Job(
        "calibrate conover2010, 10 replicates",
        lambda: partial(calibrate, {"data": CONOVER}),
        repeats=1,
        warm_up=False,
    ),
]
