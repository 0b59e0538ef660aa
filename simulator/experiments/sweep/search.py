"""The runs that `sweep.frontier` adds to a sweep's arms, round by round."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from recommenders import Reranker
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import judged_users, undisclosed
from recommenders.evaluation.frontier import TEST, VALIDATION, Frontier
from recommenders.evaluation.frontier_search import USUAL_POINTS, Setting, needed
from simulator.data.dataset import Dataset
from simulator.experiments.sweep.arms import Labels, blaming
from simulator.experiments.sweep.curves import Base, Point, Read, point_of, trials_of
from simulator.experiments.sweep.datasets import Datasets
from simulator.scenario import Scenario
from simulator.setup.scenario_file import load_scenario

AddRuns = Callable[[Scenario, Labels, int, bool], list[str]]
"""Takes settings, labels, a number of replicates, and whether they validate. Returns their keys."""


class _Start(NamedTuple):
    settings: Scenario
    choosers: int
    """How many replicates choose the settings to ship."""


class Search:
    def __init__(self, ship_loss: float, replicates: int) -> None:
        self._ship_loss, self._replicates = ship_loss, replicates
        self._starts: dict[Base, _Start] = {}
        self._points: dict[tuple[Base, Setting], Point] = {}

    def add(
        self,
        bases: dict[Base, Scenario],
        datasets: Datasets,
        check: Callable[[Scenario, Dataset], object],
    ) -> None:
        """Bases on the same data. Each dial's first settings are checked on both splits."""
        for kind, (base, settings) in product((TEST, VALIDATION), bases.items()):
            with blaming({"frontier": base.name, "on": kind}):
                dataset = datasets.load(settings, kind == VALIDATION)
                graph, followers = dataset.graph, settings.recommend_followers
                allowed = CandidateFilter.for_links(graph, recommend_followers=followers)
                judged_users(undisclosed(dataset.new_links, graph), allowed, kind)
                for reranker in (dial.at(value) for dial in base.dials for value in dial.start):
                    check(_with(settings, reranker), dataset)
            if kind == TEST:
                alone = _is_cut_anew(settings, dataset)
                self._starts[base] = _Start(settings, 1 if alone else self._replicates)

    def extend(self, read: Read, add_runs: AddRuns) -> bool:
        """Add the points that the stored runs call for. Returns whether there were any."""
        before = len(self._points)
        frontier = Frontier(trials_of(self.points, read), self._ship_loss)
        for base, (settings, choosers) in self._starts.items():
            for setting in needed(frontier, base.name, base.dials):
                if (base, setting) not in self._points:
                    kind, reranker = setting.judged_on, setting.reranker
                    labels = {"frontier": base.name, "on": kind, "reranker": str(reranker)}
                    count = choosers if kind == VALIDATION else self._replicates
                    runs = add_runs(_with(settings, reranker), labels, count, kind == VALIDATION)
                    self._points[base, setting] = point_of(base, setting, runs)
        return len(self._points) > before

    @property
    def points(self) -> list[Point]:
        """In an order that does not depend on when a sweep was stopped."""

        def place(key: tuple[Base, Setting]) -> tuple[Any, ...]:
            base, (judged_on, dial, value) = key
            return min(base.members), judged_on, base.dials.index(dial) if dial else -1, value

        return [self._points[key] for key in sorted(self._points, key=place)]

    def to_come(self) -> Iterator[tuple[Scenario, int]]:
        """About how many runs each curve has yet to add."""
        for base, start in self._starts.items():
            for dial in base.dials:
                left = USUAL_POINTS - sum(setting.dial is dial for _, setting in self._points)
                yield _with(start.settings, dial.reranker), max(left, 0) * self._replicates


def _with(settings: Scenario, reranker: Reranker) -> Scenario:
    return load_scenario(settings, {"reranker": reranker})


def _is_cut_anew(settings: Scenario, dataset: Dataset) -> bool:
    """If so, one replicate's test links are among another's starting links."""
    is_cut_at_random = dataset.is_drawn and dataset.start_time is None
    return is_cut_at_random and settings.data.seed is None and not dataset.provenance.is_generated
