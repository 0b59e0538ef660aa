"""Reading a scenario from TOML, changing some of its keys, and writing it back."""

import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import tomli_w

from recommenders import InputError
from recommenders.components.errors import unknown
from recommenders.components.family import Component, as_table
from recommenders.components.settings import Settings, explained, plain_name
from simulator.data.settings import DataSettings
from simulator.scenario import Scenario

Source = Scenario | Mapping[str, Any] | str | Path | None

_LARGEST_FILE = 2**20
PATH_KEYS = {
    f"data.{name}"
    for name, field in DataSettings.model_fields.items()
    if Path in get_args(field.annotation)
}
_REAL_DATA_KEYS = {"data.posts", "data.edges", "data.dataset"}


def shipped_scenarios() -> dict[str, Path]:
    # A wheel has them beside this file, and a checkout at its top.
    here = Path(__file__).parent
    folder = here / "scenarios" if (here / "scenarios").is_dir() else here.parents[1] / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_scenario(name: str | Path) -> Path:
    """A file, or else the shipped scenario of that name."""
    path, shipped = Path(name).expanduser(), shipped_scenarios()
    if path.is_file():
        return path
    if plain_name(str(name)) in shipped:
        return shipped[plain_name(str(name))]
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"there is no scenario file {path}.")
    raise unknown("scenario", str(name), shipped)


def scenario_name(source: Source) -> str:
    """What its results are called."""
    return find_scenario(source).stem if isinstance(source, str | Path) else "run"


def load_scenario(source: Source = None, changes: Mapping[str, Any] | None = None) -> Scenario:
    """A scenario from a file, a shipped name, a table or another scenario, with `changes`.

    `changes` has dotted keys, such as `reranker.strength`; None puts a key back to its default.
    Setting a component's name drops its old parameters, and setting real data drops
    `[data.synthetic]`. Paths count from the file's folder, and in `changes` from the working one.
    """
    where = ""
    if isinstance(source, str | Path):
        file = find_scenario(source)
        table, where = _read(file), "" if changes else str(source)
        _anchor_paths(table, file.resolve().parent)
        if str(file.resolve().parent) not in sys.path:
            # A user's own module may lie beside the scenario that names it.
            sys.path.append(str(file.resolve().parent))
    elif isinstance(source, Scenario | Mapping | None):
        table = _opened(source or {})
    else:
        raise InputError(
            f"a scenario is a file, a name or a table, not a {type(source).__name__}. "
            "Give data by keyword, such as graph= or posts=."
        )

    plain = {".".join(key_parts(key)): value for key, value in (changes or {}).items()}
    if any(plain.get(key) for key in _REAL_DATA_KEYS):
        _change(table, "data.synthetic", None)
    # Whole tables and names go first, so that the order of the changes does not matter.
    for key in sorted(plain, key=lambda key: key.removesuffix(".name").count(".")):
        _change(table, key, plain[key])
    _anchor_paths(table, Path.cwd())
    with explained(where):
        return Scenario.model_validate(table)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`--set key=value` as changes. A value is TOML, or else text; an empty one unsets the key."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"--set {assignment}: write key=value, such as steps=5.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text or None
        is_path = ".".join(key_parts(key)) in PATH_KEYS
        changes[key] = text if is_path and text and not isinstance(value, str) else value
    return changes


def to_toml(scenario: Scenario) -> str:
    """A file that reads back as this scenario, with every default written out."""
    return tomli_w.dumps(_without_none(scenario.model_dump(mode="json")))


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(inner) for key, inner in value.items() if inner is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value


def _read(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is over 1 MiB, too large for a scenario. Is it a data file?")
    try:
        text = file.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        # Quoted with its escapes, the line shows what an editor hides, like a no-break space.
        line = re.search(r"at line (\d+)", str(error))
        quoted = f" in {text.split(chr(10))[int(line[1]) - 1][:120]!r}" if line else ""
        raise InputError(
            f"{file}: {error}{quoted}. In TOML text needs quotes, a decimal mark is a point, and "
            "a Windows path goes in 'single quotes'."
        ) from None
    if not table:
        raise InputError(f"{file} sets nothing. Is it saved?")
    return table


def key_parts(key: str) -> tuple[str, ...]:
    return tuple(plain_name(part.strip("\"' ")) for part in key.split("."))


def _opened(value: Any) -> Any:
    """A copy that can be changed, with settings as tables of what was set in them."""
    if isinstance(value, Settings) and not isinstance(value, Component):
        value = {name: getattr(value, name) for name in value.model_fields_set}
    if isinstance(value, Mapping):
        return {key: _opened(inner) for key, inner in value.items()}
    return value


def _spelling(table: Mapping[str, Any], part: str) -> str:
    return next((key for key in table if plain_name(key) == part), part)


def _change(table: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for parent in parents:
        inner = table.get(parent := _spelling(table, parent))
        if isinstance(inner, Component):
            inner = inner.table(defaults=False)
        elif isinstance(inner, type):
            inner = {"name": inner}
        elif isinstance(inner, str):
            inner = as_table(inner)
        elif inner is None and value is None:
            return
        elif not isinstance(inner, dict | None):
            raise InputError(f"{key}: '{parent}' is a value, not a table.")
        table[parent] = inner or {}
        table = table[parent]
    if last == "name" and parents[:1] != ["sweep"]:
        table.clear()
    table.pop(_spelling(table, last), None)
    if value is not None:
        table[last] = _opened(value)


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    data = table.get(_spelling(table, "data"))
    if not isinstance(data, dict):
        return
    for key, path in data.items():
        if f"data.{plain_name(key)}" in PATH_KEYS and isinstance(path, str | Path):
            data[key] = folder / Path(path).expanduser()
