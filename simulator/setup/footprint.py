"""A low estimate of a run's peak memory, so that one that cannot fit is refused at the start."""

from recommenders.base import needs_feedback
from recommenders.feedback import BYTES_A_SHOWING
from recommenders.kernels.compiled import thread_count
from recommenders.lists import BYTES_A_PLACE
from simulator.behaviour.acceptance import AcceptAll, ByPosition
from simulator.data.dataset import Dataset
from simulator.scenario import Scenario

# An agent, and the model's arrays. Each thread has its own scratch space for each user.
_USER, _USER_A_THREAD = 600, 80
# Both directions and their union, before and after a step.
_LINK = 90
# A row of `links.csv`, and of `user_metrics.csv`, while they are written.
_CHANGE, _USER_ROW = 60, 150


def _accepted_a_list(settings: Scenario) -> float:
    """Only where it is known beforehand."""
    rule = settings.acceptance
    if settings.recommender.name == "none":
        return 0
    if type(rule) is ByPosition:
        return min(rule.rate, settings.list_size)
    return settings.list_size if type(rule) is AcceptAll else 0


def _lists(settings: Scenario, dataset: Dataset) -> float:
    when, linked = settings.intervention, int(dataset.graph.linked.sum())
    return when.count_on(settings.steps) * linked * when.treated * settings.activity.share


def accepted_links(settings: Scenario, dataset: Dataset) -> float:
    """Over the whole run."""
    return _lists(settings, dataset) * _accepted_a_list(settings)


def memory_needs(settings: Scenario, dataset: Dataset) -> dict[str, float]:
    """Bytes, under the setting to change."""
    graph, size = dataset.graph, settings.list_size
    users, linked = graph.user_count, int(graph.linked.sum())
    pool = settings.reranker.pool_size(size)

    accepted = accepted_links(settings, dataset)
    stay = settings.unfollowing.name == "none"
    growth = min(accepted, linked**2) * (_LINK + _CHANGE) if stay else 2 * accepted * _CHANGE

    keeps_feedback = needs_feedback(settings.recommender) or needs_feedback(settings.reranker)
    showings = _lists(settings, dataset) * size * (settings.recommender.name != "none")

    rows = users * (settings.steps // settings.record.every + 1) * settings.record.users
    return {
        "Use a smaller network": users * _USER + graph.follows.nnz * _LINK,
        "Lower WEAKTIES_THREADS": users * thread_count() * _USER_A_THREAD,
        "Lower reranker.pool": users * pool * BYTES_A_PLACE * (pool > size),
        "Lower list_size": users * size * 3 * BYTES_A_PLACE,
        "Lower steps, or the share of links accepted": growth,
        "Lower steps or list_size": showings * keeps_feedback * BYTES_A_SHOWING,
        "Raise record.every, or turn record.users off": rows * _USER_ROW,
    }
