"""From a scenario to the runs of its sweep, each checked and named."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from recommenders import RECOMMENDERS, InputError
from recommenders.rerankers.weak_ties import NoReranker
from simulator.data.dataset import Dataset
from simulator.data.settings import DataSettings
from simulator.diffusion.schedule import Schedule
from simulator.experiments.results import new_manifest
from simulator.experiments.sweep import curves, identity
from simulator.experiments.sweep.arms import Arm, blaming, find_controls, list_arms, swept_keys
from simulator.experiments.sweep.datasets import Datasets
from simulator.experiments.sweep.design import load_design
from simulator.experiments.sweep.search import Search
from simulator.scenario import Scenario
from simulator.setup import preparation
from simulator.setup.duration import Estimate, time_needs
from simulator.setup.footprint import memory_needs
from simulator.setup.scenario_file import Source, scenario_name
from simulator.state.cache import Cache


@dataclass(frozen=True)
class Run:
    key: str
    """A digest of all that decides its result."""
    settings: Scenario
    data: str
    """The digest of its data."""
    labels: dict[str, str]
    """Of the first arm and replicate that need it."""
    validating: bool = False
    """Whether it runs on the split inside the starting network."""

    @property
    def first_fit(self) -> tuple[int, str]:
        """Runs on the same data share it if this is the same."""
        return self.settings.seed, str(self.settings.recommender)


class Plan:
    """Making one checks every arm against its data."""

    def __init__(
        self,
        source: Source,
        changes: Mapping[str, Any],
        in_memory: Mapping[str, Any],
        runs_here: bool = True,
    ) -> None:
        base, self.design = load_design(source, changes)
        self.arms = list_arms(base, self.design)
        controls = find_controls(self.arms, self.design)
        self.datasets = Datasets(in_memory)
        self.own_classes = {
            kind for arm in self.arms for kind in identity.own_classes(arm.settings)
        }
        self.runs: dict[str, Run] = {}
        self.estimates: dict[str, Estimate] = {}
        """For each run, on one core."""
        self.memory = 0.0
        """The bytes that the largest run needs."""
        self._runs_here = runs_here
        self._estimates: dict[tuple[str, str], Estimate] = {}
        """By `_workload`."""
        self._code_digest = cache(identity.code_digest)
        self._bases: list[curves.Base] = []
        ship_loss = self.design.allowed_loss
        self._search = None if ship_loss is None else Search(ship_loss, self.design.replicates)

        by_data: dict[DataSettings, dict[int, Arm]] = {}
        for place, arm in enumerate(self.arms):
            by_data.setdefault(arm.settings.data, {})[place] = arm
        manifests = [self._check(scenario_name(source), base, arms) for arms in by_data.values()]
        self.manifest = manifests[0]
        self.manifest["sweep"] = {
            "keys": swept_keys(self.design),
            "replicates": self.design.replicates,
            "confidence": self.design.confidence,
            "data": [manifest["data"] for manifest in manifests],
            "arms": [self._add(*pair) for pair in zip(self.arms, controls, strict=True)],
        }
        self._begin_frontier()

    def extend_frontier(self, read: curves.Read) -> bool:
        """Add the runs that the stored ones call for. Returns whether there were any."""
        if self._search is None or not self._search.extend(read, self._replicate):
            return False
        self.manifest["frontier"]["points"] = self._search.points
        return True

    def further_runs(self) -> list[tuple[Estimate, int]]:
        """About how many runs of each kind the frontier has yet to add."""
        to_come = self._search.to_come() if self._search else ()
        return [(self._estimates[_workload(each)], count) for each, count in to_come]

    def _begin_frontier(self) -> None:
        ship_loss, arms = self.design.allowed_loss, self.manifest["sweep"]["arms"]
        if ship_loss is not None and not self._bases:
            raise InputError(
                "sweep: a frontier needs an arm with steps, a recommender, and a reranker that has "
                "a dial, such as modularity."
            )
        points = [
            curves.point_of(base, setting, arms[place]["runs"])
            for base in self._bases
            for setting, place in base.swept()
        ]
        if points or ship_loss is not None:
            whole = ship_loss is None
            self.manifest["frontier"] = {"ship_loss": ship_loss, "whole": whole, "points": points}

    def _check(self, name: str, base: Scenario, arms: dict[int, Arm]) -> dict[str, Any]:
        """Arms that share their data. Returns the manifest that describes it."""
        first = arms[min(arms)]
        with blaming(first.labels if first.settings.data != base.data else {}):
            dataset = self.datasets.load(first.settings)
        found, members = Cache(), {}
        for place, arm in arms.items():
            settings = arm.settings
            with blaming(arm.labels):
                schedule = self._check_run(settings, dataset, found)
            plain = settings.model_copy(update={"reranker": NoReranker()})
            for each in [settings, plain, *[_twin(settings)] * self._has_twin(settings)]:
                if (workload := _workload(each)) not in self._estimates:
                    self._estimates[workload] = time_needs(each, dataset, schedule, 1)
            if _shows_lists(settings):
                described = str(settings.recommender), settings.reranker
                members[place] = curves.Member(arm.labels, *described, _without_reranker(settings))
        shown = base.model_copy(update={"data": first.settings.data, "sweep": {}})
        manifest = new_manifest("sweep", name, shown, dataset)
        bases = curves.bases_of(members) if self._search or len(dataset.future) else []
        self._bases += bases
        if self._search:
            starts = {each: arms[min(each.members)].settings for each in bases}
            self._search.add(starts, self.datasets, partial(self._check_run, found=found))
        return manifest

    def _check_run(self, settings: Scenario, dataset: Dataset, found: Cache) -> Schedule:
        communities = preparation.find_communities(settings, dataset, found)
        self.memory = max(self.memory, sum(memory_needs(settings, dataset).values()))
        return preparation.check(settings, dataset, communities, self._runs_here)

    def _has_twin(self, settings: Scenario) -> bool:
        return self.design.beside_random and _shows_lists(settings)

    def _add(self, arm: Arm, control: int | None) -> dict[str, Any]:
        """Add an arm's runs, and return what the manifest says of it."""
        settings, count = arm.settings, self.design.replicates
        entry = {
            "labels": arm.labels,
            "control": control,
            "recommender": str(settings.recommender),
            "reranker": settings.reranker.table(),
            "changes": _differences(self.manifest["scenario"], settings),
            "runs": self._replicate(settings, arm.labels, count),
            "random_runs": [],
        }
        if self._has_twin(settings):
            labels = {k: v for k, v in arm.labels.items() if k.partition(".")[0] not in _blind()}
            entry["random_runs"] = self._replicate(
                _twin(settings), labels | {"beside": "random"}, count
            )
        return entry

    def _replicate(
        self, settings: Scenario, labels: dict[str, str], count: int, validating: bool = False
    ) -> list[str]:
        estimate = self._estimates[_workload(settings)]
        settings = identity.simplest(settings)
        code = self._code_digest(tuple(identity.own_classes(settings)))
        versions = {**self.manifest["versions"], "python": None}
        rest = identity.digest([identity.settings_table(settings) | {"seed": 0}, code, versions])
        keys = []
        for replicate in range(count):
            seeded = settings.model_copy(update={"seed": settings.seed + replicate})
            data = self.datasets.digest(seeded, validating)
            keys.append(key := identity.digest([rest, data, seeded.seed]))
            self.estimates[key] = estimate
            named = labels | {"replicate": str(replicate)}
            self.runs.setdefault(key, Run(key, seeded, data, named, validating))
        return keys


def _shows_lists(settings: Scenario) -> bool:
    return settings.steps > 0 and settings.recommender.name != "none"


def _without_reranker(settings: Scenario) -> str:
    return identity.digest(settings.model_dump(mode="json", exclude={"reranker"}))


def _workload(settings: Scenario) -> tuple[str, str]:
    """All the settings of one reranker take about as long."""
    return _without_reranker(settings), settings.reranker.name


def _blind() -> dict[str, Any]:
    return {"recommender": RECOMMENDERS.build("random"), "reranker": NoReranker()}


def _twin(settings: Scenario) -> Scenario:
    return settings.model_copy(update=_blind())


def _differences(base: Mapping[str, Any], settings: Scenario) -> dict[str, Any]:
    """The top-level settings in which an arm differs from the scenario."""
    table = settings.model_dump(mode="json")
    table["data"] = (
        identity.settings_table(settings)["data"] if table["data"] != base["data"] else base["data"]
    )
    return {key: value for key, value in table.items() if value != base[key]}
