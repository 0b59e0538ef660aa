"""The scenario's [sweep] table, typed."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from recommenders import InputError
from recommenders.components.errors import unknown
from recommenders.components.settings import Settings, explained, plain_name
from recommenders.evaluation.frontier import SHIP_LOSS
from simulator.scenario import Scenario
from simulator.setup.scenario_file import (
    PATH_KEYS,
    Source,
    find_scenario,
    key_parts,
    load_scenario,
    parse_assignments,
)

ARM = "arm"
MOST_RUNS = 100_000

Keys = tuple[str, ...]


class Design(Settings):
    """What a sweep varies. Every other key of [sweep] is a key of the scenario, with its values."""

    replicates: int = Field(5, ge=1, le=MOST_RUNS)
    """How often each arm runs. Replicate r, counted from 0, has the scenario's seed plus r."""
    confidence: float = Field(0.95, gt=0, lt=1)
    """The level of the intervals."""
    beside_random: bool = True
    """Also run each arm with the `random` recommender, to tell what more links alone do."""
    frontier: bool | None = None
    """Turn each reranker's dial, refine it where the curve is steep, and name the settings to
    ship. Unset: only if `ship_loss` is given."""
    ship_loss: float | None = Field(None, gt=0, lt=1)
    """The share of nDCG that a setting to ship may lose on validation links. Unset: 0.05."""
    control: dict[str, Any] = Field(default_factory=dict)
    """Some swept keys, or `arm`, with the control's values. Unset: the first value of each."""
    arms: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Named arms, each with the keys that it sets."""
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """The values of each swept key."""

    @property
    def allowed_loss(self) -> float | None:
        """For the settings to ship. None where the sweep runs its arms alone."""
        if self.frontier is None:
            return self.ship_loss
        return (self.ship_loss or SHIP_LOSS) if self.frontier else None


def load_design(source: Source, changes: Mapping[str, Any]) -> tuple[Scenario, Design]:
    """The scenario that all arms start from, and what they vary."""
    changed = {key_parts(key): value for key, value in changes.items()}
    fixed = {".".join(keys): value for keys, value in changed.items() if keys[0] != "sweep"}
    base = load_scenario(source, fixed)
    is_file = isinstance(source, str | Path)
    folder = find_scenario(str(source)).resolve().parent if is_file else Path.cwd()
    table = {keys: _anchored(keys, value, folder) for keys, value in _leaves((), base.sweep)}

    for key, value in fixed.items():
        # A key that is set by hand is no longer varied.
        for keys, inner in _leaves(key_parts(key), value):
            # Inside a table that is swept whole, it is set in every arm.
            inside = any(keys[:end] in table for end in range(1, len(keys))) and keys[-1] != "name"
            if (keys in table or inside) and inner is not None:
                table[keys] = [inner]
            else:
                table = {old: table[old] for old in table if not _overlap(old, keys)}
    for keys, value in changed.items():
        if keys[0] == "sweep":
            given = dict(_leaves(keys[1:], value))
            table = {
                old: table[old] for old in table if old in given or not _overlap(old, keys[1:])
            }
            table |= {new: _anchored(new, given[new], Path.cwd()) for new in given}
    with explained("sweep"):
        return base, Design.model_validate(_sorted_out(table))


def _leaves(keys: Keys, value: Any) -> Iterator[tuple[Keys, Any]]:
    """Nested tables and quoted dotted keys, alike. An arm's name stays as it was typed."""
    if isinstance(value, Mapping) and (value or not keys):
        for key, inner in value.items():
            yield from _leaves(keys + ((key,) if keys == ("arms",) else key_parts(key)), inner)
    else:
        yield keys, value


def _overlap(old: Keys, new: Keys) -> bool:
    """Whether setting `new` takes the place of `old`."""
    return (
        key_parts(".".join(old))[: len(new)] == new
        or (*old, "name") == new
        or (old[0] == "control" == new[0] and len(old) == 1)
    )


def _anchored(keys: Keys, value: Any, folder: Path) -> Any:
    """Paths count from `folder`."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        # `--set` needs no quotes, so `[bm25,imf]` arrives as text.
        value = [parse_assignments([f"v={item}"])["v"] for item in value[1:-1].split(",")]
    if isinstance(value, list | tuple | range) or getattr(value, "ndim", False):
        items = value.tolist() if hasattr(value, "tolist") else value
        return [_anchored(keys, item, folder) for item in items]
    if isinstance(value, Mapping):
        return {key: _anchored(keys + key_parts(key), value[key], folder) for key in value}
    is_path = ".".join(keys[-2:]) in PATH_KEYS
    return folder / Path(value).expanduser() if is_path and value else value


def _sorted_out(table: Mapping[Keys, Any]) -> dict[str, Any]:
    design: dict[str, Any] = {"control": {}, "arms": {}, "grid": {}}
    for (first, *rest), value in table.items():
        if value is None or (first in design and not rest and value == {}):
            continue
        if first == "control":
            design[first][".".join(rest) or ARM] = value
        elif first == "arms":
            if not rest or (len(rest) == 1 and value != {}):
                raise InputError("sweep: give each arm a table, such as [sweep.arms.my_arm].")
            name = next((n for n in design[first] if plain_name(n) == plain_name(rest[0])), rest[0])
            design[first].setdefault(name, {}).update(
                {".".join(rest[1:]): value} if rest[1:] else {}
            )
        elif first in Scenario.model_fields and first != "sweep":
            if value == []:
                raise InputError(f"sweep: {'.'.join([first, *rest])} has no values.")
            design["grid"][".".join([first, *rest])] = value if isinstance(value, list) else [value]
        elif first in Design.model_fields and first != "grid" and not rest:
            design[first] = value
        else:
            valid = {*Scenario.model_fields, *Design.model_fields} - {"grid", "sweep"}
            raise InputError(f"sweep: {unknown('key', '.'.join([first, *rest]), valid)}")
    return design
