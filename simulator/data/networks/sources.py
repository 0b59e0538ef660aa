"""A network from any source. Graph files and graphs in memory also list their nodes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders import Graph, InputError
from simulator.data.files import format_of
from simulator.data.networks import graph_formats
from simulator.data.networks.edges import TWO_MODE, Network, network_of
from simulator.data.networks.graph_formats import GraphFile, frame_of
from simulator.data.networks.matrices import is_adjacency_list, read_matrix
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, as_ids, id_text, read_ids, tidied
from simulator.data.tabular.schemas import EDGES, NODES, Schema, listed
from simulator.data.tabular.sources import column_of, read_table
from simulator.data.tabular.table import TEXT, Table

_PARSERS = {
    "xml": graph_formats.read_xml,
    "gml": graph_formats.read_gml,
    "pajek": graph_formats.read_pajek,
    "gdf": graph_formats.read_gdf,
}
_LINK_ATTRIBUTES = Schema(
    "links",
    {"weight": "value", "timestamp": "time start created_at date", "timeset": "start", "sign": ""},
)


def read_network(source: Any, key: str, settings: DataSettings) -> Network:
    if isinstance(source, Path) and (parse := _PARSERS.get(format_of(source))):
        return _from_file(parse(source), source, settings)
    if isinstance(source, Path | pd.DataFrame):
        return read_matrix(source, key, settings) or _from_edge_list(source, key, settings)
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


def _from_edge_list(source: Path | pd.DataFrame, key: str, settings: DataSettings) -> Network:
    try:
        table = read_table(source, key, EDGES, settings)
    except InputError:
        if isinstance(source, Path) and is_adjacency_list(source):
            cause = "looks like an adjacency list, which is not read. Give each link its own row."
            raise InputError(f"{source} {cause}") from None
        raise
    return network_of(_without_missing_ends(table), settings)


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
    nodes = frame_of([(0, values) for _, values in graph.nodes(data=True)])
    edges = frame_of([(0, values) for *_, values in graph.edges(data=True)])
    places = {node: place for place, node in enumerate(graph)}
    pairs = np.array([(places[u], places[v]) for u, v in graph.edges()], np.int32).reshape(-1, 2)
    ids, table = _own_nodes(list(graph), name), _link_table(edges, Table(name, {}), settings)
    return replace(
        network_of(table, settings, [ids[end] for end in pairs.T]),
        mutual=np.array(not graph.is_directed()),
        nodes=ids,
        attributes=_attributes(nodes, Table(name, {}), NODES, settings),
        objects=list(graph),
    )


def _from_file(graph: GraphFile, path: Path, settings: DataSettings) -> Network:
    nodes, edges = graph.nodes, graph.edges
    listing, table = _listing(nodes, path, "id"), _listing(edges, path, "source", "target")
    listing.refuse(nodes["id"].isna().to_numpy(), "id", "")
    listing.refuse(nodes["id"].duplicated().to_numpy(), "id", "is given to two nodes.")
    ends = [pd.Index(nodes["id"]).get_indexer(edges.pop(end)) for end in table.columns]
    for end, places in zip(table.columns, ends, strict=True):
        table.refuse(places < 0, end, "is not one of the file's nodes.")
    # NetworkX and igraph mark the two sides of a bipartite graph like this.
    for mark in nodes.columns.intersection(["bipartite", "type"]):
        sides = nodes[mark].astype(str).str.lower().map({"0": 0, "1": 1, "false": 0, "true": 1})
        if len(edges) and (sides.to_numpy()[ends[0]] + sides.to_numpy()[ends[1]] == 1).all():
            raise InputError(f"{path}: by the attribute `{mark}`, {TWO_MODE}")
    said = edges.pop("directed") if "directed" in edges else pd.Series(None, edges.index, object)
    directed = said.fillna(graph.directed).astype(str).str.lower().isin(["directed", "true", "1"])
    _link_table(edges, table, settings)
    table.columns["type"] = column_of(np.where(directed, "directed", "undirected"))
    names = _node_names(graph, listing, settings)
    network = network_of(table, settings, [names[end] for end in ends], graph.last_time)
    attributes = _attributes(graph.nodes, listing, NODES, settings)
    return replace(network, nodes=names, attributes=attributes)


def _listing(frame: pd.DataFrame, path: Path, *ids: str) -> Table:
    """The columns that hold ids, which the frame gains if it lacks them."""
    frame[list(ids)] = frame.reindex(columns=ids).astype(object)
    return Table(path, {name: column_of(frame[name]) for name in ids}, frame.index.to_numpy().item)


def _node_names(graph: GraphFile, listing: Table, settings: DataSettings) -> Ids:
    """By the attribute that the user chose, or by label where the ids are the file's own."""
    nodes, ids = graph.nodes, read_ids(listing, "id", required=True)
    counted = {str(number) for number in range(len(ids))}
    own = set(ids.names.to_pylist())
    by_igraph = own == {f"n{number}" for number in counted}
    choices = ["label", "name"] if graph.labelled or by_igraph else ["label"] * (own == counted)
    for attribute in [settings.columns.user, *choices]:
        if isinstance(attribute, str) and attribute in nodes.columns:
            given = nodes[attribute].where(nodes[attribute].fillna("") != "", nodes["id"].array)
            names = as_ids(Ids.of(column_of(given)), listing, attribute)
            if attribute == settings.columns.user:
                listing.mapped.add("user")
            if len(names.names.unique()) == len(names) and (names.codes >= 0).all():
                del nodes[attribute]
                ids = names
            else:
                repeats = given[given.duplicated()].tolist()
                listing.note(
                    f"users are named by id, since a {attribute} repeats: {listed(repeats)}."
                )
            break
    graph.nodes = nodes.drop(columns="id", errors="ignore")
    return ids


def _attributes(frame: pd.DataFrame, table: Table, schema: Schema, settings: DataSettings) -> Table:
    places = table.choose(schema.with_mapping(settings.columns), [str(key) for key in frame])
    table.columns = {role: column_of(frame.iloc[:, place]) for role, place in places.items()}
    return table


def _link_table(edges: pd.DataFrame, table: Table, settings: DataSettings) -> Table:
    """A link without a weight has 1."""
    columns = _attributes(edges, table, _LINK_ATTRIBUTES, settings).columns
    if "weight" in columns and columns["weight"].null_count:
        columns["weight"] = columns["weight"].cast(TEXT).fill_null("1")
    return table
