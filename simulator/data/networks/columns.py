"""What an edge list's columns hold, where no header says it."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.links import EARLIEST
from simulator.data.networks.lifetimes import holds_timesets
from simulator.data.settings import DataSettings
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import times_or_nan

_FIRST_THREE = ("source", "target", "third")
_SAMPLE = 10_000
_ADJACENCY = "If this is an adjacency list, which is not read, give each link its own row."
_IF_NOT = 'If not, set data.third_column to "weight", "time" or "ignore".'


def name_further_columns(table: Table, settings: DataSettings, fourth_is_time: bool) -> None:
    """Without a header, tell a weight from a time by the values."""
    columns = table.columns
    for column in ("weight", "timestamp", "timeset", "third", "fourth"):
        # Gephi writes such columns even when they are empty.
        if column in columns and _is_empty(columns[column]):
            del columns[column]
    _name_timesets(table)
    if "third" in columns:
        kind = settings.third_column
        if kind == "auto":
            _refuse_users_last(table)
        if kind == "auto" and str(columns["third"][0]).startswith("{"):
            # NetworkX writes a link's attributes as Python does.
            found = pc.extract_regex(
                columns["third"], r"'weight': (?:np\.\w+\()?(?P<weight>[^,)}]+)"
            )
            columns["third"], kind = pc.struct_field(found, "weight").fill_null("1"), "weight"
        elif kind == "auto":
            kind = "time" if _holds_times(table, "third") else "weight"
            if (
                kind == "weight"
                and pc.all(pc.match_substring_regex(_opening(table, "third"), r"^\s*\pL")).as_py()
            ):
                raise table.fault(
                    0,
                    f"the third column ('{columns['third'][0]}') is neither a weight nor a time. "
                    f'To skip it, set data.third_column = "ignore". {_ADJACENCY}',
                )
        _rename(table, "third", kind)
    if "fourth" in columns:
        # KONECT has a time there, and RELISON a link's type.
        is_time = fourth_is_time or _holds_times(table, "fourth")
        _rename(table, "fourth", "time" if is_time and "timestamp" not in columns else "ignore")


def _name_timesets(table: Table) -> None:
    """Gephi's sets of times and plain times are told apart by their cells, not their header."""
    columns = table.columns
    if "timestamp" in columns and holds_timesets(columns["timestamp"]):
        columns["timeset"] = columns.pop("timestamp")
    elif "timeset" in columns and not holds_timesets(columns["timeset"]):
        is_time = "timestamp" not in columns and _holds_times(table, "timeset")
        _rename(table, "timeset", "time" if is_time else "ignore")


def _refuse_users_last(table: Table) -> None:
    """In SocioPatterns' `t i j`, Cytoscape's `i pp j` or pandas' `row i j`, a user is third."""
    opening = {key: table.columns[key][:_SAMPLE].cast(TEXT) for key in _FIRST_THREE}
    sample = replace(table, columns=opening)
    first, second, third = (set(sample.columns[key].unique().to_pylist()) for key in _FIRST_THREE)
    if first & third and len(second) == 1 and not second & first and not str(*second).isdecimal():
        raise table.fault(
            0,
            f"'{str(*second)}' seems to name the links, and the third column a user. "
            f"If so, set data.columns = {{ source = 1, target = 3 }}. {_IF_NOT}",
        )
    before, after = (len(second & other) / len(second | other) for other in (first, third))
    if (not before or after > 2 * before) and _is_clock(sample, first, after):
        raise table.fault(
            0,
            "the first column looks like times or row numbers, not users. If so, set data.columns "
            "= { timestamp = 1, source = 2, target = 3 }, leaving out timestamp for row numbers, "
            f"and for contacts data.directed = false. {_IF_NOT}",
        )
    if len(first) == len(sample) and _lists_neighbours(sample, first | second):
        raise table.fault(0, f"the third column seems to hold users. {_ADJACENCY} {_IF_NOT}")


def _is_clock(sample: Table, first: set[str], overlap: float) -> bool:
    """Of the first column. `overlap` is that of the next two."""
    if _holds_times(sample, "source"):
        return overlap > 0 or not _holds_times(sample, "target")
    # Seconds since a study began only rise, and its sensors report every 20 or more.
    gaps = np.diff(times_or_nan(sample, "source"))
    is_regular = gaps.any() and (gaps % 20 == 0).all()
    is_long = len(first) > (3 if first == set(map(str, range(len(sample)))) else 20)
    return bool(overlap and (gaps >= 0).all() and (is_regular or (is_long and overlap > 0.5)))


def _lists_neighbours(sample: Table, users: set[str]) -> bool:
    """Weights are small, so they pass for a few of the users, and some for their own row's."""
    cells = [sample.columns[key].to_pylist() for key in _FIRST_THREE]
    seconds, thirds = set(cells[1]), set(cells[2])
    known = thirds & users
    is_spread = len(known) > max(4, len(seconds) / 2) or all(len(str(id_)) > 3 for id_ in known)
    are_others = all(len(set(row)) == len(row) for row in zip(*cells, strict=True))
    return 2 * len(known) > len(thirds) and is_spread and are_others


def _opening(table: Table, column: str) -> pa.ChunkedArray:
    return table.columns[column][:100].cast(TEXT)


def _is_empty(values: pa.ChunkedArray) -> bool:
    if values.null_count == len(values):
        return True
    return not str(values[0]).strip() and not any(
        str(v).strip() for v in pc.unique(values).to_pylist() if v
    )


def _holds_times(table: Table, column: str) -> bool:
    """Whether all the values that can be read are dates or at least 10⁸."""
    if pa.types.is_temporal(table.columns[column].type):
        return True
    # A spreadsheet may have put thousands marks in a Unix time.
    if re.fullmatch(r"1([,.'\s]\d{3}){3}", str(table.columns[column][0])):
        return True
    times = times_or_nan(table, column)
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
