"""What a scenario can choose from, described by the types themselves."""

import json
from typing import Any, NamedTuple

from recommenders import RECOMMENDERS, RERANKERS
from recommenders.components.family import Component, Family
from recommenders.components.settings import Settings, allowed_values
from simulator.behaviour.acceptance import ACCEPTANCE
from simulator.behaviour.activity import ACTIVITY
from simulator.behaviour.organic import ORGANIC
from simulator.behaviour.unfollowing import UNFOLLOWING
from simulator.setup.scenario_file import shipped_scenarios

FAMILIES: dict[str, Family[Any]] = {
    "recommender": RECOMMENDERS,
    "reranker": RERANKERS,
    "activity": ACTIVITY,
    "acceptance": ACCEPTANCE,
    "organic": ORGANIC,
    "unfollowing": UNFOLLOWING,
}
"""By the scenario's key."""


class Parameter(NamedTuple):
    name: str
    default: str
    values: str
    meaning: str


def parameters(settings: type[Settings]) -> list[Parameter]:
    return [
        Parameter(
            name,
            "required"
            if field.is_required()
            else _text(field.get_default(call_default_factory=True)),
            allowed_values(field),
            " ".join((field.description or "").split()),
        )
        for name, field in settings.model_fields.items()
    ]


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    if value is None:
        return "unset"
    return str(value) if isinstance(value, Component | str) else json.dumps(value, default=str)


def scenario_summaries() -> dict[str, str]:
    """The first line of each shipped scenario, which is a comment."""
    return {
        name: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for name, path in shipped_scenarios().items()
    }
