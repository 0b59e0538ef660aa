"""A network from any source. Graph files and graphs in memory also list their nodes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import Graph, InputError
from simulator.data.files import format_of
from simulator.data.networks.edges import Network, network_of
from simulator.data.networks.graph_formats import GraphFile, Records, read_gml, read_pajek, read_xml
from simulator.data.posts.platforms import read_follows
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, as_ids, id_text, read_ids, tidied, where
from simulator.data.tabular.layouts import EDGES, NODES, Layout, listed
from simulator.data.tabular.sources import column_of, read_table
from simulator.data.tabular.table import TEXT, Table
from simulator.data.tabular.times import read_times

_PARSERS = {"xml": read_xml, "gml": read_gml, "pajek": read_pajek}
_LINK_ATTRIBUTES = Layout(
    {"weight": "value", "timestamp": "time start created_at date"}, required=()
)


def read_network(source: Any, key: str, settings: DataSettings) -> Network:
    if isinstance(source, Path):
        if parse := _PARSERS.get(format_of(source)):
            return _from_file(parse(source), source, settings)
        if follows := read_follows(source):
            return network_of(follows, settings)
    if isinstance(source, Path | pd.DataFrame):
        return network_of(read_table(source, key, EDGES, settings), settings)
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
    nodes, edges = Records(), Records()
    for _, values in graph.nodes(data=True):
        nodes.add(0, values)
    places, ends = {node: place for place, node in enumerate(graph)}, []
    for source, target, values in graph.edges(data=True):
        ends.append((places[source], places[target]))
        edges.add(0, values)
    ids, pairs = _own_nodes(list(graph), name), np.array(ends, np.int32).reshape(-1, 2)
    table = _link_table(edges, Table(name, {}), settings)
    return replace(
        network_of(table, settings, [ids[end] for end in pairs.T]),
        mutual=np.array(not graph.is_directed()),
        nodes=ids,
        attributes=_attributes(nodes, Table(name, {}), NODES, settings),
        objects=list(graph),
    )


def _from_file(graph: GraphFile, path: Path, settings: DataSettings) -> Network:
    nodes, edges = graph.nodes, graph.edges
    listing = Table(path, {"id": column_of(nodes.column("id"))}, nodes.lines.__getitem__)
    # Where every link ends, they are events, like calls. Otherwise these are no longer there.
    if 0 < len(graph.ended) < len(edges.lines):
        edges = edges.without(set(graph.ended))
        listing.count(len(graph.ended), "links that have ended, dropped")
    listing.refuse(where(listing.columns["id"].is_null()), "id", "")
    keys = listing.columns["id"].cast(TEXT).combine_chunks()
    listing.refuse(pd.Index(nodes.column("id")).duplicated(), "id", "is given to two nodes.")
    table, ends = Table(path, {}, edges.lines.__getitem__), []
    for end in ("source", "target"):
        table.columns[end] = column_of(edges.column(end)).cast(TEXT)
        places = pc.index_in(table.columns[end], keys)
        table.refuse(where(places.is_null()), end, "is not one of the file's nodes.")
        ends.append(np.asarray(places))
        del edges.columns[end]
    mutual = np.array(edges.column("mutual"), bool)
    del edges.columns["mutual"]
    names = _node_names(graph, listing, settings)
    network = network_of(
        _link_table(edges, table, settings), settings, [names[end] for end in ends]
    )
    attributes = _attributes(nodes, listing, NODES, settings)
    return replace(network, mutual=mutual, nodes=names, attributes=attributes)


def _node_names(graph: GraphFile, listing: Table, settings: DataSettings) -> Ids:
    """By the attribute that the user chose, or by label where the ids are the file's own."""
    nodes, ids = graph.nodes, read_ids(listing, "id", required=True)
    counted = {str(number) for number in range(len(ids))}
    own = set(ids.names.to_pylist())
    by_igraph = own == {f"n{number}" for number in counted}
    choices = ["label", "name"] if graph.labelled or by_igraph else ["label"] * (own == counted)
    for attribute in [settings.columns.user, *choices]:
        if attribute in nodes.columns:
            given = [
                name or key
                for name, key in zip(nodes.column(attribute), nodes.column("id"), strict=True)
            ]
            names = as_ids(Ids.of(column_of(given)), listing, attribute)
            if attribute == settings.columns.user:
                listing.mapped.add("user")
            if len(pc.unique(names.names)) == len(names) and (names.codes >= 0).all():
                del nodes.columns[attribute]
                ids = names
            else:
                repeats = pd.Series(given)[pd.Series(given).duplicated()].tolist()
                listing.note(
                    f"users are named by id, since a {attribute} repeats: {listed(repeats)}."
                )
            break
    nodes.columns.pop("id", None)
    return ids


def _attributes(records: Records, table: Table, layout: Layout, settings: DataSettings) -> Table:
    keys = list(records.columns)
    places = table.choose(layout.with_mapping(settings.columns), [str(key) for key in keys])
    table.columns = {role: column_of(records.column(keys[place])) for role, place in places.items()}
    return table


def _link_table(edges: Records, table: Table, settings: DataSettings) -> Table:
    """A link without a weight has 1. One without a time was there from the first."""
    columns = _attributes(edges, table, _LINK_ATTRIBUTES, settings).columns
    if "weight" in columns and columns["weight"].null_count:
        columns["weight"] = columns["weight"].cast(TEXT).fill_null("1")
    if "timestamp" in columns and columns["timestamp"].null_count:
        given = columns["timestamp"].drop_null()
        untimed = where(columns["timestamp"].is_null())
        if not len(given):
            del columns["timestamp"]
            return table
        columns["timestamp"] = columns["timestamp"].fill_null(given[0])
        times = read_times(table, "timestamp", settings.day_first)
        columns["timestamp"] = column_of(np.where(untimed, times.min() - 1, times))
        table.count(untimed.sum(), "links without a time, taken to be the earliest")
    return table
