"""From settings, and whatever is given in memory, to a Population or a Dataset."""

import hashlib
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import Graph, InputError, Links
from simulator.data.dataset import Dataset, Population, Provenance
from simulator.data.ids import TEXT, Ids, as_index, number_together, read_ids
from simulator.data.settings import DataSettings
from simulator.data.synthetic.settings import SyntheticSettings
from simulator.data.table import Table, read_table
from simulator.data.times import read_times
from simulator.diffusion.corpus import Corpus, incidence


def load_dataset(settings: DataSettings, **in_memory: Any) -> Dataset:
    """The population, cut at `start`."""
    population = load_population(settings, **in_memory)
    generated = population.provenance.synthetic.startswith("the network")
    return population.cut(settings.start or (0.8 if generated else 1.0), settings.seed)


def load_population(
    settings: DataSettings,
    *,
    graph: Any = None,
    posts: Any = None,
    users: Any = None,
    test_edges: Any = None,
) -> Population:
    given = {"edges": graph, "posts": posts, "users": users, "test_edges": test_edges}
    sources = {k: getattr(settings, k) if v is None else v for k, v in given.items()}
    sources = {k: v for k, v in sources.items() if v is not None}
    if settings.dataset:
        raise InputError("named data sets cannot be read yet.")
    if not sources:
        from simulator.data.synthetic.population import generate

        if isinstance(settings.start, datetime):
            raise InputError("start must be a share for a generated network.")
        return generate(
            settings.synthetic or SyntheticSettings(), settings.seed, settings.start or 0.8
        )
    ids: dict[str, Ids] = {}
    values: dict[str, Any] = {}
    directed, own = True, {}
    for key in ("edges", "test_edges"):
        source = sources.get(key)
        if source is None:
            continue
        if isinstance(source, Path | pd.DataFrame):
            table = read_table(source, key, ["source", "target", "third", "timestamp"])
            ids[key, 0], ids[key, 1] = read_ids(table, "source"), read_ids(table, "target")
            columns = table.columns
            if "third" in columns:
                third = columns["third"].cast(pa.float64())
                columns["timestamp" if pc.min(third).as_py() >= 1e8 else "weight"] = third
            when = next((n for n in ("timestamp", "time") if n in columns), None)
            values[key] = (
                columns["weight"].cast(pa.float64()).to_numpy() if "weight" in columns else None,
                read_times(table, when, None) if when else None,
            )
        else:
            made = source if isinstance(source, Graph) else Graph.from_networkx(source)
            own |= {str(node): node for node in made.labels}
            names, links = pa.array([str(node) for node in made.labels], TEXT), made.links()
            ids[key, 0], ids[key, 1] = Ids(links.sources, names), Ids(links.targets, names)
            values[key] = links.weights, None
            directed = made.directed if key == "edges" else directed
    if "posts" in sources:
        table = read_table(sources["posts"], "posts", [])
        ids["user"] = read_ids(table, "user")
        mention_rows, ids["mentions"] = _items(table, "mentions")
    if "users" in sources:
        people = read_table(sources["users"], "users", ["user", "community"])
        ids["people"] = read_ids(people, "user")
    names, numbers = number_together(ids.values())
    number = dict(zip(ids, numbers, strict=True))
    labels = (
        pd.Index([own.get(n, n) for n in names.to_pylist()], tupleize_cols=False)
        if own
        else as_index(names)
    )
    found = {key: Links(number[key, 0], number[key, 1], *values[key]) for key in values}
    corpus = None
    if "posts" in sources:
        of = (
            read_ids(table, "repost_of")
            if "repost_of" in table.columns
            else Ids.none(len(ids["user"]))
        )
        post_names, (post, parent) = number_together([read_ids(table, "post_id"), of])
        times = read_times(table, "timestamp", None) if "timestamp" in table.columns else None
        rows = np.flatnonzero(parent < 0)
        rows = rows[np.argsort(post[rows])]
        place = np.full(len(post_names), -1)
        place[post[rows]] = np.arange(len(rows))
        user, reposts = number["user"], np.flatnonzero(parent >= 0)
        tag_rows, tags = _items(table, "hashtags")
        mine = parent[tag_rows] < 0
        tags = Ids.of(pc.utf8_lower(tags.names).take(tags.codes[mine]))
        hashtags, (tag,) = number_together([tags])
        corpus = Corpus(
            as_index(post_names.take(post[rows])),
            user[rows],
            None if times is None else times[rows],
            as_index(hashtags),
            incidence(place[post[tag_rows[mine]]], tag, (len(rows), len(hashtags))),
            incidence(place[parent[reposts]], user[reposts], (len(rows), len(labels))),
        )
        mine = parent[mention_rows] < 0
        events = np.concatenate([reposts, mention_rows[mine]])
        targets = np.concatenate([corpus.authors[place[parent[reposts]]], number["mentions"][mine]])
        found.setdefault(
            "edges", Links(user[events], targets, None, None if times is None else times[events])
        )
    frame = pd.DataFrame(index=pd.RangeIndex(len(labels)))
    if "users" in sources:
        for column in {"group", "community"} & set(people.columns):
            text = people.columns[column].cast(TEXT).to_pandas().replace("", None)
            frame[column] = text.set_axis(number["people"])
    files = {key: path for key, path in sources.items() if isinstance(path, Path)}
    checksums = {key: hashlib.sha256(path.read_bytes()).hexdigest() for key, path in files.items()}
    title = next((path.name for path in files.values()), "data in memory")
    population = Population(
        labels,
        found["edges"],
        directed if settings.directed is None else settings.directed,
        found.get("test_edges"),
        corpus,
        frame,
        Provenance(title, "", checksums, [f"{len(labels):,} users."]),
    )
    if settings.synthetic:
        from simulator.data.synthetic.posts import with_synthetic_posts

        return with_synthetic_posts(population, settings.synthetic, settings.seed)
    return population


def _items(table: Table, column: str) -> Any:
    if column not in table.columns:
        return np.empty(0, int), Ids.none()
    lists = pc.utf8_split_whitespace(table.columns[column].cast(TEXT).combine_chunks())
    ids = Ids.of(pc.list_flatten(lists))
    ids = ids.renamed(ids.names)
    return pc.list_parent_indices(lists).to_numpy()[ids.codes >= 0], ids[ids.codes >= 0]
