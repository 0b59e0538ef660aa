"""Each rule of behaviour alone, and whole steps with every rule on against plain ones."""

from functools import partial
from typing import Any

from benchmarks import inputs
from benchmarks.job import Work
from benchmarks.parts import DATA_SETS, bare_model
from simulator.model import SocialNetwork
from simulator.setup.catalogue import FAMILIES
from simulator.state.present import Present

KINDS = ["activity", "acceptance", "organic", "unfollowing"]
# Where a rule's defaults would leave out some of its work. Nearly everyone still gets a list and
# reads, so that no rule pays for itself by sparing others' work.
PARAMETERS = {
    "even": "share=0.95",
    "by_posts": "share=0.95",
    "hashtag_affinity": "rate=3,variation=0.5",
    "friends_of_friends": "skew=0.5",
    "newcomers": "followed=0.3",
    "age": "lifetime=1",
}


def _choice(name: str) -> str:
    return f"{name}:{PARAMETERS[name]}" if name in PARAMETERS else name


EVERY_RULE = {
    "activity": _choice("by_posts"),
    "acceptance": _choice("hashtag_affinity"),
    "organic": {name: _choice(name) for name in FAMILIES["organic"].built_in},
    "unfollowing": "random",
    "cooldown": 3,
    "attention": {"read": 0.95, "repost": 0.001},
    "intervention.treated": 0.95,
}


def _rule(kind: str, name: str, data: str) -> Work:
    rule = FAMILIES[kind].build(_choice(name))
    model = bare_model(data, 2 if name == "age" else 1)
    added = model.history.added(range(model.steps, model.steps + 1))
    present = Present(model, rule)
    work: Work = {
        "activity": lambda: rule.active(present),
        "acceptance": lambda: rule.choose(present, model.lists),
        "organic": lambda: rule.new_links(present, model.stream("organic")),
        "unfollowing": lambda: rule.dropped(present, model.recommended_on, added),
    }[kind]
    # What a run does only once, or shares with the recommender, is not timed.
    work()
    return work


def _steps(changes: dict[str, Any], data: str) -> Work:
    """Each call takes the first five steps of a model of its own, made beforehand."""
    dataset, communities = inputs.load(data)
    make = partial(SocialNetwork, seed=1, dataset=dataset, communities=communities, **changes)
    models = [make() for _ in range(1 if data.startswith("100k") else 4)]

    def work() -> None:
        model = models.pop()
        for _ in range(5):
            model.step()

    return work


_every_rule = partial(
    inputs.on,
    name="5 steps with every rule",
    prepare=partial(_steps, EVERY_RULE),
    rival=("plain steps", partial(_steps, {})),
)
JOBS = [
    *(
        job
        for kind in KINDS
        for name in FAMILIES[kind].built_in
        if name not in ("all", "none")  # These do no work.
        for job in inputs.on(DATA_SETS, f"{kind} {name}", partial(_rule, kind, name))
    ),
    *_every_rule(["conover2010 cut", "10k users"]),
    *_every_rule(["100k users"], repeats=1),
]
