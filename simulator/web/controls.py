"""The settings that the page offers, made from the scenario's own types."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from recommenders import InputError
from recommenders.components.family import Component
from recommenders.components.settings import Settings
from recommenders.rerankers.tradeoff import GOALS
from simulator.scenario import Scenario
from simulator.setup.catalogue import FAMILIES
from simulator.setup.scenario_file import load_scenario

Control = dict[str, Any]

_IN_SIGHT = {
    "reranker.strength",
    "reranker.goal.name",
    "reranker.loss",
    "reranker.share",
    "acceptance.rate",
}
_WIDEST_SLIDER = 5
_SLIDER_STEP = 0.01
_BEHAVIOUR = ["activity", "unfollowing", "intervention", "attention"]


def sections(settings: Scenario) -> list[dict[str, Any]]:
    """Each has the controls that are in `sight`, and those `folded` away under `more`."""
    made = []
    for key in ("recommender", "reranker", "acceptance"):
        choice, *parameters = _controls(settings, key)
        made.append(
            {
                "sight": [choice, *(p for p in parameters if p["key"] in _IN_SIGHT)],
                "more": f"Parameters of {choice['value']}",
                "folded": [p for p in parameters if p["key"] not in _IN_SIGHT],
            }
        )
    sight = [c for key in ("list_size", "seed", "steps") for c in _controls(settings, key)]
    folded = [c for key in ("cooldown", "recommend_followers") for c in _controls(settings, key)]
    for key in _BEHAVIOUR:
        folded.append({"kind": "heading", "label": _words(key)})
        folded += [
            control | {"label": "Rule"} if control["key"] == f"{key}.name" else control
            for control in _controls(settings, key)
        ]
    folded += [{"kind": "heading", "label": "Organic links"}, *_organic(settings)]
    return [*made, {"sight": sight, "more": "How users behave", "folded": folded}]


def changed(settings: Scenario, key: str, value: Any) -> Scenario:
    """The scenario after one control was set.

    Only what the page offers can be set: other keys would name files to read or code to import.
    """
    control = _by_key(settings).get(key)
    if control is None:
        raise InputError(f"the page has no setting '{key}'.")
    if control["kind"] == "choice" and value not in control["options"]:
        raise InputError(f"{key}: choose from {', '.join(map(str, control['options']))}.")
    if control["kind"] == "rule":
        value = {} if value else None
    elif value == "":
        value = None
    return load_scenario(settings, {key: value})


def differences(settings: Scenario, other: Scenario) -> str:
    """What sets one scenario apart from another, in a few words."""
    theirs = {key: control["value"] for key, control in _by_key(other).items()}
    return ", ".join(
        f"{_words(key.removesuffix('.name')).lower()} {_spelled(control['value'])}"
        for key, control in _by_key(settings).items()
        if control["value"] != theirs.get(key, control.get("default"))
    )


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "unset" if value is None else str(value).removesuffix(".0")


def _by_key(settings: Scenario) -> dict[str, Control]:
    controls = (c for section in sections(settings) for c in section["sight"] + section["folded"])
    return {control["key"]: control for control in controls if "key" in control}


def _words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ").capitalize() if len(name) > 2 else name


def _controls(owner: Settings, name: str, prefix: str = "") -> Iterator[Control]:
    """Those of one field. A list, such as of LambdaMART's features, has none."""
    field, value, key = type(owner).model_fields[name], getattr(owner, name), prefix + name
    explanation = " ".join((field.description or "").replace("`", "").split())
    control: Control = {"key": key, "label": _words(name), "help": explanation}
    if isinstance(value, Settings):
        for family in (*FAMILIES.values(), GOALS):
            if isinstance(value, Component) and isinstance(value, family.base):
                options = sorted({*family.names(), value.name})
                choice = {"key": f"{key}.name", "value": value.name, "help": value.summary()}
                yield control | choice | {"kind": "choice", "options": options}
        yield from _parameters(value, key)
        return
    control |= {"value": value, "default": None if field.is_required() else field.default}
    types = {field.annotation, *get_args(field.annotation)}
    if get_origin(field.annotation) is Literal:
        yield control | {"kind": "choice", "options": list(get_args(field.annotation))}
    elif isinstance(value, bool):
        yield control | {"kind": "switch"}
    elif types >= {float, str}:
        yield control | {"kind": "text"}
    elif isinstance(value, int | float | None) and types & {int, float}:
        low, high = (_bound(field.metadata, *names) for names in (("ge", "gt"), ("le", "lt")))
        slides = float in types and None not in (low, high, value) and high - low <= _WIDEST_SLIDER
        if slides:
            # A slider must stop short of a bound that is itself refused.
            low += _SLIDER_STEP * (_bound(field.metadata, "gt") is not None)
            high -= _SLIDER_STEP * (_bound(field.metadata, "lt") is not None)
        # As text, because a browser would round a seed above 2⁵³.
        exact = {"value": str(value)} if isinstance(value, int) and value > 2**53 else {}
        yield control | exact | {"kind": "slider" if slides else "number", "low": low, "high": high}


def _parameters(owner: Settings, key: str) -> Iterator[Control]:
    for name in type(owner).model_fields:
        yield from _controls(owner, name, f"{key}.")


def _bound(rules: list[Any], *names: str) -> Any:
    return next((getattr(r, name) for r in rules for name in names if hasattr(r, name)), None)


def _organic(settings: Scenario) -> Iterator[Control]:
    family = FAMILIES["organic"]
    for name in sorted({*family.names(), *settings.organic}):
        rule, key = settings.organic.get(name), f"organic.{name}"
        summary = (rule or family.find(name)).summary()
        yield {
            "kind": "rule",
            "key": key,
            "label": _words(name),
            "help": summary,
            "value": bool(rule),
        }
        if rule:
            yield from _parameters(rule, key)
