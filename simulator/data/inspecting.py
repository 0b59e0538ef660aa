"""What a data set holds, in words: `weakties inspect`."""

from pathlib import Path
from typing import Any

import numpy as np

from recommenders import Graph
from recommenders.kernels.cascades import count_carried
from recommenders.kernels.compiled import rows_of
from recommenders.posts import Corpus
from recommenders.structure.mixing import reciprocity
from simulator.data.files import DataFile
from simulator.data.loading import load_population, starting
from simulator.data.population import NoLinksError
from simulator.data.settings import DataSettings
from simulator.data.tabular.ids import number_together, read_ids
from simulator.data.tabular.layouts import recognise
from simulator.data.tabular.schemas import CONTENT, EDGES, POSTS, USERS
from simulator.data.tabular.sources import header_of
from simulator.data.users import read_users, users_frame


def describe(settings: DataSettings, **in_memory: Any) -> list[str]:
    """What was read, dropped and assumed, and what a run would start from: a line each."""
    if list(settings.files()) == ["users"] and not (settings.dataset or in_memory):
        table = read_users(settings.users, settings, needs_groups=False)
        names, (users,) = number_together([read_ids(table, "user", required=True)])
        users_frame([(table, users)], len(names))
        return [*table.notes, f"{len(names):,} users."]
    try:
        population = load_population(settings, **in_memory)
    except NoLinksError as error:
        return [*error.notes, str(error)]
    dataset = starting(population, settings)
    graph, corpus, lines = dataset.graph, dataset.corpus, list(dataset.provenance.notes)
    events = population.links.without_self_links()
    repeats = len(events) - Graph.from_links(graph.labels, events, graph.directed).link_count
    lines.append(f"Events that repeat a link and add to its weight: {repeats:,}.")
    lines.append(f"Users without a link at the start: {(graph.present & ~graph.linked).sum():,}.")
    if graph.directed:
        lines.append(f"Links that are returned: {reciprocity(graph):.1%}.")
    if corpus is not None and len(corpus):
        tagged = np.count_nonzero(np.diff(corpus.tags.indptr))
        lines.append(f"Posts with a hashtag: {tagged / len(corpus):.1%}.")
        carried, reposts = carried_reposts(graph, corpus)
        if reposts:
            lines.append(
                f"Reposts that the starting network can carry: {carried / reposts:.1%} "
                f"({carried:,} of {reposts:,} pairs of a post and another user who reposted it)."
            )
    return lines


def carried_reposts(graph: Graph, corpus: Corpus) -> tuple[int, int]:
    """How many reposters a post reaches, directly or through others, and how many there are."""
    posts, reposters = np.flatnonzero(corpus.reposter_counts), rows_of(corpus.reposters)
    carried = count_carried(rows_of(graph.followers), corpus.authors, reposters, posts)
    return carried, int(corpus.reposter_counts.sum())


def as_links_or_posts(settings: DataSettings) -> DataSettings:
    """For a command's one file, which is given as `edges` whatever it holds."""
    if settings.edges and not settings.posts and key_for(settings.edges, settings) == "posts":
        return settings.model_copy(update={"edges": None, "posts": settings.edges})
    return settings


def key_for(path: Path, settings: DataSettings) -> str:
    """Whether a file is `posts`, `users` or `edges`, by its format or else its columns."""
    file = DataFile(path)
    if file.format not in ("parquet", "json", "delimited"):
        return "edges"
    edges, posts, users = (each.with_mapping(settings.columns) for each in (EDGES, POSTS, USERS))
    header = header_of(file, posts)
    if recognise("posts", header).name:
        return "posts"
    if edges.evidence(header_of(file, edges)):
        return "edges"
    if posts.candidates(header).keys() & set(CONTENT):
        return "posts"
    header = header_of(file, users)
    roles = users.candidates(header)
    is_paired = roles.get("handle") not in (None, roles.get("user"))
    is_users = is_paired or roles.keys() & {"group", "community"} or recognise("users", header).name
    return "users" if is_users else "edges"
