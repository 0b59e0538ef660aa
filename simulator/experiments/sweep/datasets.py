"""The data of a sweep's runs, and the digests that name it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from recommenders import InputError
from simulator.data.dataset import Dataset
from simulator.data.loading import load_population, start_of, starting
from simulator.data.settings import DataSettings
from simulator.data.validation import validation_split
from simulator.experiments.sweep import identity
from simulator.scenario import Scenario
from simulator.state.cache import Cache


class Datasets:
    """Loads data for the runs. Only the latest is kept, so ask for the same data in a row."""

    def __init__(self, in_memory: Mapping[str, Any]) -> None:
        self._in_memory = in_memory
        self._latest = Cache()
        self._digests: dict[DataSettings, str] = {}
        self._first: dict[DataSettings, _First] = {}
        self.files: set[Path] = set()

    def load(self, scenario: Scenario, validating: bool = False) -> Dataset:
        """When `validating`, the split inside its starting network. Load the whole one first."""
        settings = self._settings(scenario)
        read = partial(self._read, settings, validating)
        dataset = self._latest.get("data", [settings, validating], read)
        found = _First(settings, dataset.is_drawn, dataset.provenance.checksums)
        if self._first.setdefault(scenario.data, found).checksums != found.checksums:
            raise _changed(dataset)
        return dataset

    def digest(self, scenario: Scenario, validating: bool = False) -> str:
        """Of a run's data, once that of any seed has been loaded."""
        if validating:
            seed = self._settings(scenario).seed
            return identity.digest([self.digest(scenario), "validation", seed])
        first = self._first[scenario.data]
        if not first.is_drawn:
            return self._digests[first.settings]
        # One draw stands for the data, whichever seeds the sweep has.
        if (sample := scenario.data.seeded(0)) not in self._digests:
            self._read(sample)
        return identity.digest([self._digests[sample], scenario.seeded_data.seed])

    def _settings(self, scenario: Scenario) -> DataSettings:
        first = self._first.get(scenario.data)
        return scenario.seeded_data if first is None or first.is_drawn else first.settings

    def _read(self, settings: DataSettings, validating: bool = False) -> Dataset:
        population = load_population(settings, **self._in_memory)
        dataset = starting(population, settings)
        digest = identity.data_digest(dataset)
        if self._digests.setdefault(settings, digest) != digest:
            raise _changed(dataset)
        self.files.update(dataset.provenance.files)
        if validating:
            start = start_of(population, settings)
            return validation_split(population, dataset, start, settings.seed or 0)
        return dataset


class _First(NamedTuple):
    """What the first loading of some data showed."""

    settings: DataSettings
    is_drawn: bool
    checksums: dict[str, str]


def _changed(dataset: Dataset) -> InputError:
    return InputError(f"{dataset.provenance.title} has changed since the sweep began.")
