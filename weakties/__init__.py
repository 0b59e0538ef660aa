"""What "who to follow" recommenders do to a social network. All that a user needs is here."""

import importlib
from typing import Any

# Imported on first use, so that `weakties --help` does not wait for Mesa and numba.
_NAMES = {
    "recommenders": (
        "RECOMMENDERS RERANKERS BlockScores Communities Corpus Graph InputError LearnedScores "
        "Links Lists ProductScores Recommender Reranker Scores SharedScores VectorScores"
    ),
    "recommenders.base": "ContextReranker",
    "recommenders.components.duration": "LongJobWarning",
    "recommenders.contract": "RecommenderContract RerankerContract",
    "recommenders.models.shared_neighbours": "SharedNeighbours WeightedNeighbours",
    "recommenders.models.weighing": "HalfLife",
    "recommenders.randomness": "uniforms",
    "recommenders.rerankers.tradeoff": "Goal",
    "simulator": (
        "Collector Measure Results Scenario SocialNetwork SweepResults UserAgent calibrate "
        "evaluate export load_scenario redraw run sweep"
    ),
    "simulator.behaviour.acceptance": "Acceptance",
    "simulator.behaviour.activity": "Activity",
    "simulator.behaviour.organic": "Organic",
    "simulator.behaviour.unfollowing": "Unfollowing",
    "simulator.data.inspecting": "describe",
    "simulator.data.loading": "load_dataset",
    "simulator.data.settings": "DataSettings",
    "simulator.history": "network_at",
    "simulator.state.people": "PerUser",
    "simulator.state.present": "Present",
    "simulator.web": "page",
    "pydantic": "Field",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'weakties' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
