"""`weakties evaluate` from Python: read a network, split it, tune, and compare."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from recommenders import RECOMMENDERS, RERANKERS, Communities, Graph, InputError, Links, Recommender
from recommenders.base import pool_size
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import added, warn_if_long
from recommenders.components.family import Component
from recommenders.components.settings import explained, plain_name
from recommenders.evaluation import tuning
from recommenders.evaluation.accuracy import judged_users, undisclosed
from recommenders.evaluation.comparison import Evaluation, compare
from recommenders.evaluation.splits import split
from recommenders.kernels.compiled import core_count
from recommenders.lists import LONGEST_LIST
from recommenders.posts import numbering
from simulator.data.dataset import Dataset, Population
from simulator.data.inspecting import key_for
from simulator.data.loading import load_population
from simulator.data.named import NAMED
from simulator.data.settings import DataSettings
from simulator.scenario import Scenario
from simulator.setup.preparation import given_communities
from simulator.setup.scenario_file import load_scenario, shipped_scenarios

Choice = Component | str | Mapping[str, Any]
TRAINING_SHARE = 0.8


def evaluate(
    edges: Any,
    recommenders: Choice | Iterable[Choice] | None = None,
    *,
    test: Any = None,
    posts: Any = None,
    users: Any = None,
    rerankers: Choice | Iterable[Choice] = (),
    k: int | None = None,
    start: float | datetime | str | None = None,
    directed: bool | None = None,
    tune: bool = False,
    seed: int | None = None,
    recommend_followers: bool | None = None,
    data: Mapping[str, Any] | None = None,
    progress: Callable[[str], object] = lambda doing: None,
    note: Callable[[str], object] = lambda fact: None,
) -> Evaluation:
    """Compare recommenders on whatever a run reads.

    `edges` is a file of links or of posts, a data set's name, a NetworkX graph or a frame of links;
    a frame of posts goes in `posts`. It may also be a scenario, which then gives the data and
    whatever else is not stated here. Without `test` links the network is cut at `start`, by
    default after 80% of its links. `users` may give a `community` for each `user`, and `data` any
    other key of a scenario's [data] table.
    `progress` hears what is being done, and `note` what was read and assumed.
    """
    scenario = _scenario_in(edges)
    base = scenario or Scenario(seed=0)
    if scenario and not recommenders:
        recommenders, rerankers = scenario.recommender, rerankers or scenario.reranker
    k, seed = base.list_size if k is None else k, base.seed if seed is None else seed
    if recommend_followers is None:
        recommend_followers = base.recommend_followers
    models = [model for choice in _several(recommenders or ()) for model in _recommenders(choice)]
    wants_all = any(map(_is_all, _several(recommenders or ())))
    passes = [RERANKERS.build(choice) for choice in _several(rerankers)]
    if not models:
        raise InputError("name at least one recommender, or 'all'.")
    if edges is None and posts is None and not data:
        raise InputError("give a network to evaluate on, not None.")
    if not isinstance(k, Integral) or not 1 <= k <= LONGEST_LIST:
        raise InputError(f"k must be from 1 to {LONGEST_LIST:,} and whole, not {k!r}.")
    for reranker in passes:
        pool_size(reranker, k)

    progress("Reading")
    given = {
        "edges": None if scenario else edges,
        "test_edges": test,
        "posts": posts,
        "users": users,
    }
    paths = {key: Path(each) for key, each in given.items() if isinstance(each, str | PathLike)}
    stated = {"start": start, "directed": directed, **paths}
    table = {key: each for key, each in stated.items() if each is not None}
    if _names_a_data_set(paths.get("edges")):
        table["dataset"] = str(table.pop("edges"))
    settings = _data_settings(scenario, table | dict(data or {})).seeded(seed)
    in_memory = {key: each for key, each in given.items() if key not in paths}
    population = load_population(settings, graph=in_memory.pop("edges", None), **in_memory)
    for fact in population.provenance.notes:
        note(fact)

    data_seed = settings.seed or 0
    cut = settings.start or (TRAINING_SHARE if population.test_links is None else 1.0)
    dataset = population.cut(cut, data_seed)
    graph, future = _train_and_test(dataset, note)
    allowed = CandidateFilter.for_links(graph, recommend_followers=recommend_followers)
    models = _runnable(models, graph, recommend_followers, note if wants_all else None)
    judged = judged_users(future, allowed, "test")
    how = "at random" if population.links.times is None else "by time"
    tests = len(dataset.future.first_events(graph.directed))
    note(
        f"{graph.link_count:,} training links and {tests:,} test links"
        f"{'' if cut == 1 else f', split {how}'}. {len(judged):,} users have one to predict."
    )
    own = given_communities(dataset)
    communities = (
        own.among(dataset.graph.present)
        if own
        else Communities.detect(graph, seed, **dict(base.communities))
    )
    for reranker in passes:
        reranker.check(communities)
    rest = f"; the smallest, merged into one, hold {communities.merged_share:.1%} of users"
    note(
        f"Communities {'given' if own else 'found'}: {communities.count:,}"
        f"{rest if communities.merged_share else ''}."
    )

    options: dict[str, Any] = {"k": k, "seed": seed, "recommend_followers": recommend_followers}
    trials = [(m, tuning.trial_count(m, graph) if tune else 0) for m in models]
    warn_if_long(
        added((m.core_seconds(graph), (1 + len(passes) + n) / core_count()) for m, n in trials)
    )
    tunings = []
    if tune:
        known = split(population.links, cut, graph.directed, data_seed).before
        earlier = _without_test(population, known, dataset).cut(TRAINING_SHARE, data_seed)
        train, validation = _train_and_test(earlier)
        held_out = len(earlier.future.first_events(graph.directed))
        note(f"Tuning on {held_out:,} of the training links, held out {how}.")
        for model in models:
            progress(f"Tuning {model}")
            tunings.append(tuning.tune(model, train, validation, **options))
        models = [each.best for each in tunings]
    options |= {"rerankers": passes, "communities": communities, "progress": progress}
    return replace(compare(graph, future, models, **options), tunings=tunings)


def _scenario_in(source: Any) -> Scenario | None:
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        is_shipped = not path.is_file() and plain_name(str(source)) in shipped_scenarios()
        return load_scenario(path) if is_shipped or path.suffix.lower() == ".toml" else None
    return source if isinstance(source, Scenario) else None


def _data_settings(scenario: Scenario | None, table: dict[str, Any]) -> DataSettings:
    if scenario:
        return load_scenario(scenario, dict(_dotted(table, "data"))).data
    with explained():
        settings = DataSettings.model_validate(table)
    if settings.edges and not settings.posts and key_for(settings.edges, settings) == "posts":
        return settings.model_copy(update={"edges": None, "posts": settings.edges})
    return settings


def _dotted(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    """So that a change inside a table leaves the table's other keys as they are."""
    if isinstance(value, Mapping) and (value or key == "data"):
        for name, inner in value.items():
            yield from _dotted(inner, f"{key}.{name}")
    else:
        yield key, value


def input_files(edges: str | Path) -> list[Path]:
    """Those that a scenario names, for an output to keep clear of."""
    scenario = _scenario_in(edges)
    return list(scenario.data.files().values()) if scenario else []


def _train_and_test(
    dataset: Dataset, note: Callable[[str], object] = lambda fact: None
) -> tuple[Graph, Graph]:
    """Among the users who are there at the start: no link of another could be recommended."""
    graph, later = dataset.graph.among_present, dataset.future
    later = later.renumbered(numbering(dataset.graph.present))
    future = Graph.from_links(graph.labels, later, graph.directed)
    relevant = undisclosed(future, graph)
    if relevant is future:
        return graph, future
    if disclosed := _new_links(future, graph) - _new_links(relevant, graph):
        note(f"Test links that earlier posts give away, left out: {disclosed:,}.")
    return graph, relevant


def _new_links(future: Graph, graph: Graph) -> int:
    return int((~graph.has(future.links())).sum())


def _without_test(population: Population, known: Links, dataset: Dataset) -> Population:
    """What was there at the start, to be cut again for tuning."""
    corpus = dataset.graph.posts
    if corpus is not None:
        rows = population.labels.get_indexer(dataset.graph.labels).astype(np.int32)
        corpus = corpus.renumbered(rows, len(rows))
    return replace(population, links=known, test_links=None, corpus=corpus)


def _names_a_data_set(path: Path | None) -> bool:
    return (
        path is not None and not path.is_file() and plain_name(str(path)) in map(plain_name, NAMED)
    )


def _several(choices: Choice | Iterable[Choice]) -> list[Any]:
    return [choices] if isinstance(choices, Component | str | Mapping) else list(choices)


def _runnable(
    models: list[Recommender], graph: Graph, followers: bool, note: Callable[[str], object] | None
) -> list[Recommender]:
    """With a `note`, one that cannot run on this data is left out. Otherwise it is an error."""
    kept = []
    for model in models:
        try:
            model.check(graph, followers)
            kept.append(model)
        except InputError as error:
            if note is None or str(model) != model.name:
                raise
            note(f"Left out: {error}")
    return kept


def _is_all(choice: Any) -> bool:
    return isinstance(choice, str) and plain_name(choice) == "all"


def _recommenders(choice: Any) -> list[Recommender]:
    if _is_all(choice):
        return [RECOMMENDERS.build(name) for name in RECOMMENDERS.names() if name != "none"]
    return [RECOMMENDERS.build(choice)]
