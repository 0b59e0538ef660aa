"""A network from any source. Graph files and graphs in memory also list their nodes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders import Graph, InputError
from recommenders.kernels.compiled import Array
from simulator.data.files import DataFile
from simulator.data.networks import graph_formats
from simulator.data.networks.edges import TWO_MODE, Network, network_of
from simulator.data.networks.graph_formats import GraphFile, Record
from simulator.data.networks.matrices import read_matrix
from simulator.data.settings import DataSettings
from simulator.data.tabular.cells import tidied
from simulator.data.tabular.ids import Ids, as_ids, id_text, read_ids
from simulator.data.tabular.schemas import EDGES, NODES, Schema, listed
from simulator.data.tabular.sources import column_of, read_table, without_nested
from simulator.data.tabular.table import TEXT, Table

_PARSERS = {
    "xml": graph_formats.read_xml,
    "gml": graph_formats.read_gml,
    "pajek": graph_formats.read_pajek,
    "gdf": graph_formats.read_gdf,
}
_SIDES = {"0": 0, "false": 0, "1": 1, "true": 1}
_LINK_ATTRIBUTES = {
    "weight": "value",
    "timestamp": "time start created_at date",
    "timeset": "start",
    "sign": "",
}


def read_network(source: Any, key: str, settings: DataSettings) -> Network:
    source = DataFile(source) if isinstance(source, Path) else source
    if isinstance(source, DataFile) and (parse := _PARSERS.get(source.format)):
        return _from_file(parse(source), source.path, settings)
    if isinstance(source, DataFile | pd.DataFrame):
        if matrix := read_matrix(source, key, settings):
            return matrix
        table = read_table(source, key, EDGES, settings)
        # The file's bytes are not needed any more.
        del source
        return network_of(_without_missing_ends(table), settings)
    name = "the graph" if key == "edges" else f"the {key} graph"
    if isinstance(source, Graph):
        links, nodes = source.links(), _own_nodes(list(source.labels), name)
        ends = nodes[links.sources], nodes[links.targets]
        mutual = np.array(not source.directed)
        return Network(
            Table(name, {}), *ends, links.weights, None, mutual, nodes, None, list(source.labels)
        )
    if not hasattr(source, "is_directed"):
        raise InputError(
            f"{name} must be a NetworkX graph or a frame, not {type(source).__name__}."
        )
    return _from_networkx(source, name, settings)


def _without_missing_ends(table: Table) -> Table:
    """In a table that R has joined, a user without links has a row whose other end is NA."""
    if not table.is_from_r:
        return table
    ends = (read_ids(table, end).codes >= 0 for end in ("source", "target"))
    linked = np.logical_and(*ends)
    table.count(len(table) - linked.sum(), "rows with NA for a user, which are no links")
    return table.rows(np.flatnonzero(linked)) if linked.any() and not linked.all() else table


def _own_nodes(nodes: list[Any], name: str) -> Ids:
    ids = Ids.of(tidied(pa.array([id_text(node) for node in nodes], TEXT)))
    if len(ids.names) < len(nodes):
        twins = [
            nodes[place] for place in np.flatnonzero(ids.codes == np.bincount(ids.codes).argmax())
        ]
        raise InputError(
            f"{name} has nodes that are the same as text: {twins[0]!r} and {twins[1]!r}."
        )
    return ids


def _from_networkx(graph: Any, name: str, settings: DataSettings) -> Network:
    nodes = [Record((node,), values) for node, values in graph.nodes(data=True)]
    edges = [Record((u, v), values) for u, v, values in graph.edges(data=True)]
    ids = _own_nodes(list(graph), name)
    table = _table(edges, name, Schema("links", _LINK_ATTRIBUTES), settings)
    return replace(
        network_of(table, settings, [ids[end] for end in _ends(nodes, edges, table)]),
        mutual=np.array(not graph.is_directed()),
        nodes=ids,
        attributes=_table(nodes, name, NODES, settings),
        objects=list(graph),
    )


def _from_file(graph: GraphFile, path: Path, settings: DataSettings) -> Network:
    schema = Schema("links", _LINK_ATTRIBUTES | {"directed": "is_directed"})
    table = _table(graph.edges, path, schema, settings)
    said = table.columns.get("directed", column_of([None] * len(graph.edges)))
    table.columns["directed"] = said.cast(TEXT).fill_null(graph.directed)
    ends = _ends(graph.nodes, graph.edges, table)
    # NetworkX and igraph mark the two sides of a bipartite graph like this.
    for mark in ("bipartite", "type"):
        sides = np.array(
            [_SIDES.get(str(node.values.get(mark)).lower(), 2) for node in graph.nodes]
        )
        if graph.edges and (sides[ends].sum(axis=0) == 1).all():
            raise InputError(f"{path}: by the attribute `{mark}`, {TWO_MODE}")
    attributes = _table(graph.nodes, path, NODES, settings)
    names = _node_names(graph, attributes, settings)
    network = network_of(table, settings, [names[end] for end in ends], graph.last_time)
    return replace(network, nodes=names, attributes=attributes)


def _table(
    records: list[Record], source: Path | str, schema: Schema, settings: DataSettings
) -> Table:
    """The attributes that play a role. A link without a weight has 1."""

    def place(row: int) -> str:
        ids, _, line = records[row]
        return f"line {line}" if line else f"at {' → '.join(map(str, ids))}"

    keys = list(dict.fromkeys(key for record in records for key in record.values))
    table = Table(source, {}, place, day_first=settings.day_first)
    for role, at in table.choose(
        schema.with_mapping(settings.columns), list(map(str, keys))
    ).items():
        column = column_of([record.values.get(keys[at]) for record in records])
        is_partial = role == "weight" and column.null_count
        table.columns[role] = column.cast(TEXT).fill_null("1") if is_partial else column
    return without_nested(table)


def _ends(nodes: list[Record], edges: list[Record], table: Table) -> Array:
    """The places in `nodes` of the sources, and those of the targets."""
    places = {node.ids[0]: place for place, node in enumerate(nodes)}
    ends = np.array([places.get(end, -1) for edge in edges for end in edge.ids], np.int32)
    if (ends < 0).any():
        row, side = divmod(int(ends.argmin()), 2)
        end = f"the {('source', 'target')[side]} '{edges[row].ids[side] or ''}'"
        raise table.fault(row, f"{end} is not one of the file's nodes.")
    return ends.reshape(-1, 2).T


def _node_names(graph: GraphFile, attributes: Table, settings: DataSettings) -> Ids:
    """By the attribute that the user chose, or by label where the ids are the file's own."""
    own = [node.ids[0] for node in graph.nodes]
    listing = replace(attributes, columns={"id": column_of(own)})
    ids = read_ids(listing, "id", required=True)
    listing.refuse(pd.Index(own).duplicated(), "id", "is given to two nodes.")
    counted, spelled = set(map(str, range(len(ids)))), set(ids.names.to_pylist())
    by_igraph = spelled == {f"n{number}" for number in counted}
    usual = ["label", "name"] if graph.labelled or by_igraph else ["label"] * (spelled == counted)
    for attribute in [settings.columns.user, *usual]:
        if attribute != "id" and not any(attribute in node.values for node in graph.nodes):
            continue
        if attribute == settings.columns.user:
            listing.mapped.add("user")
        given = pd.Index([node.values.get(attribute) or node.ids[0] for node in graph.nodes])
        names = as_ids(Ids.of(column_of(given)), listing, str(attribute))
        if len(names.names.unique()) == len(names) and (names.codes >= 0).all():
            listing.note(f"users are named by {attribute}.")
            return names
        repeats = listed(given[given.duplicated()])
        listing.note(f"users are named by id, since a {attribute} repeats: {repeats}.")
        break
    return ids
