import sys
from pathlib import Path

import pytest

from simulator.experiments.sweep.pool import ThisProcess
from tests.keeping.processes import PARTS, SCENARIO, Processes
from tests.networks import random_network


@pytest.fixture
def study(weakties, monkeypatch):
    """In a scratch folder: `study.toml`, whose runs can be held, and `edges.txt`."""
    Path("held_parts.py").write_text(PARTS)
    Path("study.toml").write_text(SCENARIO)
    Path("edges.txt").write_text("".join(f"{u} {v}\n" for u, v in random_network(1, 40, 0.2).edges))
    monkeypatch.setattr("simulator.workflows.sweeping.Processes", lambda *_, **__: ThisProcess())
    yield "study.toml"
    sys.modules.pop("held_parts", None)


@pytest.fixture
def processes(study):
    started = Processes()
    yield started
    started.close()
