"""One calibration, from a scenario to its folder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from recommenders import Communities, InputError
from recommenders.components.duration import already_warned, cache_misses, warn_if_long
from recommenders.randomness import stream
from simulator.calibration import growth
from simulator.calibration.comparison import MODELS, compare, plot
from simulator.calibration.fitting import SLICES, Tables, fit
from simulator.data.dataset import Dataset
from simulator.data.loading import load_population, starting
from simulator.data.tabular.times import span
from simulator.data.writing import atomically, write_csv
from simulator.experiments import replacing, results
from simulator.experiments.outputs import Destination, as_named
from simulator.experiments.stopping import uninterrupted
from simulator.reports.style import save_figure, styled
from simulator.scenario import Scenario
from simulator.setup import preparation
from simulator.setup.scenario_file import Source, load_scenario, scenario_name, to_toml

MANIFEST, COMPARISON, FIGURE, SCENARIO = results.CALIBRATION_FILES
START = 0.8
MOST_REPLICATES = 1000


@dataclass(frozen=True)
class Calibration:
    folder: Path
    organic: Tables
    """The fitted rules, as a scenario's `organic` table."""
    scenario: Scenario
    """The scenario with those rules in place of its own."""
    comparison: pd.DataFrame
    """A row for each step and measure, as in `calibration.csv`."""
    notes: list[str]
    """What was read, what was fitted on, and what was taken from the future."""

    @property
    def final(self) -> pd.DataFrame:
        """The comparison at the end of the real future, by measure."""
        last = self.comparison[self.comparison["step"] == self.scenario.steps]
        return last.drop(columns="step").set_index("measure")

    def as_toml(self) -> str:
        return tomli_w.dumps({"steps": self.scenario.steps, "organic": self.organic})


def calibrate(
    scenario: Source = None,
    changes: dict[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    replicates: int = 10,
    stretch: float = 0.5,
    watch: Callable[[int, int], None] = lambda done, total: None,
    **in_memory: Any,
) -> Calibration:
    """Fit organic growth on the starting network's history, and set it beside the real future.

    Args:
        replicates: How many runs of each model give the intervals.
        stretch: The share of the starting network's links, the latest, to fit on.
        watch: Called with the number of finished runs and of all runs.
        in_memory: `graph`, `posts`, `users` or `test_edges`, as for `SocialNetwork`.
    """
    name, settings = f"{scenario_name(scenario)}-calibration", load_scenario(scenario, changes)
    _check(settings, replicates, stretch)
    destination = Destination(name, results.CALIBRATION_FILES, out, overwrite, MANIFEST)
    future_given = settings.data.test_edges or in_memory.get("test_edges") is not None
    if settings.data.start is None and not future_given:
        settings = load_scenario(settings, {"data.start": START})
    with destination.claim(settings.data.files().values()) as named:
        folder = named.absolute()
        dataset, cut, end = _load(settings, in_memory)
        # The keywords may have named more inputs.
        destination.check(named, dataset.provenance.files)
        warn_if_long(
            {"Lower replicates or steps": seconds_for(dataset, settings.steps, replicates)}
        )
        with already_warned():
            calibration, models = _compute(
                folder, settings, dataset, cut, end, replicates, stretch, watch
            )
        manifest = results.new_manifest("calibration", name, calibration.scenario, dataset)
        manifest |= {"replicates": replicates, "stretch": stretch, "models": models}
        with uninterrupted():
            _store(calibration, manifest, names_its_data=all(v is None for v in in_memory.values()))
    return replace(calibration, folder=as_named(folder, folder, named))


def _compute(
    folder: Path,
    settings: Scenario,
    dataset: Dataset,
    cut: float,
    end: float,
    replicates: int,
    stretch: float,
    watch: Callable[[int, int], None],
) -> tuple[Calibration, dict[str, Tables]]:
    """The calibration, and each model's rules."""
    fitted, steps = fit(dataset.graph, dataset.graph.events, cut, stretch), settings.steps
    tables = fitted.tables((end - cut) / steps)
    models = dict(zip(MODELS, (tables, fitted.uniform_tables((end - cut) / steps)), strict=True))
    blank = growth.without_future(dataset, tables, steps)
    settings = _with_rules(settings, tables)

    communities = _starting_communities(settings, dataset)
    real_steps = growth.real_steps(dataset, cut, steps)
    real = growth.measure_growth(
        dataset.graph, real_steps, growth.with_newcomers(communities, dataset.graph)
    )
    communities = growth.with_newcomers(communities, blank.graph)
    runs: dict[str, list[pd.DataFrame]] = {model: [] for model in MODELS}
    for replicate in range(replicates):
        seed = stream(settings.seed, "calibration", replicate)
        for model, rules in models.items():
            simulated = growth.simulated_steps(blank, communities, rules, steps, seed)
            runs[model].append(growth.measure_growth(blank.graph, simulated, communities))
            watch(sum(map(len, runs.values())), len(MODELS) * replicates)

    assert fitted.stretch.times is not None and dataset.future.times is not None
    notes = [
        *dataset.provenance.notes,
        f"Fitted on the starting network's last {len(fitted.stretch):,} links: "
        f"{span(fitted.stretch.times)}.",
        f"Only its length in time is taken from the real future: {span(dataset.future.times)}, "
        f"{(end - cut) / (SLICES * fitted.slice_length):,.1f} times the fitted stretch.",
    ]
    return Calibration(folder, tables, settings, compare(real, runs), notes), models


def seconds_for(dataset: Dataset, steps: int, replicates: int) -> float:
    """An estimate. Every step of every run measures the whole network."""
    graph, runs = dataset.graph, len(MODELS) * replicates + 1
    links = graph.follows.nnz + len(dataset.future) / 2
    return runs * (steps + 1) * (0.01 + links * 2e-7 * cache_misses(graph.user_count))


def _check(settings: Scenario, replicates: int, stretch: float) -> None:
    if not settings.steps:
        raise InputError("steps must be at least 1 to calibrate: the real future is cut into them.")
    if not 2 <= replicates <= MOST_REPLICATES:
        raise InputError(f"replicates must be from 2 to {MOST_REPLICATES:,}, not {replicates}.")
    if not 0 < stretch < 1:
        raise InputError(f"stretch must be above 0 and below 1, not {stretch}.")


def _load(settings: Scenario, in_memory: dict[str, Any]) -> tuple[Dataset, float, float]:
    """The data, and when the real future starts and ends."""
    population = load_population(settings.seeded_data, **in_memory)
    if population.links.times is None:
        raise InputError(
            f"{population.provenance.title} has no times, and calibration needs them. "
            "Name their column with data.columns.timestamp, or set data.third_column = time."
        )
    dataset = starting(population, settings.seeded_data)
    if not len(dataset.future):
        raise InputError("there is no real future. Set data.start below 1, or to an earlier date.")
    if dataset.future.times is None:
        raise InputError("data.test_edges has no times, and calibration needs them.")
    cut, end = dataset.graph.now, float(dataset.future.times.max())
    if end <= cut:
        raise InputError("the real future ends when it starts. Set an earlier data.start.")
    return dataset, cut, end


def _with_rules(settings: Scenario, tables: Tables) -> Scenario:
    try:
        return load_scenario(settings, {"organic": tables})
    except InputError as error:
        raise InputError(f"a fitted setting is out of range; raise steps. {error}") from None


def _starting_communities(settings: Scenario, dataset: Dataset) -> Communities:
    """Of the users with links alone, so that who joins later cannot sway the search."""
    graph, users = growth.only_linked(dataset.graph), dataset.users[dataset.graph.linked]
    return preparation.find_communities(settings, replace(dataset, graph=graph, users=users))


def _store(calibration: Calibration, manifest: dict[str, Any], names_its_data: bool) -> None:
    place = replacing.begin(calibration.folder, MANIFEST)
    # Without its data, the scenario would quietly run on generated data.
    files = [MANIFEST, COMPARISON, FIGURE, *[SCENARIO] * names_its_data]
    results.write_manifest(manifest | {"files": sorted(files)}, place, MANIFEST)
    write_csv(calibration.comparison, place / COMPARISON)
    with styled():
        save_figure(plot(calibration.comparison, manifest["data"]["title"]), place / FIGURE)
    if names_its_data:
        with atomically(place / SCENARIO) as unfinished:
            unfinished.write_text(to_toml(calibration.scenario), encoding="utf-8")
    replacing.finish(calibration.folder, MANIFEST)
