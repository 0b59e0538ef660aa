"""What a run derives from its data before the first step, and the checks that go with it."""

from recommenders import Communities
from recommenders.base import require_needs
from recommenders.components.memory import require_memory
from simulator.data.dataset import Dataset
from simulator.diffusion.schedule import Schedule
from simulator.scenario import Scenario
from simulator.setup.footprint import memory_needs
from simulator.state.cache import Cache


def given_communities(dataset: Dataset) -> Communities | None:
    given = dataset.users.get("community")
    return Communities.given(given) if given is not None and given.notna().any() else None


def find_communities(
    settings: Scenario, dataset: Dataset, cache: Cache | None = None
) -> Communities:
    """The users table's own partition, or else seeded Louvain on the starting network."""
    search, dataset = settings.communities, settings.diffusion.start_of(dataset)

    def find() -> Communities:
        given = given_communities(dataset)
        return given or Communities.detect(dataset.graph, settings.seed, **dict(search))

    return (cache or Cache()).get("communities", (dataset, search, settings.seed), find)


def check(
    settings: Scenario, dataset: Dataset, communities: Communities, runs_here: bool = True
) -> Schedule:
    """Raise InputError if the scenario cannot run on this data. Returns its posts' schedule."""
    dataset = settings.diffusion.start_of(dataset)
    settings.recommender.check_runnable(dataset.graph, settings.recommend_followers)
    require_needs(settings.reranker, "reranker", dataset.graph)
    settings.reranker.check(communities.among(dataset.graph.present))
    for rule in settings.rules:
        rule.check(dataset)
    if runs_here:
        require_memory(memory_needs(settings, dataset))
    return Schedule(settings.diffusion, dataset, settings.steps)
