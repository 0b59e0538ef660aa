"""A network as it was read, before its users have numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from recommenders import InputError, Links
from recommenders.kernels.compiled import Array, side_by_side
from simulator.data.networks.columns import name_further_columns
from simulator.data.networks.lifetimes import events_of_timesets, never_removed, times_or_earliest
from simulator.data.settings import DataSettings
from simulator.data.tabular.cells import FALSE, TRUE, among
from simulator.data.tabular.ids import Ids, kind_of, number_together, read_ids
from simulator.data.tabular.numbers import read_numbers
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import read_times

TWO_MODE = "the network is bipartite: its links join two kinds of node, not users with users."
_DIRECTIONS = [
    ("directed", f"directed|{TRUE}", f"undirected|mutual|{FALSE}"),
    ("undirected", FALSE, TRUE),
    ("type", "directed", "undirected|mutual"),
    ("direction", "directed", "undirected|mutual"),
]
"""A column, its words for a link that goes one way, and those for one that goes both."""
_PARTS = re.compile(r"[^\s,;|]+")
_SAMPLE = 1000
_FEW = 3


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

    def __getitem__(self, rows: Array) -> "Network":
        """With these link events alone."""
        return replace(
            self,
            sources=self.sources[rows].in_use(),
            targets=self.targets[rows].in_use(),
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
            mutual=self.mutual[rows] if self.mutual.ndim else self.mutual,
        )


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


def network_of(
    table: Table, settings: DataSettings, ends: Sequence[Ids] = (), last_time: str = ""
) -> Network:
    """`ends` are the sources and the targets, where a graph gives them and not the table."""
    konect = re.match(r"% *(sym|asym|bip)\b\s*(\w*)", "".join(table.comments[:1]))
    if konect and konect[1] == "bip":
        raise InputError(f"{table.source}: {TWO_MODE}")
    _check_matrix_market(table)
    name_further_columns(table, settings, fourth_is_time=bool(konect))
    sources, targets = ends or _ends(table, settings)
    network = Network(table, sources, targets, None, None, _mutual(table))
    if "timestamp" in table.columns and ends:
        network.times = times_or_earliest(table)
    elif "timestamp" in table.columns:
        network.times = read_times(table, "timestamp")
    if "weight" in table.columns:
        network.weights = read_numbers(table, "weight")
        table.refuse(~np.isfinite(network.weights), "weight", "is not a number.")
    if konect and konect[2] == "dynamic" and network.weights is not None:
        _, (followers, followees) = number_together([sources, targets])
        changes = Links(followers, followees, network.weights, network.times)
        kept = never_removed(table, changes if network.directed else changes.lower_first())
        return replace(network, weights=None)[kept]
    kept = _positive(network, settings)
    if "timeset" in table.columns:
        rows, times = events_of_timesets(table, last_time)
        network, kept = network[rows], kept[rows]
        if network.times is None:
            network.times = times
        if network.weights is not None:
            # Gephi adds up the weights of the events that it merges into one link.
            network.weights = network.weights / np.bincount(rows)[rows]
    return network if kept.all() else network[kept]


def _ends(table: Table, settings: DataSettings) -> tuple[Ids, Ids]:
    sources, targets = side_by_side(
        lambda: read_ids(table, "source", required=True),
        lambda: read_ids(table, "target", required=True),
    )
    if not settings.whole_ids:
        if re.fullmatch(r"[(\[][^)\]]*", sources.name(0)):
            raise table.fault(0, "the links are in brackets. Write each like `ann,bo`.")
        _refuse_lists(table, "source", sources, targets)
        _refuse_lists(table, "target", targets, sources)
        kinds = [kind_of(ids.names) for ids in (sources, targets) if len(ids.names) >= _FEW]
        if (
            len(set(kinds)) > 1
            and "ids" in kinds
            and among(sources.names, targets.names).sum() == 0
        ):
            raise InputError(
                f"{table.source}: the sources have {kinds[0]}, but the targets have {kinds[1]}. "
                "Choose columns of one kind under [data.columns], or set data.whole_ids to true."
            )
    if table.separator and not table.has_header:
        table.note(
            f"no header, so the first link is from '{sources.name(0)}' to '{targets.name(0)}'."
        )
    return sources, targets


def _refuse_lists(table: Table, column: str, ids: Ids, others: Ids) -> None:
    """In a row like `ann,bo cy`, the second cell is two users and not the name of one."""
    names, plain = ids.names[:_SAMPLE].to_pylist(), others.names[:_SAMPLE].to_pylist()
    several = {name: parts[0] for name in names if len(parts := _PARTS.findall(name)) > 1}
    if not several or any(len(_PARTS.findall(name)) > 1 for name in plain):
        return
    known = among(pa.array(several.values(), TEXT), others.names)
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


def _positive(network: Network, settings: DataSettings) -> Array:
    """Which rows are links at all: distrust or dislike is no following."""
    table, against = network.table, {}
    if network.weights is not None:
        against["weight"] = network.weights <= 0
    if "sign" in table.columns:
        against["sign"] = read_ids(table, "sign").matching("[-−].*|neg.*|0")
    kept = np.ones(len(network.sources), bool)
    for column, rows in against.items():
        if not settings.positive_only:
            cause = "must be above 0. To drop such links, set data.positive_only to true."
            table.refuse(rows, column, cause)
        kept &= ~rows
    table.count(len(kept) - kept.sum(), "links that are not positive, dropped")
    return kept


def _check_matrix_market(table: Table) -> None:
    """The line above the entries counts the rows, the columns and the entries."""
    above = [line for line in table.comments if line]
    if above and re.match(r"(?i)%+ *MatrixMarket", above[0]):
        size = next((line.split() for line in above if not line.startswith("%")), [])
        if size[2:] != [str(len(table))]:
            raise InputError(
                f"{table.source} has {len(table):,} entries, but its line of sizes is "
                f"'{' '.join(size)}'. Is the file cut short?"
            )
        if size[0] != size[1]:
            raise InputError(f"{table.source}: the matrix is {size[0]} by {size[1]}, so {TWO_MODE}")


def _mutual(table: Table) -> Array:
    """What a column like Gephi's `Type` says, or the comments of KONECT, SNAP or Matrix Market."""
    for column, one_way, both_ways in _DIRECTIONS:
        words = read_ids(table, column)
        directed, mutual = words.matching(one_way), words.matching(both_ways)
        unclear = (words.codes >= 0) & ~directed & ~mutual
        # These may as well say what kind of interaction or friendship a link is.
        if column in ("type", "direction") and not (directed | mutual).any():
            continue
        if column == "direction" and unclear.any():
            table.note(f"'{table.names[column]}' has other words than Directed, and is not used.")
        elif len(words.names):
            cause = "is neither Directed nor Undirected. To skip the column, rename it."
            table.refuse(unclear, column, cause)
            return mutual
    said = r"% *sym\b|[#%] *undirected\b|%+ *MatrixMarket.*\ssymmetric"
    return np.array(any(re.match(said, line, re.IGNORECASE) for line in table.comments))
