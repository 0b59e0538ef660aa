"""A network as it was read, before its users have numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError, Links
from recommenders.kernels.compiled import Array, side_by_side
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, read_ids, where
from simulator.data.tabular.numbers import read_weights
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import EARLIEST, read_times, times_or_nan

_DIRECTIONS = ["directed", "undirected", "mutual"]
_PARTS = re.compile(r"[^\s,;|]+")
_SAMPLE = 1000


@dataclass(eq=False)
class Network:
    table: Table
    sources: Ids
    targets: Ids
    weights: Array | None
    times: Array | None
    mutual: Array
    """Whether each link is undirected, or one value for all of them."""
    nodes: Ids = field(default_factory=Ids.none)
    """The users that a graph lists, linked or not."""
    attributes: Table | None = None
    """A row for each of `nodes`."""
    objects: list[object] | None = None
    """The own node of a graph in memory, for each of `nodes`."""

    @property
    def directed(self) -> bool:
        return not self.mutual.all()

    def links(self, sources: Array, targets: Array, directed: bool) -> Links:
        """In a directed network, an undirected link goes both ways."""
        links = Links(sources, targets, self.weights, self.times)
        if not directed and _is_mirrored(links):
            self.table.note("every link is listed both ways, and counts once.")
            return links[sources <= targets]
        if not directed or not self.mutual.any():
            return links
        back = Links(targets, sources, self.weights, self.times)[self.mutual & (sources != targets)]
        self.table.count(len(back), "undirected links taken both ways")
        return links + back


def _is_mirrored(links: Links) -> bool:
    """Whether each event also occurs the other way round, with its weight and time."""
    up, down = links.sources < links.targets, links.sources > links.targets
    if not 0 < up.sum() == down.sum():
        return False
    ends = links.lower_first()
    columns = [ends.sources, ends.targets, links.weights, links.times]
    events = np.array([column for column in columns if column is not None], float)
    one, other = (half[:, np.lexsort(half)] for half in (events[:, up], events[:, down]))
    return np.array_equal(one, other)


def network_of(table: Table, settings: DataSettings, ends: Sequence[Ids] = ()) -> Network:
    """`ends` are the sources and the targets, where the table does not hold them."""
    _name_further_columns(table, settings)
    sources, targets = ends or side_by_side(
        lambda: read_ids(table, "source", required=True),
        lambda: read_ids(table, "target", required=True),
    )
    if not ends and not settings.whole_ids:
        _refuse_lists(table, "source", sources, targets)
        _refuse_lists(table, "target", targets, sources)
    if table.separator and not table.has_header and not sources.name(0).isdecimal():
        table.note(
            f"no header, so the first link is from '{sources.name(0)}' to '{targets.name(0)}'."
        )
    has = table.columns.__contains__
    weights = read_weights(table) if has("weight") else None
    times = read_times(table, "timestamp", settings.day_first) if has("timestamp") else None
    return Network(table, sources, targets, weights, times, _mutual(table))


def _refuse_lists(table: Table, column: str, ids: Ids, others: Ids) -> None:
    """In a row like `ann,bo cy`, the second cell is two users and not the name of one."""
    names, plain = ids.names[:_SAMPLE].to_pylist(), others.names[:_SAMPLE].to_pylist()
    several = {name: parts[0] for name in names if len(parts := _PARTS.findall(name)) > 1}
    if not several or any(len(_PARTS.findall(name)) > 1 for name in plain):
        return
    known = where(pc.is_in(pa.array(several.values(), TEXT), others.names))
    lists = [
        name
        for name, is_known in zip(several, known, strict=True)
        if is_known or re.fullmatch(r"\[.*\]|[\d\s,;|]+", name)
    ]
    if 2 * len(lists) > len(several):
        cause = (
            "is a list of users. Give each link a row of its own or, if this is one user's id, "
            "set data.whole_ids to true."
        )
        table.refuse(ids.codes == names.index(lists[0]), column, cause)


def _is_konect(table: Table) -> bool:
    return bool(table.comments and re.match(r"% *(sym|asym|bip)\b", table.comments[0]))


def _mutual(table: Table) -> Array:
    """What Gephi's column `Type` says, or the comments of KONECT, SNAP or Matrix Market."""
    if _is_konect(table) and "bip" in table.comments[0]:
        raise InputError(f"{table.source} is bipartite: its two columns are not the same users.")
    kind = read_ids(table, "type")
    words = np.array(pc.utf8_lower(kind.names).to_pylist(), str)
    if np.isin(words, _DIRECTIONS).any():
        unclear = kind.flagged(~np.isin(words, _DIRECTIONS))
        table.refuse(unclear, "type", "is neither Directed nor Undirected.")
        return kind.flagged(words != "directed")
    said = r"% *sym\b|[#%] *undirected\b|%%MatrixMarket.* symmetric"
    return np.array(any(re.match(said, line, re.IGNORECASE) for line in table.comments))


def _name_further_columns(table: Table, settings: DataSettings) -> None:
    """Without a header, tell a weight from a time by the values."""
    columns = table.columns
    for column in ("weight", "timestamp", "third", "fourth"):
        # Gephi writes such columns even when they are empty.
        if column in columns and _is_empty(columns[column]):
            del columns[column]
    if "third" in columns:
        kind = settings.third_column
        if kind == "auto" and str(columns["third"][0]).startswith("{"):
            # NetworkX writes a link's attributes as Python does.
            found = pc.extract_regex(
                columns["third"], r"'weight': (?:np\.\w+\()?(?P<weight>[^,)}]+)"
            )
            columns["third"], kind = pc.struct_field(found, "weight").fill_null("1"), "weight"
        elif kind == "auto":
            kind = "time" if _holds_times(table, "third", settings) else "weight"
            if (
                kind == "weight"
                and pc.all(pc.match_substring_regex(_opening(table, "third"), r"^\s*\pL")).as_py()
            ):
                raise table.fault(
                    0,
                    f"the third column ('{columns['third'][0]}') is neither a weight nor a time. "
                    'To skip it, set data.third_column = "ignore".',
                )
        _rename(table, "third", kind)
    if "fourth" in columns:
        # KONECT has a time there, and RELISON a link's type.
        is_time = _is_konect(table) or _holds_times(table, "fourth", settings)
        _rename(table, "fourth", "time" if is_time and "timestamp" not in columns else "ignore")


def _opening(table: Table, column: str) -> pa.ChunkedArray:
    return table.columns[column][:100].cast(TEXT)


def _is_empty(values: pa.ChunkedArray) -> bool:
    if values.null_count == len(values):
        return True
    return not str(values[0]).strip() and not any(
        str(v).strip() for v in pc.unique(values).to_pylist() if v
    )


def _holds_times(table: Table, column: str, settings: DataSettings) -> bool:
    """Whether all the values that can be read are dates or at least 10⁸."""
    times = times_or_nan(table, column, settings.day_first)
    if np.isnan(times).all():
        return False
    are_written = re.search(
        r"\d[-/.]\d+[-/.]\d|[a-z]{3}", str(table.columns[column][int(np.nanargmin(times))]), re.I
    )
    return bool(are_written or np.nanmin(times) >= EARLIEST)


def _rename(table: Table, column: str, kind: str) -> None:
    values = table.columns.pop(column)
    if kind == "ignore":
        table.note(f"the {column} column is not used.")
    else:
        table.columns["timestamp" if kind == "time" else kind] = values
        table.note(f"read the {column} column as a {kind}.")
