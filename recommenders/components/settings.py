"""Typed settings whose errors name the key, the nearest valid one, or the range."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from recommenders.components.errors import InputError, unknown

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def plain_name(name: str) -> str:
    """A key or name however it was typed: `Adamic-Adar` is `adamic_adar`."""
    return name.strip().lower().replace("-", "_")


def allowed_values(field: FieldInfo) -> str:
    """A setting's choices or range in words; empty where anything of its type will do."""
    if get_origin(field.annotation) is Literal:
        return "one of " + ", ".join(map(str, get_args(field.annotation)))
    return " and ".join(
        f"{words} {getattr(rule, bound):,.12g}"
        for bound, words in _BOUNDS.items()
        for rule in field.metadata
        if hasattr(rule, bound)
    )


class Declaration:
    """In the body of a class of settings, one of these is no setting."""


class Settings(BaseModel):
    """An immutable table of settings. The string under a field is its documentation."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        ignored_types=(Declaration,),
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        fields = {plain_name(name): name for name in cls.model_fields}
        checked = {}
        for key, value in table.items():
            name = fields.get(plain_name(str(key)))
            if name is None:
                raise unknown("key", str(key), cls.model_fields)
            if name in checked:
                raise InputError(f"'{name}' is set twice.")
            checked[name] = value
        return checked

    @field_validator("*", mode="wrap")
    @classmethod
    def _check_value(
        cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(value, bool) and field.annotation in (int, float):
            raise InputError(f"must be a number, not {str(value).lower()}.")
        is_choice = get_origin(field.annotation) is Literal
        if is_choice and isinstance(value, str):
            choices = {plain_name(str(choice)): choice for choice in get_args(field.annotation)}
            if plain_name(value) not in choices:
                raise unknown("choice", value, choices)
            return choices[plain_name(value)]
        try:
            return validate(value)
        except ValidationError as error:
            if not (allowed := allowed_values(field)):
                raise
            kinds: dict[Any, str] = {int: "a whole number, ", float: "a number, "}
            kind = kinds.get(field.annotation, "")
            raise InputError(f"must be {kind}{allowed}, not {value!r}.") from error


@contextmanager
def explained(where: str = "") -> Iterator[None]:
    """Turn pydantic's report into one InputError that names the first bad key."""
    try:
        yield
    except ValidationError as report:
        error = report.errors()[0]
        if error["type"] == "value_error":
            cause = str(error["ctx"]["error"])
        elif error["type"] == "missing":
            cause = "must be set."
        elif error["type"] == "model_type":
            cause = f"must be a table of settings, not {error['input']!r}."
        else:
            cause = f"{error['msg'].replace('Input should', 'must')}, not {error['input']!r}."
        key = ".".join(map(str, error["loc"]))
        raise InputError(": ".join(filter(None, [where, key, cause]))) from None
