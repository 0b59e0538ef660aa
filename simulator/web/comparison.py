"""A run, and the runs with the same seed that it is set against."""

from typing import NamedTuple

import pandas as pd

from recommenders import Links
from recommenders.kernels.compiled import in_parallel
from simulator.model import SocialNetwork
from simulator.scenario import Scenario
from simulator.web.world import CONTROL, PLAIN, RUN, World, runs_of

TITLES = {RUN: "This run", PLAIN: "Without reranker", CONTROL: "No recommender"}


class Record(NamedTuple):
    """What the charts need of a run, and all that is kept of a pinned one."""

    kind: str
    title: str
    metrics: pd.DataFrame
    measures: dict[str, dict[str, str]]


class Comparison:
    def __init__(self, world: World, settings: Scenario, with_plain: bool) -> None:
        world.check_memory(settings)
        self._world, self._runs = world, runs_of(settings)
        self.settings = settings
        self.layout = world.layout(settings)
        self.models = {RUN: world.model(settings)}
        """By kind. All are at the same step."""
        self.accepted: dict[str, list[Links]] = {RUN: []}
        """By kind and step. Where two users accept one undirected link, the history has one."""
        if CONTROL in self._runs:
            self._add(CONTROL)
        self.compare_with_plain(with_plain)

    @property
    def run(self) -> SocialNetwork:
        return self.models[RUN]

    @property
    def is_reranked(self) -> bool:
        return PLAIN in self._runs

    def compare_with_plain(self, wanted: bool) -> None:
        if not (wanted and self.is_reranked):
            self.models.pop(PLAIN, None)
        elif PLAIN not in self.models:
            self._add(PLAIN)

    def step(self) -> None:
        # Side by side, so that one run's serial parts leave no core idle.
        in_parallel(self._step_some)

    def _step_some(self, part: int, parts: int) -> None:
        for kind, model in list(self.models.items())[part::parts]:
            self._advance(kind, model)

    def _advance(self, kind: str, model: SocialNetwork) -> None:
        model.step()
        self.accepted[kind].append(model.lists.links(model.accepted))

    def records(self) -> list[Record]:
        return [
            Record(kind, TITLES[kind], model.metrics, model.measures)
            for kind, model in self.models.items()
        ]

    def _add(self, kind: str) -> None:
        model = self._world.model(self._runs[kind])
        self.accepted[kind] = []
        while model.steps < self.run.steps:
            self._advance(kind, model)
        models = self.models | {kind: model}
        self.models = {kind: models[kind] for kind in TITLES if kind in models}
