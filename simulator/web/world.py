"""What all tabs share, and none changes: the data, its communities and where users are drawn."""

from collections import Counter
from functools import lru_cache
from typing import Any

from recommenders import Communities
from recommenders.components.memory import require_memory
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.model import SocialNetwork
from simulator.scenario import Scenario
from simulator.setup import preparation
from simulator.setup.footprint import memory_needs
from simulator.setup.scenario_file import Source, load_scenario, scenario_name
from simulator.web.layout import Layout, lay_out

RUN, PLAIN, CONTROL = "run", "plain", "control"


def runs_of(settings: Scenario) -> dict[str, Scenario]:
    """By kind: the scenario itself, and those of the others that differ from it."""
    runs = {RUN: settings}
    if settings.recommender.name != "none":
        if settings.reranker.name != "none":
            runs[PLAIN] = load_scenario(settings, {"reranker": "none"})
        runs[CONTROL] = load_scenario(settings, {"recommender": "none", "reranker": "none"})
    return runs


class World:
    def __init__(self, scenario: Source, changes: dict[str, Any] | None = None, **data: Any):
        self.name = scenario_name(scenario)
        self.settings = load_scenario(scenario, changes).seeded()
        """What a new tab starts from."""
        self._data = data
        self.dataset = self._load(self.settings)
        """That of the first seed."""
        self.is_in_memory = bool(data)
        self.check_memory(self.settings)
        # Communities and drawn data depend on the seed, as they do under `weakties run`.
        self._for_seed = lru_cache(4)(self._arrange)
        preparation.check(self.settings, self.dataset, self._for_seed(self.settings.seed)[1])

    def check_memory(self, settings: Scenario) -> None:
        """A tab holds its runs side by side."""
        needs = Counter[str]()
        for run in runs_of(settings).values():
            needs.update(memory_needs(run, self.dataset))  # type: ignore[arg-type]
        require_memory(needs)

    def model(self, settings: Scenario) -> SocialNetwork:
        dataset, communities, _ = self._for_seed(settings.seed)
        return SocialNetwork(settings.seeded(), dataset=dataset, communities=communities)

    def layout(self, settings: Scenario) -> Layout:
        return self._for_seed(settings.seed)[2]

    def describe(self, dataset: Dataset) -> dict[str, Any]:
        provenance, corpus = dataset.provenance, dataset.corpus
        posts = f", {len(corpus):,} posts" if corpus else ""
        title = "" if provenance.synthetic.startswith("the network") else f"{provenance.title}: "
        return {
            "name": self.name,
            "data": f"{title}{dataset.graph.present.sum():,} users{posts}",
            "synthetic": provenance.synthetic,
            "notes": provenance.notes,
            "inMemory": self.is_in_memory,
        }

    def _load(self, settings: Scenario) -> Dataset:
        return settings.diffusion.start_of(load_dataset(settings.seeded_data, **self._data))

    def _arrange(self, seed: int) -> tuple[Dataset, Communities, Layout]:
        settings, dataset = self.settings.model_copy(update={"seed": seed}), self.dataset
        if dataset.is_drawn and settings.seeded_data != self.settings.seeded_data:
            dataset = self._load(settings)
        communities = preparation.find_communities(settings, dataset)
        return dataset, communities, lay_out(dataset.graph, communities)
