"""Reading each input, and joining them into one Population."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recommenders import InputError, Links
from recommenders.kernels.compiled import Array
from simulator.data.dataset import Population, Provenance, Roster
from simulator.data.files import checksum
from simulator.data.matching import Members, check_match, note_lookalikes
from simulator.data.networks.edges import Network
from simulator.data.networks.sources import read_network
from simulator.data.posts.handles import pairs_in
from simulator.data.posts.interactions import corpus_and_links, first_appearances
from simulator.data.posts.rows import read_posts
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import Ids, as_index, number_together
from simulator.data.tabular.schemas import listed
from simulator.data.tabular.table import Table
from simulator.data.tabular.times import span
from simulator.data.users import read_users, users_frame, users_of

_OF_A_TIME = r"(?i)(?<![a-z])(date|datum|time(?!s(?!t)|.?zone))|(date|time|_at|created|createdts)$"


class NoLinksError(InputError):
    """No run can start from this data, but `notes` still say what it holds."""

    notes: list[str]


def read_population(sources: Mapping[str, Any], settings: DataSettings) -> Population:
    """`sources` has paths, frames or graphs, under the keys of the [data] table."""
    files = {key: path for key, path in sources.items() if isinstance(path, Path)}
    with ThreadPoolExecutor(1) as pool:
        checksums = pool.map(checksum, files.values())
        population = _joined(sources, settings)
    known = dict.fromkeys(sources, "in memory") | dict(zip(files, checksums, strict=True))
    read = tuple(map(Path.resolve, files.values()))
    return replace(
        population, provenance=replace(population.provenance, checksums=known, files=read)
    )


def _joined(sources: Mapping[str, Any], settings: DataSettings) -> Population:
    networks = {
        key: read_network(sources[key], key, settings)
        for key in ("edges", "test_edges")
        if key in sources
    }
    tables = {key: network.table for key, network in networks.items()}
    ids = {key: [each.nodes, each.sources, each.targets] for key, each in networks.items()}
    described, posts = None, None
    if "users" in sources:
        described = read_users(sources["users"], settings, needs_groups="posts" not in sources)
    if "posts" in sources:
        pairs = set() if described is None else pairs_in(described)
        posts, read = read_posts(sources, settings, pairs)
        tables |= read
        ids["posts"] = [posts.users, posts.repost_of_users, posts.mentions.ids]
    elif side := sources.keys() & {"reposts", "mentions"}:
        raise InputError(f"`{side.pop()}` refers to posts. Give those as `posts`.")
    network = networks.get("edges")
    main = "edges" if network else "posts"
    if described is not None:
        tables["users"], ids["users"] = described, [users_of(described, ids[main])]
    names, numbers = _number_users(ids, tables, main)

    directed = settings.directed
    if directed is None:
        directed = network is None or network.directed
    links, corpus, first_posts = {}, None, np.full(len(names), np.inf)
    for key, each in networks.items():
        links[key] = each.links(numbers[key][1], numbers[key][2], directed)
        each.table.note(_summary(links[key]))
    if posts:
        corpus, links["posts"] = corpus_and_links(posts, len(names), *numbers["posts"])
        first_posts = first_appearances(posts, len(names), *numbers["posts"])
    for key in sorted(links.keys() & {main, "test_edges"}):
        loops, table = (links[key].sources == links[key].targets).sum(), tables[key]
        # Threads and NodeXL's own posts make many, and a network of nothing else is refused below.
        is_usual = key == "posts" or table.layout.has_self_links or loops == len(links[key])
        # A graph, which lists its nodes, has no columns that could have been mistaken.
        is_usual = is_usual or len(networks[key].nodes) > 0
        what, remedy = "self-links, dropped", "Check `source` and `target` under [data.columns]"
        if is_usual:
            table.count(loops, what)
        else:
            table.lose(loops, len(links[key]), what, remedy)
    if links[main].times is None and settings.start not in (None, 1.0):
        _refuse_unread_times(tables[main])
    losses = [loss for table in tables.values() for loss in table.losses]
    if losses and not settings.allow_loss:
        raise InputError(f"{losses[0]}. To go on without them, set data.allow_loss to true.")
    if (links[main].sources == links[main].targets).all():
        hint = (
            "" if network else " It has no reposts or mentions of others: add a network as `edges`."
        )
        error = NoLinksError(f"{tables[main].source} gives no links between users.{hint}")
        error.notes = tables[main].notes
        raise error

    attributes = [] if described is None else [(described, numbers["users"][0])]
    if network and network.attributes is not None:
        attributes.insert(0, (network.attributes, numbers["edges"][0]))
        tables = {"nodes": network.attributes} | tables
    users = users_frame(attributes, len(names))
    _check_mapping(settings, list(tables.values()))
    notes = [note for table in tables.values() for note in table.notes]
    notes.append(
        f"{len(names):,} users; the network is {'directed' if directed else 'undirected'}."
    )
    return Population(
        labels=_labels(names, network, numbers[main][0]),
        links=links[main],
        directed=directed,
        test_links=links.get("test_edges"),
        corpus=corpus,
        users=users,
        provenance=Provenance(tables[main].name, notes=notes),
        links_from_posts=network is None,
        roster=Roster(first_posts, numbers[main][0] if network else np.empty(0, np.int32)),
    )


def _number_users(
    ids: dict[str, list[Ids]], tables: dict[str, Table], main: str
) -> tuple[pa.Array, dict[str, list[Array]]]:
    """Everyone's name, and each column as numbers. Every input must match the `main` one."""
    names, numbered = number_together(column for columns in ids.values() for column in columns)
    numbers = {key: [numbered.pop(0) for _ in columns] for key, columns in ids.items()}
    note_lookalikes(names, tables[main])
    for key in [key for key in ids if key != main]:
        # Mentions spread nothing: it is the authors who must be in the network.
        columns = numbers[key][:2] if key == "posts" else numbers[key]
        whole = Members.of(tables[main], len(names), *numbers[main])
        check_match(names, Members.of(tables[key], len(names), *columns), whole)
    return names, numbers


def _refuse_unread_times(table: Table) -> None:
    """Without times, the cut is random. That is no default for data that seems to have them."""
    unread = [str(name) for name in table.spare if re.search(_OF_A_TIME, str(name))]
    if unread and "timestamp" not in table.mapped:
        raise table.doubt(
            f"'{unread[0]}' may hold the times to cut at.", "timestamp", [*unread, ""]
        )


def _check_mapping(settings: DataSettings, tables: list[Table]) -> None:
    """A name that no input has is a mistake, even where the column may be left out."""
    for role, name in settings.columns.model_dump(exclude_none=True).items():
        if not any(role in table.mapped for table in tables):
            spare = list(dict.fromkeys(name for table in tables for name in table.spare))
            hint = f" Not in use: {listed(spare, 12)}." if spare else ""
            raise InputError(
                f"data.columns.{role} is {name!r}, but the data has no such column.{hint}"
            )


def _summary(links: Links) -> str:
    weights = "no weights"
    if links.weights is not None and len(links):
        weights = f"weights {links.weights.min():g} to {links.weights.max():g}"
    when = "no times" if links.times is None or not len(links) else span(links.times)
    return f"{len(links):,} link events; {weights}; {when}."


def _labels(names: pa.Array, network: Network | None, nodes: Array) -> pd.Index:
    """Text, except that a graph in memory keeps its own nodes."""
    if network is None or network.objects is None:
        return as_index(names)
    labels = names.to_pylist()
    for number, node in zip(nodes.tolist(), network.objects, strict=True):
        labels[number] = node
    return pd.Index(labels, tupleize_cols=False)
