"""From settings, and whatever is given in memory, to a Population or a Dataset."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from recommenders import InputError
from recommenders.evaluation.accuracy import undisclosed
from recommenders.links import are_dates
from simulator.data.dataset import Dataset, Population
from simulator.data.hashtags import without_ignored_hashtags
from simulator.data.named import find_named
from simulator.data.population import read_population
from simulator.data.settings import DataSettings
from simulator.data.synthetic_settings import SyntheticSettings
from simulator.data.tabular.times import span

GENERATED_START = 0.8


def load_dataset(settings: DataSettings, **in_memory: Any) -> Dataset:
    """The population, cut at `start`."""
    return starting(load_population(settings, **in_memory), settings)


def start_of(population: Population, settings: DataSettings) -> float | datetime:
    return settings.start or (GENERATED_START if population.provenance.is_generated else 1.0)


def starting(population: Population, settings: DataSettings) -> Dataset:
    start, times = start_of(population, settings), population.links.times
    dataset = population.cut(start, settings.seed or 0)
    if not dataset.graph.link_count:
        when = "" if times is None else f" They run from {span(times)}."
        raise InputError(f"no link comes before data.start, which is {start}.{when}")
    note = f"The starting network has {dataset.graph.link_count:,} links"
    note += (
        f", and the real future {len(dataset.future):,} link events."
        if len(dataset.future)
        else "."
    )
    if absent := int((~dataset.graph.present).sum()):
        note += (
            f" Users who have not appeared by the start, and count only once they do: {absent:,}."
        )
    if not dataset.links_from_posts and dataset.concealed is None and dataset.corpus:
        new = dataset.new_links
        if disclosed := new.link_count - undisclosed(new, dataset.graph).link_count:
            note += (
                f" Later links that earlier posts give away, left out of accuracy: {disclosed:,}."
            )
    return replace(dataset, provenance=dataset.provenance.with_note(note))


def load_population(
    settings: DataSettings,
    *,
    graph: Any = None,
    posts: Any = None,
    users: Any = None,
    test_edges: Any = None,
    reposts: Any = None,
    mentions: Any = None,
) -> Population:
    """What is given in memory takes the place of that file.

    `graph` and `test_edges` may be a NetworkX graph, a `Graph` or a frame; the others are frames.
    Outside a run, an unset `seed` is 0.
    """
    in_memory = {"edges": graph, "posts": posts, "test_edges": test_edges, "users": users}
    in_memory |= {"reposts": reposts, "mentions": mentions}
    population = _population(settings, in_memory)
    population = _without_times(population) if settings.ignore_times else population
    return without_ignored_hashtags(population, settings.ignore_hashtags)


def _without_times(population: Population) -> Population:
    if population.links_from_posts and population.links.times is not None:
        raise InputError(
            "data.ignore_times needs a network that is given apart from the posts: the posts so "
            "far would give away the links that a random cut holds out."
        )
    return replace(population, links=replace(population.links, times=None))


def _population(settings: DataSettings, in_memory: dict[str, Any]) -> Population:
    sources = {}
    for key, given in in_memory.items():
        source = getattr(settings, key) if given is None else given
        if source is not None:
            sources[key] = Path(source) if isinstance(source, str) else source
    if settings.dataset:
        population = _named(settings, sources)
    elif "edges" in sources or "posts" in sources:
        population = read_population(sources, settings)
    else:
        return _generated(settings, list(sources))
    times = population.links.times
    if isinstance(settings.start, datetime) and times is not None and not are_dates(times):
        raise InputError(f"data.start is a date, but the links have {span(times)}. Give a share.")
    if settings.synthetic is None or in_memory["posts"] is not None:
        return population
    from simulator.data.synthetic.posts import with_synthetic_posts

    return with_synthetic_posts(population, settings.synthetic, settings.seed or 0)


def _named(settings: DataSettings, sources: dict[str, Any]) -> Population:
    named = find_named(str(settings.dataset))
    if "edges" in sources or (named.has_posts and "posts" in sources):
        raise InputError(f"{named.name} and the data in memory both give the network. Keep one.")
    directed = named.directed if settings.directed is None else settings.directed
    population = read_population(
        named.fetch() | sources, settings.model_copy(update={"directed": directed})
    )
    read = population.provenance
    # The same data comes in files of other bytes, so its own checksum stands for them.
    checksums = {key: read.checksums[key] for key in sources}
    provenance = replace(read, title=named.name, checksums={"dataset": named.checksum} | checksums)
    return replace(population, provenance=provenance.with_note(named.credit))


def _generated(settings: DataSettings, others: list[str]) -> Population:
    from simulator.data.synthetic.population import generate

    if others:
        raise InputError(f"`{others[0]}` needs a real network: give `edges`, `posts` or `dataset`.")
    if isinstance(settings.start, datetime):
        raise InputError("data.start must be a share for a generated network, like 0.8.")
    synthetic = settings.synthetic or SyntheticSettings()
    population = generate(synthetic, settings.seed or 0, settings.start or GENERATED_START)
    return replace(population, directed=settings.directed is not False)
