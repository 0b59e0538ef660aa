"""The `tradeoff` reranker: it spends a stated loss of accuracy where that buys most of a goal."""

from recommenders.rerankers.tradeoff.goal import GOALS, Goal, Plan
from recommenders.rerankers.tradeoff.reranker import Tradeoff

__all__ = ["GOALS", "Goal", "Plan", "Tradeoff"]
