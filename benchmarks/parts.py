"""Timing one part of a step alone."""

from typing import Any
from unittest.mock import patch

from benchmarks import inputs
from simulator.model import SocialNetwork

DATA_SETS = ["conover2010 cut", *inputs.SIZES, "100k users + celebrity"]


def bare_model(data: str, run: int, **changes: Any) -> SocialNetwork:
    """A model after `run` steps of random lists, spared the time for agents and measures."""
    with patch("simulator.model.Recorder"), patch.object(SocialNetwork, "populate"):
        model = inputs.model(data, recommender="random", **changes)
    for _ in range(run):
        model.step()
    return model
