"""python docs/write_reference.py: write scenarios.md from the types."""

from pathlib import Path
from typing import get_args

from recommenders.components.settings import Settings
from simulator.measures.collector import built_in_collectors
from simulator.scenario import Scenario
from simulator.setup.catalogue import FAMILIES, parameters

PAGE = Path(__file__).with_name("scenarios.md")
INTRODUCTION = """\
<!-- Written from the types by write_reference.py. -->

# Scenario reference

A scenario is a TOML file, or the name of a shipped one. Every key has a default. Letter case does
not matter, and `-` is the same as `_`. Paths count from the file's folder.

`--set key=value` changes a key, as in `--set reranker.strength=1`:

- A value needs no quotes, a path counts from the working directory, and no value (`--set
  data.users=`) puts the key back to its default.
- Setting a component's `name` drops the old component's parameters.
- Setting `data.posts`, `data.edges` or `data.dataset` drops `[data.synthetic]`.

The `[sweep]` table is described in [sweeps.md](sweeps.md).
"""


def table(header: list[str], rows) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def inner_tables(settings: type[Settings]) -> dict[str, type[Settings]]:
    return {
        name: kind
        for name, field in settings.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if name not in FAMILIES and isinstance(kind, type) and issubclass(kind, Settings)
    }


def keys_of(settings: type[Settings], path: str = "") -> list[str]:
    inner = inner_tables(settings)
    rows = [
        [f"`{key.name}`", key.default, key.values, key.meaning]
        for key in parameters(settings)
        if key.name not in {*inner, *FAMILIES, "sweep"}
    ]
    parts = [f"## `[{path}]`\n" if path else "## Top level\n"]
    parts.append(table(["key", "default", "values", "meaning"], rows))
    for name, kind in inner.items():
        parts += keys_of(kind, f"{path}.{name}".lstrip("."))
    return parts


def components_of(key: str) -> list[str]:
    members = FAMILIES[key].built_in
    users: dict[tuple[str, ...], list[str]] = {}
    for name, member in sorted(members.items()):
        for parameter in parameters(member):
            users.setdefault(parameter, []).append(f"`{name}`")
    default = Scenario.model_fields[key].default
    is_one = isinstance(default, str)
    return [
        f"## `[{key}]`\n" if is_one else f"## `[{key}.NAME]`\n",
        f"`name` chooses one; the default is `{default}`.\n"
        if is_one
        else "A table for each rule that is on. For a class of your own, add a `name` to it.\n",
        table(
            ["name", "what it does"], [[f"`{n}`", members[n].summary()] for n in sorted(members)]
        ),
        table(
            ["parameter", "of", "default", "values", "meaning"],
            [[f"`{name}`", ", ".join(of), *rest] for (name, *rest), of in users.items()],
        ),
    ]


def reference() -> str:
    measures = [
        [f"`{column}`", collector.section, measure.explanation]
        for collector in built_in_collectors()
        for column, measure in collector.measures.items()
    ]
    return "\n".join(
        [
            INTRODUCTION,
            *keys_of(Scenario),
            *(part for key in FAMILIES for part in components_of(key)),
            "## Measures\n",
            "The columns of `metrics.csv` between `step` and `seed`;\n"
            "[methods.md](methods.md) defines them. "
            "Those of groups and\nof treatment appear when they apply, one for each part, such as "
            "`group_novelty[left]`. Those of *Who gains*\nneed `record.by`, "
            "and those of paths and local bridges `record.collectors`.\n",
            table(["column", "section", "meaning"], measures),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
