"""Adjacency matrices and adjacency lists, neither of which must pass for an edge list."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders import InputError
from simulator.data.files import format_of, opened
from simulator.data.networks.edges import TWO_MODE, Network, network_of
from simulator.data.settings import DataSettings
from simulator.data.tabular.dialect import sniff
from simulator.data.tabular.ids import Ids, as_ids, as_index, tidied
from simulator.data.tabular.schemas import EDGES, listed
from simulator.data.tabular.sources import column_of
from simulator.data.tabular.table import TEXT, Table

_NUMBER = r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
_NO_LINK = r"(?i)-?0*[.,]?0*|-?0[.,]?0*e[-+]?\d+|na|nan|false"
_WIDEST_LIST = 4


def read_matrix(source: Path | pd.DataFrame, key: str, settings: DataSettings) -> Network | None:
    """A row's user follows the users of the columns in which it has a weight. None for a list."""
    if settings.columns.source or settings.columns.target or settings.header is False:
        return None
    if isinstance(source, Path):
        table, cells = _cells(source)
    elif source.index.nlevels > 1 or source.columns.nlevels > 1:
        return None
    else:
        table, cells = Table(f"the {key} frame", {}), source.head(source.shape[1] + 1)
    header, names = _tidied(cells.columns), _tidied(cells.index)
    if min(cells.shape) < 2 or EDGES.evidence(list(header)) or list(header) == ["0", "1"]:
        return None
    if names.str.isdecimal().all():
        # R puts a letter before the number of a column.
        header = header.str.replace(r"^[VX](\d+)$", r"\1", regex=True)
    try:
        codes, values = pd.factorize(cells.to_numpy().ravel(), use_na_sentinel=False)
    except TypeError:
        # Some cells hold lists.
        return None
    codes, text = codes.reshape(cells.shape), _tidied(values).str.normalize("NFKC")
    text = text.where(text.str.lower() != "true", "1")
    blank = text.str.fullmatch(_NO_LINK)[codes]
    is_numeric = (blank | text.str.fullmatch(_NUMBER)[codes]).mean() > 0.9
    # pandas numbers the rows of an edge list, and its columns too if they have no names.
    is_numbered = names.str.isdecimal().all() or header.str.fullmatch(_NUMBER).any()
    may_be_list = is_numbered and len(header) <= _WIDEST_LIST
    if sorted(header) != sorted(names):
        is_pairs = len(header) == 2 and not table.separator
        if may_be_list or is_pairs or not is_numeric or blank.mean() < 0.25 or not names.is_unique:
            return None
        raise InputError(
            f"{table.source} is a matrix whose rows ({listed(names)}) and columns "
            f"({listed(header)}) have different names. Name them alike, unless {TWO_MODE}"
        )
    if not names.is_unique:
        raise InputError(f"{table.source} names {listed(names[names.duplicated()])} twice.")
    places = names.get_indexer(header)
    if may_be_list and not (is_numeric and blank[places, range(len(places))].all()):
        return None
    rows, columns = np.nonzero(~blank)
    nodes = as_ids(Ids.of(column_of(names)), table, "user")
    table.columns["weight"] = column_of(text[codes[~blank]])
    if line_of := table.line_of:
        table.line_of = lambda link: line_of(rows[link])
    table.note("read as an adjacency matrix, in which rows follow columns.")
    return replace(network_of(table, settings, [nodes[rows], nodes[places[columns]]]), nodes=nodes)


def _tidied(values: Any) -> pd.Index:
    return as_index(tidied(pa.array(pd.Index(values).astype("string").fillna("").tolist(), TEXT)))


def _cells(path: Path) -> tuple[Table, pd.DataFrame]:
    """As many rows as a matrix of this width could have, under their first cells."""
    if format_of(path) != "delimited":
        return Table(path, {}), pd.DataFrame()
    dialect, _ = sniff(path, EDGES, True)
    table, width = Table(path, {}, separator=dialect.separator), len(dialect.header)
    if width < 2 or EDGES.evidence(dialect.header):
        return table, pd.DataFrame()
    with opened(path) as stream:
        try:
            rows = pd.read_csv(
                stream,
                sep=dialect.separator.replace(" ", r"\s+"),
                names=range(width + 1),
                skiprows=dialect.first_line - 1,
                nrows=2 * width + 20,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except ValueError:
            return table, pd.DataFrame()
    rows = rows[(rows != "").any(axis=1) & ~rows[0].str.match("```|# ", na=False)]
    table.line_of = lambda row: rows.index[row] + dialect.first_line
    corner, *header = dialect.header
    if (rows[width] != "").any():
        # R leaves out the cell in the corner.
        corner, header = "", dialect.header
    elif corner and len(rows) == width > 2 and _are_zero(np.diag(rows)):
        # The rows have no names of their own.
        return table, rows.iloc[:, :width].set_axis(dialect.header).set_axis(dialect.header, axis=1)
    while header and not header[-1]:
        header = header[:-1]
    cells = rows.set_index(0).iloc[:, : len(header)].set_axis(header, axis=1)
    if re.fullmatch(_NUMBER, corner):
        if len(cells) == len(header) > 1 and _are_zero([corner, *np.diag(cells)]):
            raise InputError(
                f"{path} looks like an adjacency matrix without names. Give it a first row and a "
                "first column that name the users."
            )
        return table, pd.DataFrame()
    return table, cells


def _are_zero(cells: Any) -> bool:
    return bool(_tidied(cells).str.fullmatch(_NO_LINK).all())


def is_adjacency_list(path: Path) -> bool:
    """Whether each user has one row, and the rows are of many lengths."""
    if format_of(path) != "delimited":
        return False
    dialect, _ = sniff(path, EDGES, True)
    with opened(path) as stream:
        lines = [line.decode(errors="replace").strip() for line in islice(stream, 1000)]
    separator = dialect.separator.strip(" ") or None
    rows = [line.rstrip(separator).split(separator) for line in lines if line[:1] not in "#%"]
    return (
        not EDGES.evidence(dialect.header)
        and not any("{" in line or '"' in line for line in lines)
        and len({len(row) for row in rows}) > 2
        and len({row[0] for row in rows if row}) == len(rows)
    )
