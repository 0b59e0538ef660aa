"""The arms of a sweep: named arms crossed with the grid, each with its control."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

from recommenders import InputError
from recommenders.components.errors import unknown
from recommenders.components.family import Component, as_table
from recommenders.components.settings import plain_name
from simulator.behaviour.agent_settings import AGENTS
from simulator.experiments.sweep.design import ARM, MOST_RUNS, Design
from simulator.scenario import Scenario
from simulator.setup import catalogue
from simulator.setup.scenario_file import load_scenario

FAMILIES = catalogue.FAMILIES | {"agent": AGENTS}
Labels = dict[str, str]
"""An arm's value of each swept key that applies to it, as text."""


@dataclass(frozen=True)
class Arm:
    labels: Labels
    settings: Scenario


def describe(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={label}" for key, label in labels.items()) or "the scenario"


@contextmanager
def blaming(labels: Labels) -> Iterator[None]:
    """Say in which arm a mistake is."""
    try:
        yield
    except InputError as error:
        raise (InputError(f"with {describe(labels)}: {error}") if labels else error) from None


def swept_keys(design: Design) -> list[str]:
    return [ARM] * bool(design.arms) + list(design.grid)


def list_arms(base: Scenario, design: Design) -> list[Arm]:
    runs = math.prod(map(len, design.grid.values())) * max(len(design.arms), 1) * design.replicates
    if runs > MOST_RUNS:
        raise InputError(f"sweep: that is {runs:,} runs, and the most is {MOST_RUNS:,}.")
    for key in design.grid:
        parent = key.rpartition(".")[0]
        if any(_sets({parent: value}, key) for value in design.grid.get(parent, [])):
            raise InputError(f"sweep: {parent} and {key} both set {key}. Keep one of them.")
    choices = [
        [(key, *choice) for choice in zip(_labels(key, values), values, strict=True)]
        for key, values in design.grid.items()
    ]
    arms: dict[str, Arm] = {}
    for (name, own), *point in product(design.arms.items() or [("", {})], *choices):
        point = [choice for choice in point if not _sets(own, choice[0])]
        labels = ({ARM: name} if design.arms else {}) | {key: label for key, label, _ in point}
        with blaming(labels):
            changes = _with_shared_parameters(base, own | {key: value for key, _, value in point})
            for key, _, _ in point:
                if not _has_parameter(base, changes, key):
                    del labels[key], changes[key]
            if describe(labels) not in arms:
                arms[describe(labels)] = Arm(labels, load_scenario(base, changes | {"sweep": None}))
    for key, values in design.grid.items():
        if not any(key in arm.labels for arm in arms.values()):
            load_scenario(next(iter(arms.values())).settings, {key: values[0]})
            raise InputError(f"sweep: every arm sets {key} itself, so it cannot be swept.")
    for seed, later in pairwise(sorted({arm.settings.seed for arm in arms.values()})):
        if later - seed < design.replicates:
            raise InputError(
                f"sweep: the seeds {seed} and {later} would share runs, as replicate r has the "
                "seed plus r. For more seeds, raise sweep.replicates."
            )
    return list(arms.values())


def find_controls(arms: list[Arm], design: Design) -> list[int | None]:
    """For each arm, the index of the control that shares its other keys."""
    wanted = {key: _control_label(key, value, design) for key, value in design.control.items()}
    wanted = wanted or arms[0].labels
    # A key that does not apply to the control, like the strength of no reranker, binds nobody.
    by_keys: dict[tuple[str, ...], dict[tuple[str | None, ...], int]] = {}
    for index, arm in enumerate(arms):
        if wanted.items() <= arm.labels.items():
            others = tuple(key for key in arm.labels if key not in wanted)
            by_keys.setdefault(others, {})[tuple(map(arm.labels.get, others))] = index
    if not by_keys:
        raise InputError(f"sweep: control: no arm has {describe(wanted)}.")

    def control_of(arm: Arm) -> int | None:
        found = (by_keys[keys].get(tuple(map(arm.labels.get, keys))) for keys in by_keys)
        return next((index for index in found if index is not None), None)

    return [control_of(arm) for arm in arms]


def without_control(arms: list[dict[str, Any]]) -> str:
    """A warning about those of a manifest's arms that are compared with nothing, if any."""
    names = "; ".join(describe(arm["labels"]) for arm in arms if arm["control"] is None)
    return names and f"These arms have no effects, as no control shares their other keys: {names}."


def _control_label(key: str, value: Any, design: Design) -> str:
    if key not in swept_keys(design):
        raise InputError(f"sweep: control: {unknown('swept key', key, swept_keys(design))}")
    values = list(design.arms) if key == ARM else design.grid[key]
    labels = _labels(key, values)
    for candidate, label in zip(values, labels, strict=True):
        if plain_name(_label(value)) in (plain_name(label), plain_name(_label(candidate))):
            return label
    raise InputError(f"sweep: control: {unknown(f'value of {key}', _label(value), labels)}")


def _labels(key: str, values: list[Any]) -> list[str]:
    # Results are passed around, so a file goes by as little of its path as tells it apart.
    for depth in range(1, 30):
        labels = [_label(value, depth) for value in values]
        if len(set(labels)) == len(labels):
            return labels
    twice = next(label for label in labels if labels.count(label) > 1)
    raise InputError(f"sweep: {key} has the value {twice} twice.")


def _label(value: Any, depth: int = 1) -> str:
    if isinstance(value, type):
        return f"{value.__module__}:{value.__qualname__}"
    if isinstance(value, Path):
        return "/".join(value.parts[-depth:])
    if isinstance(value, Mapping):
        parts = [f"{key}={_label(value[key], depth)}" for key in value if key != "name"]
        if "name" not in value:
            return "{" + ",".join(parts) + "}"
        return ":".join(filter(None, [str(value["name"]), ",".join(parts)]))
    if isinstance(value, list):
        return "[" + ",".join(_label(item, depth) for item in value) + "]"
    if isinstance(value, bool | int | float):
        return json.dumps(value).removesuffix(".0")
    return "default" if value is None or value == "" else str(value)


def _sets(own: Mapping[str, Any], key: str) -> bool:
    """Whether a named arm sets this key itself, and so is not crossed with it."""
    parent, _, last = key.rpartition(".")
    in_table = parent in FAMILIES and parent in own and last in as_table(own[parent])
    return key in own or f"{key}.name" in own or in_table


def _chosen(base: Scenario, changes: Mapping[str, Any], part: str) -> type[Component] | None:
    """The class that a part of the scenario has after the changes, if it is a component."""
    old = getattr(base, part, None)
    if not isinstance(old, Component) and part != "agent":
        return None
    given = changes.get(part) or {}
    name = changes.get(f"{part}.name") or (
        given if isinstance(given, type) else as_table(given).get("name")
    )
    return FAMILIES[part].find(name) if name else old and type(old)


def _has_parameter(base: Scenario, changes: Mapping[str, Any], key: str) -> bool:
    part, _, rest = key.partition(".")
    chosen = _chosen(base, changes, part)
    return chosen is None or rest.partition(".")[0] in {
        "",
        "name",
        *map(plain_name, chosen.model_fields),
    }


def _with_shared_parameters(base: Scenario, changes: dict[str, Any]) -> dict[str, Any]:
    """A new name keeps the parameters that mean the same to it, like a reranker's strength.

    Otherwise arms would differ in more than the swept key.
    """
    kept: dict[str, Any] = {}
    for part in FAMILIES:
        new = _chosen(base, changes, part)
        if new and f"{part}.name" in changes and getattr(base, part):
            old = getattr(base, part)
            shared = next(kind for kind in new.__mro__ if isinstance(old, kind))
            names = old.model_fields_set & getattr(shared, "model_fields", {}).keys()
            kept |= {f"{part}.{name}": getattr(old, name) for name in sorted(names)}
    return kept | changes
