"""The scenario's [agent] table: a subclass of `UserAgent`, and the parameters that it declares."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, cast, get_args, get_origin

from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from recommenders import InputError
from recommenders.components.family import Component, Family, as_table, import_class


class AgentSettings(Component):
    """Each agent class has a subclass of this, whose fields are its parameters."""

    kind: ClassVar[type[Any]]

    def __reduce__(self) -> tuple[Any, ...]:
        """The class is made at run time, so pickle cannot find it by its name."""
        return _restored, (self.kind, {name: getattr(self, name) for name in self.model_fields_set})


def _restored(kind: Any, parameters: dict[str, Any]) -> AgentSettings:
    return settings_of(kind)(**parameters)


@cache
def settings_of(kind: Any) -> type[AgentSettings]:
    # They descend as the agents do, so a sweep keeps the parameters that two classes share.
    parents = tuple(settings_of(base) for base in kind.__bases__ if issubclass(base, _user_agent()))
    made = create_model(
        kind.__name__,
        __base__=parents or AgentSettings,
        __module__=kind.__module__,
        __doc__=kind.__doc__,
        **dict(_parameters(kind)),
    )
    settings = cast(type[AgentSettings], made)
    settings.__qualname__, settings.kind = kind.__qualname__, kind
    settings.name = f"{kind.__module__}:{kind.__qualname__}"
    return settings


def _parameters(kind: type) -> Iterator[tuple[str, Any]]:
    """Its class attributes that are a `Field`, or that have a default and a simple annotation."""
    annotations: dict[str, Any] = {}
    meanings: dict[str, str] = {}
    for base in reversed(kind.__mro__):
        if base not in _user_agent().__mro__:
            meanings |= _docstrings(base)
        for name, annotation in inspect.get_annotations(base).items():
            if not hasattr(_user_agent(), name) and not name.startswith("_"):
                annotations[name] = _resolved(annotation, base)
    for name, annotation in annotations.items():
        default = inspect.getattr_static(kind, name, ...)
        is_field = isinstance(default, FieldInfo)
        if name == "name" or hasattr(AgentSettings, name):
            if is_field:
                raise InputError(f"{kind.__name__}.{name}: that name is taken. Choose another.")
        elif is_field or (
            isinstance(default, bool | int | float | str | None) and _is_simple(annotation)
        ):
            if name in meanings and not (is_field and default.description):
                annotation = Annotated[annotation, Field(description=meanings[name])]
            yield name, (annotation, default)


def _docstrings(owner: type) -> dict[str, str]:
    """The string under each annotated attribute. A notebook's class may have no source."""
    try:
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0]
    except (OSError, TypeError, SyntaxError):
        return {}
    return {
        ast.unparse(above.target): inspect.cleandoc(below.value.value)
        for above, below in pairwise(getattr(definition, "body", ()))
        if isinstance(above, ast.AnnAssign)
        and isinstance(below, ast.Expr)
        and isinstance(below.value, ast.Constant)
        and isinstance(below.value.value, str)
    }


def _resolved(annotation: Any, owner: type) -> Any:
    """It is text under `from __future__ import annotations`, and may name what is not imported."""
    if not isinstance(annotation, str):
        return annotation
    try:
        return eval(annotation, vars(inspect.getmodule(owner) or inspect), dict(vars(owner)))
    except NameError:
        return Any


def _is_simple(annotation: Any) -> bool:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return all(map(_is_simple, inner))
    if origin is Annotated:
        return _is_simple(inner[0])
    return origin is Literal or annotation in (bool, int, float, str, NoneType)


def _user_agent() -> type:
    # Only what runs a model should wait for Mesa to be imported.
    from simulator.agents import UserAgent

    return UserAgent


class _Agents(Family[AgentSettings]):
    def find(self, name: Any) -> type[AgentSettings]:
        """By an import path, or from the class itself."""
        kind: Any = name if isinstance(name, type) else import_class(str(name), _user_agent())
        if not issubclass(kind, _user_agent()):
            raise InputError(f"'{name.__name__}' is not a subclass of UserAgent.")
        return settings_of(cast(Any, kind))

    def _validate(self, choice: Any) -> AgentSettings:
        if isinstance(choice, dict) and "name" not in as_table(choice):
            raise InputError('needs the `name` of your class, such as "my_module:MyAgent".')
        return super()._validate({"name": choice} if isinstance(choice, type) else choice)


AGENTS = _Agents("agent", AgentSettings, __name__, "weakties.agents")
