"""From a scenario to the runs of its sweep, each checked and named."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from recommenders import RECOMMENDERS, InputError
from recommenders.rerankers.weak_ties import NoReranker
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from simulator.experiments.results import new_manifest
from simulator.experiments.sweep import identity
from simulator.experiments.sweep.arms import Arm, blaming, find_controls, list_arms, swept_keys
from simulator.experiments.sweep.design import load_design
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

    @property
    def first_fit(self) -> tuple[int, str]:
        """Runs on the same data share it if this is the same."""
        return self.settings.seed, str(self.settings.recommender)


class Datasets:
    """Loads data for the runs. Only the latest is kept, so ask for the same data in a row."""

    def __init__(self, in_memory: Mapping[str, Any]) -> None:
        self._in_memory = in_memory
        self._latest = Cache()
        self._digests: dict[DataSettings, str] = {}
        self._first: dict[DataSettings, _First] = {}
        self.files: set[Path] = set()

    def load(self, scenario: Scenario) -> Dataset:
        first = self._first.get(scenario.data)
        settings = scenario.seeded_data if first is None or first.is_drawn else first.settings
        dataset = self._latest.get("data", [settings], lambda: self._read(settings))
        found = _First(settings, dataset.is_drawn, dataset.provenance.checksums)
        if self._first.setdefault(scenario.data, found).checksums != found.checksums:
            raise _changed(dataset)
        return dataset

    def digest(self, scenario: Scenario) -> str:
        """Of a run's data, once that of any seed has been loaded."""
        first = self._first[scenario.data]
        if not first.is_drawn:
            return self._digests[first.settings]
        # One draw stands for the data, whichever seeds the sweep has.
        if (sample := scenario.data.seeded(0)) not in self._digests:
            self._read(sample)
        return identity.digest([self._digests[sample], scenario.seeded_data.seed])

    def _read(self, settings: DataSettings) -> Dataset:
        dataset = load_dataset(settings, **self._in_memory)
        digest = identity.data_digest(dataset)
        if self._digests.setdefault(settings, digest) != digest:
            raise _changed(dataset)
        self.files.update(dataset.provenance.files)
        return dataset


class _First(NamedTuple):
    """What the first loading of some data showed."""

    settings: DataSettings
    is_drawn: bool
    checksums: dict[str, str]


def _changed(dataset: Dataset) -> InputError:
    return InputError(f"{dataset.provenance.title} has changed since the sweep began.")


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
        self._estimates: dict[tuple[int, bool], Estimate] = {}
        self._code_digest = cache(identity.code_digest)

        by_data: dict[DataSettings, list[Arm]] = {}
        for arm in self.arms:
            by_data.setdefault(arm.settings.data, []).append(arm)
        manifests = [self._check(scenario_name(source), base, arms) for arms in by_data.values()]
        self.manifest = manifests[0]
        self.manifest["sweep"] = {
            "keys": swept_keys(self.design),
            "replicates": self.design.replicates,
            "confidence": self.design.confidence,
            "data": [manifest["data"] for manifest in manifests],
            "arms": [self._add(*pair) for pair in zip(self.arms, controls, strict=True)],
        }

    def _check(self, name: str, base: Scenario, arms: list[Arm]) -> dict[str, Any]:
        """Arms that share their data. Returns the manifest that describes it."""
        with blaming(arms[0].labels if arms[0].settings.data != base.data else {}):
            dataset = self.datasets.load(arms[0].settings)
        found = Cache()
        for arm in arms:
            communities = preparation.find_communities(arm.settings, dataset, found)
            with blaming(arm.labels):
                schedule = preparation.check(arm.settings, dataset, communities, self._runs_here)
            self.memory = max(self.memory, sum(memory_needs(arm.settings, dataset).values()))
            for is_twin, settings in enumerate([arm.settings, _twin(arm.settings)]):
                self._estimates[id(arm), bool(is_twin)] = time_needs(settings, dataset, schedule, 1)
        shown = base.model_copy(update={"data": arms[0].settings.data, "sweep": {}})
        return new_manifest("sweep", name, shown, dataset)

    def _add(self, arm: Arm, control: int | None) -> dict[str, Any]:
        """Add an arm's runs, and return what the manifest says of it."""
        settings = arm.settings
        entry = {
            "labels": arm.labels,
            "control": control,
            "recommender": str(settings.recommender),
            "reranker": settings.reranker.table(),
            "changes": _differences(self.manifest["scenario"], settings),
            "runs": self._replicate(settings, arm.labels, self._estimates[id(arm), False]),
            "random_runs": [],
        }
        if self.design.beside_random and settings.steps and settings.recommender.name != "none":
            labels = {k: v for k, v in arm.labels.items() if k.partition(".")[0] not in _blind()}
            twin, estimate = _twin(settings), self._estimates[id(arm), True]
            entry["random_runs"] = self._replicate(twin, labels | {"beside": "random"}, estimate)
        return entry

    def _replicate(
        self, settings: Scenario, labels: dict[str, str], estimate: Estimate
    ) -> list[str]:
        settings = identity.simplest(settings)
        code = self._code_digest(tuple(identity.own_classes(settings)))
        versions = {**self.manifest["versions"], "python": None}
        rest = identity.digest([identity.settings_table(settings) | {"seed": 0}, code, versions])
        keys = []
        for replicate in range(self.design.replicates):
            seeded = settings.model_copy(update={"seed": settings.seed + replicate})
            data = self.datasets.digest(seeded)
            keys.append(key := identity.digest([rest, data, seeded.seed]))
            self.estimates[key] = estimate
            self.runs.setdefault(
                key, Run(key, seeded, data, labels | {"replicate": str(replicate)})
            )
        return keys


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
