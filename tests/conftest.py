import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from weakties.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws constants from the modules loaded so far, which vary with the tests' order.
providers._get_local_constants = lambda: providers._local_constants

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. CI must have it; elsewhere its tests are skipped."""
    if not REAL_DATA.is_dir():
        (pytest.fail if os.environ.get("WEAKTIES_REQUIRE_DATA") else pytest.skip)(
            "the real data sets are not beside the checkout"
        )
    return REAL_DATA


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch, tmp_path):
    """No test reaches a data set's real home, or the user's own cache."""
    monkeypatch.setenv("WEAKTIES_MIRROR", "nowhere://")
    monkeypatch.setenv("WEAKTIES_CACHE", str(tmp_path / "cache"))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def weakties(capsys, monkeypatch, tmp_path):
    """Runs the command, in a scratch working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
