"""The users as arrays with a row each: who is present, and what rules and agents declare."""

from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recommenders import InputError
from recommenders.components.settings import Declaration, Settings
from recommenders.kernels.compiled import Array, as_input
from simulator.history import JOINING, LEAVING, as_text


class RowOf:
    """An agent's attribute that is its row of a declared array, in a run that has the array."""

    def __init__(self, name: str = "") -> None:
        self._name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type | None = None) -> Any:
        if self._has_row(agent):
            return agent.model.user_rows.arrays[self._name].item(agent.index)
        if agent is None or self._name not in vars(agent):
            raise AttributeError(f"this has no attribute `{self._name}`.")
        return vars(agent)[self._name]

    def __set__(self, agent: Any, value: Any) -> None:
        if self._has_row(agent):
            agent.model.user_rows.assign(self._name, agent.index, value)
        else:
            vars(agent)[self._name] = value

    def _has_row(self, agent: Any) -> bool:
        return hasattr(agent, "index") and self._name in agent.model.user_rows.arrays


class PerUser(RowOf, Declaration):
    """Declares, in the class of an agent or a rule, an array with a value for each user.

    With `opinion = PerUser(0.0)`, `agent.opinion` is the agent's row of `model.people.opinion`.
    The array has the type of `start`: true or false, whole numbers, or numbers.
    """

    def __init__(self, start: bool | int | float) -> None:
        if np.ndim(start) or np.asarray(start).dtype.kind not in "bif":
            raise InputError(f"PerUser takes a number, True or False, not {start!r}.")
        super().__init__()
        self.start = start

    def __get__(self, agent: Any, owner: type | None = None) -> Any:
        return self if agent is None or isinstance(agent, Settings) else super().__get__(agent)

    def __set__(self, agent: Any, value: Any) -> None:
        if not self._has_row(agent):
            raise InputError(f"set `{self._name}` after `super().__init__(model, index)`.")
        super().__set__(agent, value)


def declarations(kind: type) -> dict[str, PerUser]:
    members = {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}
    return {name: value for name, value in members.items() if isinstance(value, PerUser)}


class People:
    """Every user of the data has a row from the start, and counts while it is present."""

    def __init__(self, labels: pd.Index, present: Array) -> None:
        self.present = present.copy()
        self.has_left = np.zeros(len(labels), bool)
        self.appeared = int(np.flatnonzero(present).max(initial=-1)) + 1
        """From this row on, nobody has appeared."""
        self.arrays: dict[str, Array] = {}
        self._starts: dict[str, Any] = {}
        self._labels_of_data = labels
        self._added_labels: list[Hashable] = []
        self._added: dict[str, int] = {}
        """The row of each, by its label as text."""
        self._changes: list[tuple[int, str, Array]] = []

    def __len__(self) -> int:
        return len(self.present)

    def declare(self, kind: type, taken: Collection[str]) -> None:
        """Make the arrays that a class declares. Two classes may share one."""
        for name, declared in declarations(kind).items():
            start = np.asarray(declared.start)
            if name in taken or name.startswith("_") or name == "has_left":
                raise InputError(f"{kind.__name__}.{name}: that name is taken. Choose another.")
            if name not in self.arrays:
                self._starts[name], self.arrays[name] = start, np.full(len(self), start)
            elif repr(start) != repr(self._starts[name]):
                raise InputError(
                    f"{kind.__name__}.{name} starts at {declared.start!r}, but another class "
                    f"declares it with {self._starts[name].item()!r}."
                )

    def assign(self, name: str, rows: Any, values: Any) -> None:
        array, given = self.arrays[name], np.asarray(values)
        if given.dtype.kind not in "biuf" or (
            array.dtype.kind != "f" and (given != given.astype(array.dtype)).any()
        ):
            raise InputError(
                f"`{name}` is PerUser({self._starts[name].item()!r}), and cannot hold "
                f"{values!r}. For any number, declare PerUser(0.0)."
            )
        array[rows] = given

    def row_of(self, label: Hashable) -> int:
        if label in self._labels_of_data:
            return self._labels_of_data.get_loc(label)
        if (row := self._added.get(str(label))) is not None and self.label_of(row) == label:
            return row
        raise InputError(f"there is no user {label!r}.")

    def label_of(self, row: int) -> Hashable:
        count = len(self._labels_of_data)
        return self._objects[row] if row < count else self._added_labels[row - count]

    def add(self, label: Hashable | None, step: int) -> int:
        """A new row, which is present. Without a label it gets one like `added 1`."""
        if label is None:
            number = len(self._added) + 1
            while self._is_taken(label := f"added {number}"):
                number += 1
        elif self._is_taken(str(label)):
            raise InputError(f"there is a user {label!r} already, or there was or will be.")
        row = len(self)
        self._added[str(label)] = row
        self._added_labels.append(label)
        self.present, self.has_left = (
            np.append(self.present, False),
            np.append(self.has_left, False),
        )
        for name, array in self.arrays.items():
            self.arrays[name] = np.append(array, self._starts[name])
        self.admit(np.array([row]), step)
        return row

    def admit(self, rows: Array, step: int) -> None:
        self.present[rows] = True
        self.appeared = max(self.appeared, int(rows.max()) + 1)
        self._changes.append((step, JOINING, rows))

    def remove(self, row: int, step: int) -> None:
        if self.present[row]:
            self._changes.append((step, LEAVING, np.array([row])))
        self.present[row], self.has_left[row] = False, True

    def labels(self) -> pd.Index:
        added = pd.Index(self._added_labels, tupleize_cols=False)
        return self._labels_of_data.append(added) if len(added) else self._labels_of_data

    def changes(self) -> tuple[Array, Array, Array]:
        """The step, the kind and the row of each arrival and departure, in order."""
        steps, kinds, rows = zip(*self._changes, (0, "", np.empty(0, int)), strict=True)
        sizes = list(map(len, rows))
        return np.repeat(steps, sizes), np.repeat(kinds, sizes), np.concatenate(rows)

    def _is_taken(self, text: str) -> bool:
        return text in self._added or text in self._texts

    def label_array(self) -> Array:
        """`labels` in a form from which taking a few is quick."""
        added = np.fromiter(self._added_labels, object, len(self._added_labels))
        return np.append(self._objects, added)

    @cached_property
    def _objects(self) -> Array:
        return self._labels_of_data.to_numpy(object)

    @cached_property
    def _texts(self) -> pd.Index:
        return as_text(self._labels_of_data)


class PeopleView:
    """`model.people`: each declared array by its name, and `present`."""

    _people: People
    _writable: Collection[str]
    _rows: slice

    def __init__(self, people: People, writable: Collection[str], count: int | None = None) -> None:
        vars(self).update(_people=people, _writable=writable, _rows=slice(count))

    @property
    def present(self) -> Array:
        """Whether each user has appeared, and has not left."""
        return as_input(self._people.present[self._rows])

    @property
    def has_left(self) -> Array:
        return as_input(self._people.has_left[self._rows])

    def __iter__(self) -> Iterator[str]:
        return iter(self._people.arrays)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self._people.arrays:
            raise AttributeError(f"no class declares `{name} = PerUser(...)`.")
        # A new view each time, so that `reuse` never takes changed values for unchanged ones.
        array = self._people.arrays[name][self._rows]
        return array if name in self._writable else as_input(array)

    def __setattr__(self, name: str, values: Any) -> None:
        if name not in self._writable:
            raise InputError(f"people.{name} can be changed only by a class that declares it.")
        self._people.assign(name, self._rows, values)
