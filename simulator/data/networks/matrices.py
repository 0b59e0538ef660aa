"""Adjacency matrices, which must not pass for edge lists."""

import io
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders import InputError
from simulator.data.files import DataFile
from simulator.data.networks.edges import TWO_MODE, Network, network_of
from simulator.data.settings import DataSettings
from simulator.data.tabular.cells import tidied
from simulator.data.tabular.dialect import sniff, split_rows
from simulator.data.tabular.ids import Ids, as_ids, as_index
from simulator.data.tabular.schemas import EDGES, listed
from simulator.data.tabular.sources import column_of
from simulator.data.tabular.table import TEXT, Table

_NUMBER = r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
_NO_LINK = r"(?i)-?0*[.,]?0*|-?0[.,]?0*e[-+]?\d+|na|nan|false"
_WIDEST_LIST = 4


def read_matrix(
    source: DataFile | pd.DataFrame, key: str, settings: DataSettings
) -> Network | None:
    """A row's user follows the users of the columns in which it has a weight. None for a list."""
    if settings.columns.source or settings.columns.target or settings.header is False:
        return None
    if isinstance(source, pd.DataFrame):
        table, cells = Table(f"the {key} frame", {}), source.head(source.shape[1] + 1)
    else:
        table, cells = _cells(source)
    if min(cells.shape) < 2 or cells.index.nlevels > 1 or cells.columns.nlevels > 1:
        return None
    header, names = _tidied(cells.columns), _tidied(cells.index)
    if EDGES.evidence(list(header)) or list(header) == ["0", "1"]:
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
    table = replace(table.rows(rows), columns={"weight": column_of(text[codes[~blank]])})
    table.note("read as an adjacency matrix, in which rows follow columns.")
    return replace(network_of(table, settings, [nodes[rows], nodes[places[columns]]]), nodes=nodes)


def _tidied(values: Any) -> pd.Index:
    return as_index(tidied(pa.array(pd.Index(values).astype("string").fillna("").tolist(), TEXT)))


def _cells(file: DataFile) -> tuple[Table, pd.DataFrame]:
    """A few more rows than a matrix of this width has, under their first cells."""
    table = Table(file.path, {})
    if file.format != "delimited" or EDGES.evidence((dialect := sniff(file, EDGES, True)).header):
        return table, pd.DataFrame()
    text = io.TextIOWrapper(io.BytesIO(file.data), "utf-8", newline="")
    below = (
        (line, cells)
        for line, cells in split_rows(text, dialect.separator)
        if line >= dialect.first_line and not cells[0].startswith(("# ", "```"))
    )
    rows, header = dict(islice(below, 2 * len(dialect.header))), dialect.header
    table.separator, table.place = dialect.separator, lambda row: f"line {list(rows)[row]}"
    cells = pd.DataFrame([dict(enumerate(row)) for row in rows.values()], dtype=object).fillna("")
    if (cells.iloc[:, len(header) :] != "").any(axis=None):
        # R leaves out the cell in the corner.
        header = ["", *header]
    corner, cells = header[0], cells.reindex(columns=range(len(header)), fill_value="")
    # Where the first column holds weights and not names, its zeros run down the diagonal.
    if corner and len(cells) == len(header) > 2 and _are_zero(np.diag(cells)):
        return table, cells.set_axis(header).set_axis(header, axis=1)
    is_number = re.fullmatch(_NUMBER, corner)
    if is_number and len(cells) == len(header) - 1 > 1 and _are_zero([corner, *np.diag(cells, 1)]):
        raise InputError(
            f"{file.path} looks like an adjacency matrix without names. Give it a first row and a "
            "first column that name the users."
        )
    named = cells.set_index(0).set_axis(header[1:], axis=1)
    return table, pd.DataFrame() if is_number else named.loc[:, named.columns != ""]


def _are_zero(cells: Any) -> bool:
    return bool(_tidied(cells).str.fullmatch(_NO_LINK).all())
