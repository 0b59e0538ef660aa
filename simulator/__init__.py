"""What becomes of a network under a recommender."""

import importlib
from typing import Any

# Imported on first use, so that `weakties --help` does not wait for Mesa and numba.
_HOMES = {
    "SocialNetwork": "simulator.model",
    "UserAgent": "simulator.agents",
    "Collector": "simulator.measures.collector",
    "Measure": "simulator.measures.collector",
    "Scenario": "simulator.scenario",
    "load_scenario": "simulator.setup.scenario_file",
    "Results": "simulator.experiments.results",
    "calibrate": "simulator.calibration.calibrating",
    "evaluate": "simulator.experiments.evaluation",
    "export": "simulator.experiments.exporting",
    "sweep": "simulator.workflows.sweeping",
    "SweepResults": "simulator.experiments.sweep.tables",
    "redraw": "simulator.reports.redrawing",
    "run": "simulator.workflows.running",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simulator' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
