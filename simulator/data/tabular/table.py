"""Columns under our names, whatever they were read from, and the way back to the file's lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.tabular.layouts import Layout, place_of, recognise
from simulator.data.tabular.schemas import Schema, choices, listed

TEXT = pa.large_string()
MOST_ROWS = 1_000_000_000
"""Kernels count links in int32, and an undirected link is held twice."""


@dataclass(eq=False)
class Table:
    source: Path | str
    """The file, or a few words for data in memory."""
    columns: dict[str, pa.ChunkedArray]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where in the source a row is."""
    separator: str = ""
    """Of delimited text."""
    day_first: bool | None = None
    """What the user says of dates like 01/02/2024."""
    has_header: bool = True
    is_from_r: bool = False
    """Whether it has a bare NA among quoted text, which is read as an empty cell."""
    layout: Layout = field(default_factory=Layout)
    names: dict[str, str] = field(default_factory=dict)
    """What the source calls each of `columns`."""
    comments: list[str] = field(default_factory=list)
    """The lines above the rows."""
    handles: set[tuple[str, str]] = field(default_factory=set)
    """Each handle that the data shows, with its id."""
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    """What was dropped though it was most of its kind, and how to keep it."""
    mapped: set[str] = field(default_factory=set)
    """The keys of [data.columns] that found their column here."""
    spare: list[str | int] = field(default_factory=list)
    """The names, or else the positions, of the columns that were not read."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def name(self) -> str:
        return self.source.name if isinstance(self.source, Path) else self.source

    def rows(self, chosen: Array) -> "Table":
        """These rows alone. Faults still name their lines, and notes are shared."""
        columns = {role: column.take(chosen) for role, column in self.columns.items()}
        return replace(self, columns=columns, place=lambda row: self.place(chosen[row]))

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")

    def count(self, number: int | np.integer, what: str) -> None:
        """Note how often something happened, if it did."""
        if number:
            self.note(f"{what}: {number:,}.")

    def lose(self, number: int | np.integer, of: int | np.integer, what: str, remedy: str) -> None:
        self.count(number, what)
        if 2 * number > of:
            self.losses.append(f"{self.source}: {what}: {number:,} of {of:,}. {remedy}")

    def fault(self, row: int | np.integer, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.place(int(row))}: {cause}")

    def refuse(self, bad: Array, column: str, cause: str) -> None:
        """Raise for the first bad row, if there is one, and show its value."""
        if bad.any():
            row = int(bad.argmax())
            value = self.columns[column][row].as_py()
            text = "" if value is None else str(value).strip()
            problem = f"'{text[:60]}' {cause}" if text else "is empty."
            raise self.fault(row, f"the {column} {problem}")

    def doubt(self, cause: str, role: str, names: list[str]) -> InputError:
        """With the lines that say which of these columns plays the role."""
        return InputError(f"{self.source}: {cause} {choices({role: names})}")

    def choose(self, schema: Schema, header: Sequence[str]) -> dict[str, int]:
        """Where our columns are in `header`. What was assumed or skipped is noted."""
        if list(header) == [str(place) for place in range(len(header))]:
            # pandas numbers the columns that have no names.
            header = [""] * len(header)
        places = schema.assign(header, str(self.source))
        self.has_header, self.layout = any(header), recognise(schema.kind, header)
        self.names = {role: header[place] for role, place in places.items()}
        for role, name in schema.mapped.items():
            place = name - 1 if isinstance(name, int) else place_of(name, header)
            if not name or (role in places and place == places[role]):
                self.mapped.add(role)
        if self.layout.name:
            self.note(f"the layout is that of {self.layout.name}.")
        named = [(role, name) for role, name in self.names.items() if name]
        roles = [role if name == role else f"'{name}' as {role}" for role, name in named]
        if roles:
            self.note(f"read {', '.join(roles)}.")
        used = set(places.values())
        self.spare = [
            name or place + 1
            for place, name in enumerate(header)
            if place not in used and (name or not self.has_header)
        ]
        if self.spare:
            self.note(f"not used: {listed(self.spare, 6)}.")
        return places


def check_size(source: Path | str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{source} has {rows:,} rows. The limit is {MOST_ROWS:,}.")
