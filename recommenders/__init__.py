"""Whom to recommend. Usable alone: nothing here imports the simulator or Mesa."""

from recommenders.base import RECOMMENDERS, RERANKERS, ContextReranker, Recommender, Reranker
from recommenders.components.errors import InputError
from recommenders.graph import Graph
from recommenders.learned import LearnedScores
from recommenders.links import Links
from recommenders.lists import Lists
from recommenders.posts import Corpus
from recommenders.scores import BlockScores, ProductScores, Scores, SharedScores
from recommenders.structure.communities import Communities
from recommenders.vectors import VectorScores

__all__ = [
    "RECOMMENDERS",
    "RERANKERS",
    "BlockScores",
    "Communities",
    "ContextReranker",
    "Corpus",
    "Graph",
    "InputError",
    "LearnedScores",
    "Links",
    "Lists",
    "ProductScores",
    "Recommender",
    "Reranker",
    "Scores",
    "SharedScores",
    "VectorScores",
]
