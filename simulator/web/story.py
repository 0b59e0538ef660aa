"""The latest step in plain words."""

from simulator.history import RECOMMENDED, UNFOLLOWED
from simulator.model import SocialNetwork
from simulator.web.comparison import Comparison
from simulator.web.network import are_weak
from simulator.web.world import PLAIN, RUN


def story(comparison: Comparison, viewed: str) -> str:
    model = comparison.models[viewed]
    step = model.steps
    if not step:
        return (
            "Each dot is a user, and each disc a community. At every step users are shown whom to "
            "follow, and accept a few. Press Play to see where the new links go."
        )
    accepted, shown = int(model.accepted.sum()), int(model.lists.filled.sum())
    told = f"Users accepted {accepted:,} of {shown:,} suggestions."
    if not shown:
        told = "Nobody was shown a list."
    if accepted:
        told += f" {_weak_share(model):.1%} are weak ties, which join two communities"
        other = comparison.models.get(PLAIN if viewed == RUN else RUN)
        if other and other.accepted.any():
            told += f", against {_weak_share(other):.1%} "
            told += "without the reranker" if viewed == RUN else "with the reranker"
        told += "."
    added = model.history.added(range(step, step + 1))
    if organic := len(added) - len(model.history.of(step, RECOMMENDED)):
        told += f" Links that formed by themselves: {organic:,}."
    if dropped := len(model.history.of(step, UNFOLLOWED)):
        told += f" Links dropped: {dropped:,}."
    return told


def _weak_share(model: SocialNetwork) -> float:
    return float(are_weak(model, model.history.of(model.steps, RECOMMENDED)).mean())
