"""What a reader must be told before trusting the figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simulator.experiments.results import UNFINISHED
from simulator.experiments.sweep.arms import describe


def not_replaced(folder: Path) -> str:
    """For results that were to replace others, and are not whole."""
    if folder.name != UNFINISHED:
        return ""
    return f"The earlier results in {folder.parent} stay until new ones are whole."


def without_lists(manifest: Mapping[str, Any], shown: float) -> str:
    """For a run whose recommender never showed a list. `shown` counts the recorded steps' links."""
    scenario, steps = manifest["scenario"], manifest["steps_finished"]
    # Results of format 1 do not tell of the steps between their rows.
    first = manifest.get("first_list", shown or scenario["record"]["every"] > 1)
    if first or scenario["recommender"]["name"] == "none":
        return ""
    return f"No list was ever shown, so the recommender had no effect: {_cause(scenario, steps)}."


def arms_without_lists(manifest: Mapping[str, Any]) -> str:
    """For a sweep. Arms that are meant to have no recommender are left out."""
    silent = set(manifest.get("runs_without_lists", ()))
    arms = [
        (describe(arm["labels"]), manifest["scenario"] | arm["changes"])
        for arm in manifest["sweep"]["arms"]
        if arm["recommender"] != "none" and silent.issuperset(arm["runs"])
    ]
    told = "; ".join(f"{name} ({_cause(scenario, scenario['steps'])})" for name, scenario in arms)
    return told and f"No list was ever shown, so the recommender had no effect, in: {told}."


def _cause(scenario: Mapping[str, Any], steps: int) -> str:
    when = scenario["intervention"]
    causes = {
        "the run has no steps": not steps,
        "intervention.last_step is 0": when["last_step"] == 0,
        f"intervention.first_step is {when['first_step']}, and the run ends at step {steps}": (
            when["first_step"] > steps
        ),
        "intervention.treated is 0": not when["treated"],
        "activity.share is 0": scenario["activity"].get("share") == 0,
    }
    return next(filter(causes.get, causes), "nobody who was there had a candidate")
