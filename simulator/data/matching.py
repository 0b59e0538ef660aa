"""Whether two inputs speak of the same users."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array
from simulator.data.tabular.ids import Ids
from simulator.data.tabular.schemas import listed
from simulator.data.tabular.table import Table


class Members(NamedTuple):
    table: Table
    has: Array
    """Whether each user is in it."""

    @classmethod
    def of(cls, table: Table, user_count: int, *columns: Array) -> "Members":
        has = np.zeros(user_count + 1, bool)
        for column in columns:
            has[column] = True
        return cls(table, has[:-1])


def check_match(names: pa.Array, part: Members, whole: Members) -> None:
    """Refuse `part` if hardly any of its ids are in `whole`, or many are spelled another way."""
    shared, strangers = (part.has & whole.has).sum(), part.has & ~whole.has
    if not strangers.any():
        return
    theirs = names.filter(strangers).to_pylist()
    others = names.filter(whole.has & ~part.has).to_pylist()
    spellings = {_loosely(name): name for name in others}
    twins = [(name, spellings[_loosely(name)]) for name in theirs if _loosely(name) in spellings]
    smaller = min(part.has.sum(), whole.has.sum())
    if shared <= smaller // 100 or len(twins) > max(
        smaller / 10, min(len(theirs), len(others)) / 2
    ):
        if twins:
            theirs, others = map(list, zip(*twins, strict=True))
        raise InputError(
            f"the ids in {part.table.source} do not match those in {whole.table.source}: "
            f"{shared:,} of {part.has.sum():,} are in both. The first has {listed(theirs)}, and "
            f"the second {listed(others)}. Ids are compared exactly, as text. Where one has "
            "handles and the posts have ids, set data.handles to true."
        )
    part.table.note(
        f"{len(theirs):,} of its {part.has.sum():,} users are not in {whole.table.name}, "
        f"such as {listed(theirs)}."
    )


def note_lookalikes(names: pa.Array, table: Table) -> None:
    """Ids are exact, but a list that was typed by hand may not have meant them so."""
    lower = pc.utf8_lower(names)
    if not lower.equals(names) and len((ids := Ids.of(lower)).names) < len(names):
        example = names.filter(ids.codes == np.bincount(ids.codes).argmax()).to_pylist()
        what = f"ids that differ only in case, like {listed(example)}, kept apart"
        table.count(len(names) - len(ids.names), what)


def _loosely(name: str) -> str:
    """Without what a spreadsheet or another export changes: case, `@`, leading zeros, `.0`."""
    return re.sub(r"^[@0]+|\.0$", "", name.casefold())
