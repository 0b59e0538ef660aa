"""Pluggable parts: their settings, and how a name becomes a class."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import PlainSerializer, PlainValidator, SerializationInfo

from recommenders.components.errors import InputError, unknown
from recommenders.components.settings import Settings, explained, plain_name

Class = TypeVar("Class")


class Component(Settings):
    """A part that a scenario chooses by `name`. Its fields are its parameters."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """What it asks for: `posts`; for a recommender or reranker `feedback`; for a rule `groups`,
    `later_users`, `future`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = f"{cls.__module__}:{cls.__qualname__}"

    @classmethod
    def summary(cls) -> str:
        """The first paragraph of the docstring."""
        return " ".join((cls.__doc__ or "").strip().split("\n\n")[0].split())

    def table(self, *, defaults: bool = True) -> dict[str, Any]:
        """This component as a scenario file's table."""
        parameters = self.model_dump(mode="json", exclude_defaults=not defaults)
        return {"name": self._name_to_build_by(), **parameters}

    def _name_to_build_by(self) -> str:
        # A class from outside the project is only sure to be found again by its import path.
        own = type(self)
        return self.name if is_ours(own.__module__) else f"{own.__module__}:{own.__qualname__}"

    def __str__(self) -> str:
        """The command line's form, such as `bm25:b=0.2`."""
        return _as_text(self.table(defaults=False), "{}:{}")


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("recommenders", "simulator", "weakties")


def plugins_in(settings: Any) -> Iterator[Component]:
    """The components that are not part of weakties, however deep in these settings."""
    return (part for part in components_in(settings) if not is_ours(type(part).__module__))


def components_in(settings: Any) -> Iterator[Component]:
    if isinstance(settings, Component):
        yield settings
    if isinstance(settings, Settings):
        settings = dict(settings)
    if isinstance(settings, dict | tuple):
        for inner in settings.values() if isinstance(settings, dict) else settings:
            yield from components_in(inner)


def _serialise(component: Component, info: SerializationInfo) -> dict[str, Any]:
    return component.table(defaults=not info.exclude_defaults)


def _serialise_all(components: Sequence[Component], info: SerializationInfo) -> list[Any]:
    return [_serialise(component, info) for component in components]


def _as_text(table: Mapping[str, Any], form: str) -> str:
    parameters = ",".join(_assignments({key: table[key] for key in table if key != "name"}))
    return form.format(table["name"], parameters) if parameters else table["name"]


def _assignments(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{key}.")
        else:
            yield f"{(prefix + key).removesuffix('.name')}={_spelled(value)}"


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_spelled, value))
    if isinstance(value, Mapping):
        return _as_text(value, "{}({})")
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _split_outside_brackets(text: str, separator: str) -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part for part in parts if part.strip()]


def as_table(choice: Any) -> dict[str, Any]:
    """A component, its table or its text (`bm25:b=0.2,k1=1`), as a table."""
    if isinstance(choice, Component):
        return choice.table()
    if isinstance(choice, Mapping):
        return {
            plain_name(key) if plain_name(key) == "name" else key: choice[key] for key in choice
        }
    if not isinstance(choice, str):
        raise InputError(f"must be a name or a table with a name, not {choice!r}.")
    name, *rest = re.split(r":(?=\s*[\w.-]+\s*=)", choice, maxsplit=1)
    return {"name": name.strip(), **as_nested(_split_outside_brackets("".join(rest), ","))}


def as_nested(assignments: Iterable[str]) -> dict[str, Any]:
    """Assignments such as `similarity.b=0.2`, as a table."""
    table: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"'{assignment}' is not of the form key=value.")
        *parents, last = key.split(".")
        inner = table
        for parent in parents:
            inner[parent] = as_table(inner.get(parent, {}))
            inner = inner[parent]
        if isinstance(inner.get(last), dict) and "name" not in inner[last]:
            inner[last] |= as_table(value)
        elif last in inner:
            raise InputError(f"'{key}' is set twice.")
        else:
            inner[last] = value
    return table


def import_class(path: str, base: type[Class]) -> type[Class]:
    """The subclass of `base` that `my_module:MyClass` names."""
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import '{path}': {error}.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"'{path}' is not a subclass of {base.__name__}.")
    return found


Member = TypeVar("Member", bound=Component)


class Family(Generic[Member]):
    """All components of one kind: those in `home`, a module or package, and installed plugins.

    A setting that holds one is declared `Annotated[Recommender, *RECOMMENDERS.field]`, and
    one that holds several `Annotated[tuple[Recommender, ...], *RECOMMENDERS.list_field]`.
    """

    def __init__(self, kind: str, base: type[Any], home: str, entry_point: str) -> None:
        self.kind = kind
        self.base: type[Member] = base
        self.home = home
        self.entry_point = entry_point
        self.validator = PlainValidator(self._validate)
        self.field = (self.validator, PlainSerializer(_serialise))
        self.list_field = (
            PlainValidator(self._validate_all),
            PlainSerializer(_serialise_all),
        )

    @cached_property
    def built_in(self) -> dict[str, type[Member]]:
        home = importlib.import_module(self.home)
        inside = pkgutil.iter_modules(getattr(home, "__path__", []), f"{self.home}.")
        return {
            member.name: member
            for module in [home, *(importlib.import_module(found.name) for found in inside)]
            for member in vars(module).values()
            if inspect.isclass(member) and issubclass(member, self.base) and ":" not in member.name
        }

    def names(self) -> list[str]:
        return sorted({*self.built_in, *entry_points(group=self.entry_point).names})

    def find(self, name: Any) -> type[Member]:
        """The class for a built-in name, a plugin's name or an import path."""
        name = str(name)
        if ":" in name:
            return import_class(name, self.base)
        if plain_name(name) in self.built_in:
            return self.built_in[plain_name(name)]
        for plugin in entry_points(group=self.entry_point):
            if plain_name(plugin.name) == plain_name(name):
                return import_class(plugin.value, self.base)
        raise unknown(self.kind, name, self.names())

    def build(self, choice: Member | str | Mapping[str, Any]) -> Member:
        """A component from `bm25`, `bm25:b=0.2`, or a table with a name."""
        with explained(choice if isinstance(choice, str) else self.kind):
            return self._validate(choice)

    def _validate_all(self, choices: Any) -> tuple[Member, ...]:
        if isinstance(choices, str):
            choices = [
                re.sub(r"\((.*)\)\s*$", r":\1", choice).rstrip(":")
                for choice in _split_outside_brackets(choices, "+")
            ]
        if not isinstance(choices, list | tuple) or not choices:
            raise InputError(f"must be a list of at least one {self.kind}, not {choices!r}.")
        return tuple(map(self._validate, choices))

    def _validate(self, choice: Any) -> Member:
        if isinstance(choice, self.base):
            return choice
        table = as_table(choice)
        if "name" not in table:
            raise InputError(f"needs a name. Choose from: {', '.join(self.names())}.")
        member = self.find(table.pop("name"))
        if inspect.isabstract(member):
            missing = ", ".join(sorted(member.__abstractmethods__))
            raise InputError(f"{member.__name__} must define {missing}.")
        return member.model_validate(table)
