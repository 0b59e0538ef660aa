"""What all tabs share, and none changes: the data, its communities and where users are drawn."""

from collections import Counter
from functools import lru_cache
from typing import Any

from recommenders import Communities
from recommenders.components.memory import require_memory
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
        self.dataset = self.settings.diffusion.start_of(load_dataset(self.settings.data, **data))
        self.is_in_memory = bool(data)
        self.check_memory(self.settings)
        # Communities depend on the seed, as they do under `weakties run`.
        self._for_seed = lru_cache(4)(self._arrange)
        preparation.check(self.settings, self.dataset, self._for_seed(self.settings.seed)[0])

    def check_memory(self, settings: Scenario) -> None:
        """A tab holds its runs side by side."""
        needs = Counter[str]()
        for run in runs_of(settings).values():
            needs.update(memory_needs(run, self.dataset))  # type: ignore[arg-type]
        require_memory(needs)

    def model(self, settings: Scenario) -> SocialNetwork:
        communities = self._for_seed(settings.seed)[0]
        return SocialNetwork(settings.seeded(), dataset=self.dataset, communities=communities)

    def layout(self, settings: Scenario) -> Layout:
        return self._for_seed(settings.seed)[1]

    def describe(self) -> dict[str, Any]:
        provenance, corpus = self.dataset.provenance, self.dataset.corpus
        posts = f", {len(corpus):,} posts" if corpus else ""
        title = "" if provenance.synthetic.startswith("the network") else f"{provenance.title}: "
        return {
            "name": self.name,
            "data": f"{title}{self.dataset.graph.present.sum():,} users{posts}",
            "synthetic": provenance.synthetic,
            "notes": provenance.notes,
            "inMemory": self.is_in_memory,
        }

    def _arrange(self, seed: int) -> tuple[Communities, Layout]:
        settings = self.settings.model_copy(update={"seed": seed})
        communities = preparation.find_communities(settings, self.dataset)
        return communities, lay_out(self.dataset.graph, communities)
