"""`weakties evaluate` from Python: read a network, split it, tune, and compare."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from recommenders import (
    RECOMMENDERS,
    RERANKERS,
    Communities,
    Graph,
    InputError,
    Recommender,
    Reranker,
)
from recommenders.base import pool_size, require_needs
from recommenders.candidates import CandidateFilter
from recommenders.components.duration import added, warn_if_long
from recommenders.components.family import Component
from recommenders.components.settings import explained, plain_name
from recommenders.evaluation import tuning
from recommenders.evaluation.accuracy import judged_users, undisclosed
from recommenders.evaluation.comparison import Conditions, Evaluation, compare
from recommenders.evaluation.dial import Dial, dial_of, dials_of
from recommenders.evaluation.frontier import SHIP_LOSS, TEST, VALIDATION
from recommenders.kernels.compiled import core_count
from recommenders.lists import LONGEST_LIST
from recommenders.posts import numbering
from simulator.data.dataset import Dataset
from simulator.data.inspecting import as_links_or_posts
from simulator.data.loading import load_population
from simulator.data.named import NAMED
from simulator.data.settings import DataSettings
from simulator.data.validation import TRAINING_SHARE, validation_split
from simulator.experiments.one_round import Split, trace_frontier
from simulator.scenario import Scenario
from simulator.setup.preparation import given_communities
from simulator.setup.scenario_file import load_scenario, shipped_scenarios

Choice = Component | str | Mapping[str, Any]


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
    frontier: bool = False,
    ship_loss: float | None = None,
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
    With `frontier`, each reranker's dial is turned, and settings are chosen on validation links
    that lose at most `ship_loss` of nDCG, by default 0.05. Giving that turns `frontier` on.
    `progress` hears what is being done, and `note` what was read and assumed.
    """
    scenario = scenario_in(edges)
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
    dials = _dials(passes, k, note) if frontier or ship_loss is not None else []
    ship_loss = SHIP_LOSS if ship_loss is None else ship_loss
    if not isinstance(ship_loss, Real) or not 0 < ship_loss < 1:
        raise InputError(
            f"ship_loss must be a share above 0 and below 1, like 0.05, not {ship_loss!r}."
        )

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
    communities = _communities(dataset, base, seed, passes)
    rest = f"; the smallest, merged into one, hold {communities.merged_share:.1%} of users"
    note(
        f"Communities {'given' if given_communities(dataset) else 'found'}: {communities.count:,}"
        f"{rest if communities.merged_share else ''}."
    )

    conditions = Conditions(k, seed, recommend_followers)
    options: dict[str, Any] = conditions._asdict()
    fits = 1 + len(passes) + 2 * bool(dials)
    trials = [(m, tuning.trial_count(m, graph) if tune else 0) for m in models]
    work = [(m.core_seconds(graph), fits + n) for m, n in trials]
    # A dial's settings share what they learn: once for the table, and once for each split.
    learners = [dial.reranker for dial in dials] or passes
    work += [(r.learning_seconds(m, graph), 1 + 2 * bool(dials)) for m in models for r in learners]
    warn_if_long(added((times, count / core_count()) for times, count in work))
    if tune or dials:
        earlier = validation_split(population, dataset, cut, data_seed)
        train, validation = _train_and_test(earlier)
        allowed = CandidateFilter.for_links(train, recommend_followers=recommend_followers)
        judged_users(validation, allowed, VALIDATION)
        held_out = len(earlier.future.first_events(graph.directed))
        purpose = "Tuning" if tune else "Choosing settings"
        note(f"{purpose} on {held_out:,} of the training links, held out {how}.")
    tunings, traced = [], None
    if tune:
        for model in models:
            progress(f"Tuning {model}")
            tunings.append(tuning.tune(model, train, validation, **options))
        models = [each.best for each in tunings]
    if dials:
        splits = {
            VALIDATION: Split(earlier, validation, _communities(earlier, base, seed, passes)),
            TEST: Split(dataset, future, communities),
        }
        if (due := splits[TEST].publication) is not None:
            which = "all" if due.published.all() else "the later"
            note(f"Reading is measured on {which} posts: {due.published.sum():,}.")
        traced = trace_frontier(splits, models, dials, conditions, float(ship_loss), progress)
    options |= {"rerankers": passes, "communities": communities, "progress": progress}
    return replace(compare(graph, future, models, **options), tunings=tunings, frontier=traced)


def _dials(rerankers: list[Reranker], k: int, note: Callable[[str], object]) -> list[Dial]:
    if not (dials := dials_of(rerankers)):
        raise InputError("a frontier needs a reranker with a dial, such as --reranker modularity.")
    for dial in dials:
        for value in dial.start:
            pool_size(dial.at(value), k)
    for reranker in rerankers:
        if not dial_of(reranker) and reranker.name != "none":
            note(f"{reranker} has no dial, and is left out of the frontier.")
    return dials


def _communities(
    dataset: Dataset, settings: Scenario, seed: int, rerankers: list[Reranker]
) -> Communities:
    """Among the users who are present. The rerankers must be able to run with them."""
    own, graph = given_communities(dataset), dataset.graph
    communities = (
        own.among(graph.present)
        if own
        else Communities.detect(graph.among_present, seed, **dict(settings.communities))
    )
    for reranker in rerankers:
        require_needs(reranker, "reranker", graph)
        reranker.check(communities)
    return communities


def scenario_in(source: Any) -> Scenario | None:
    """The scenario that the first argument of `evaluate` is or names, if any."""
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
    return as_links_or_posts(settings)


def _dotted(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    """So that a change inside a table leaves the table's other keys as they are."""
    if isinstance(value, Mapping) and (value or key == "data"):
        for name, inner in value.items():
            yield from _dotted(inner, f"{key}.{name}")
    else:
        yield key, value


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
            model.check_runnable(graph, followers)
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
