"""The Mesa model: a social network under a recommender."""

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd

from recommenders import Communities, Graph, InputError, Links, Lists
from recommenders.candidates import CandidateFilter
from recommenders.components import import_class
from recommenders.evaluation.accuracy import accuracy_by_user
from recommenders.randomness import stream
from simulator import decisions, preparation
from simulator.agents import UserAgent
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.diffusion.schedule import Attention, Due
from simulator.diffusion.spread import Spread
from simulator.history import RECOMMENDED, UNFOLLOWED, Change, History
from simulator.recorder import Recorder, Reporters
from simulator.scenario_file import Source, load_scenario
from simulator.service import FirstFit, Service

if TYPE_CHECKING:
    import networkx as nx


class SocialNetwork(mesa.Model):
    """Users who are shown lists, accept links, post and repost.

    Args:
        scenario: A file, a shipped scenario's name, a table or a Scenario. Without one, defaults.
        graph, posts, users, test_edges: Data in memory, in place of the scenario's files.
        agent_class: A subclass of UserAgent.
        collectors: More columns for `metrics`: a function of the model for each name.
        agent_reporters: Passed on to Mesa's DataCollector.
        dataset, communities, first_fit: Work that was done already, for many runs to share.
        rng: Mesa's name for `seed`.
        changes: Keys of the scenario, such as `steps=5` or `reranker="modularity:strength=1"`.
    """

    def __init__(
        self,
        scenario: Source = None,
        *,
        graph: "nx.Graph[Any] | Graph | pd.DataFrame | None" = None,
        posts: pd.DataFrame | None = None,
        users: pd.DataFrame | None = None,
        test_edges: "nx.Graph[Any] | pd.DataFrame | None" = None,
        agent_class: type[UserAgent] | None = None,
        collectors: Reporters | None = None,
        agent_reporters: Reporters | None = None,
        dataset: Dataset | None = None,
        communities: Communities | None = None,
        first_fit: FirstFit | None = None,
        rng: int | None = None,
        **changes: Any,
    ) -> None:
        if rng is not None:
            changes.setdefault("seed", int(rng))
        in_memory = {}
        sources = {"graph": graph, "posts": posts, "users": users, "test_edges": test_edges}
        for key, given in sources.items():
            if isinstance(given, str | Path):
                # As a key of the scenario, a file is in the manifest and safe from results.
                changes["data." + key.replace("graph", "edges")] = given
            elif given is not None:
                in_memory[key] = given
        self.settings = settings = load_scenario(scenario, changes)
        super().__init__(rng=settings.seed)

        self.dataset = dataset = dataset or load_dataset(settings.data, **in_memory)
        self.communities = communities or preparation.find_communities(settings, dataset)
        preparation.check(settings, dataset, self.communities)
        self.graph = dataset.graph
        self.corpus = dataset.corpus
        self.labels = dataset.graph.labels.to_numpy(object)
        self.groups = preparation.groups_by_size(dataset)
        self.future = preparation.new_in_future(dataset)
        self.treated = settings.intervention.draw_treated(len(self.labels), settings.seed)
        self.history = History()
        self._service = Service(settings, self.communities, first_fit)
        self._schedule = preparation.schedule(settings, dataset)
        self._create_agents(agent_class)

        # The state of the latest step.
        self.audience = np.zeros(len(self.labels), bool)
        """Who was there to be shown a list."""
        self.lists = Lists.empty(len(self.labels), settings.list_size)
        self.inclined = self.lists.filled
        """For each place of each list, whether the acceptance rule would accept it."""
        self.accepted = self.inclined
        """The same, as the agents decided."""
        self.due: Due | None = None
        self.spread: Spread | None = None
        self.recommended_on = self.graph
        """The network from which the lists were made."""

        self._spread_posts()
        self._recorder = Recorder(self, collectors or {}, agent_reporters or {})
        self.datacollector = self._recorder.datacollector
        self.running = settings.steps > 0

    def step(self) -> None:
        self._recommend()
        accepted = self._accept()
        self._change_links(accepted)
        self._spread_posts()
        for agent in decisions.overriding(self, "step"):
            agent.step()
        self.running = self.steps < self.settings.steps
        if self.steps % self.settings.record.every == 0 or not self.running:
            self.record()

    def _recommend(self) -> None:
        is_on = self.settings.intervention.is_on(self.steps)
        self.audience = self.settings.activity.active(self) & self.treated & is_on
        self.lists = self._service.lists(self.graph, self.steps, self.audience)
        self.accepted = np.zeros(self.lists.candidates.shape, bool)
        self.recommended_on = self.graph

    def _accept(self) -> Links:
        self.inclined = self.settings.acceptance.choose(self, self.lists) & self.lists.filled
        self.accepted = decisions.ask_acceptance(self)
        self._service.note_refusals(self.lists, self.accepted)
        return self.lists.links(self.accepted)

    def _change_links(self, accepted: Links) -> None:
        before, proposed = self.graph, {RECOMMENDED: accepted}
        for origin, rule in self.settings.organic.items():
            proposed[origin] = rule.new_links(self, self.stream(f"organic {origin}"))
        added = self.history.note_new(self.steps, before, proposed)
        self.graph = before.with_links(added)

        dropped = self.settings.unfollowing.dropped(self, before, added)
        dropped = dropped[self.graph.has(dropped)].distinct(before.directed)
        self.history.append(Change(self.steps, UNFOLLOWED, dropped.sorted()))
        self.graph = self.graph.without_links(dropped)

    def _spread_posts(self) -> None:
        self.due = self._schedule.at(self.steps) if self._schedule else None
        if self.corpus is None or self.due is None:
            return
        due = decisions.ask_publishing(self, self.corpus, self.due)
        reposters = decisions.ask_reposting(self, self.corpus)
        attention, last = self.settings.attention, self.spread
        same = last and last.graph is self.graph and last.due is due and last.reposters is reposters
        if not (same and attention == Attention()):
            groups = self.groups.codes.astype(np.int32) if len(self.groups.categories) else None
            luck = (self.settings.seed, self.steps)
            self.spread = Spread(self.graph, self.corpus, due, reposters, attention, groups, *luck)

    def _create_agents(self, agent_class: type[UserAgent] | None) -> None:
        if agent_class is None:
            path = self.settings.agent
            agent_class = import_class(path, UserAgent) if path else UserAgent
        self._users = [agent_class(self, index) for index in range(len(self.labels))]
        # Mesa 3.3 would keep every model alive through this table.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def stream(self, purpose: str) -> int:
        """The key of this step's draws for one purpose, for `recommenders.randomness`."""
        return stream(self.settings.seed, purpose, self.steps)

    def record(self) -> None:
        """Record a row for the present step, unless it has one."""
        self._recorder.record(self)

    def user(self, label: Hashable) -> UserAgent:
        """The agent with this id."""
        if label not in self.graph.labels:
            raise InputError(f"there is no user {label!r}.")
        return self._users[self.graph.labels.get_loc(label)]

    def accuracy_by_user(self) -> pd.DataFrame:
        """The accuracy of this step's lists, for each user in the audience with a real future."""
        allowed = CandidateFilter.for_links(
            self.recommended_on, recommend_followers=self.settings.recommend_followers
        )
        accuracy = accuracy_by_user(self.lists, self.future, allowed)
        return accuracy[self.audience[accuracy.index]]

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each recorded step, as in `metrics.csv`."""
        return self._recorder.metrics()

    @property
    def measures(self) -> dict[str, dict[str, str]]:
        """The `section`, `title` and `explanation` of each measure in `metrics`."""
        return self._recorder.measures

    @property
    def user_metrics(self) -> pd.DataFrame:
        """A row for each recorded step and user. Needs `record.users`."""
        return self._recorder.user_metrics()

    @property
    def link_changes(self) -> pd.DataFrame:
        """Every link that came or went, as in `links.csv`."""
        return self.history.to_frame(self.graph.labels)

    def to_networkx(self) -> "nx.Graph[Any]":
        """Today's network, with each user's `community`."""
        network = self.graph.to_networkx()
        for label, community in zip(self.labels, self.communities.of_user, strict=True):
            network.nodes[label]["community"] = self.communities.names[community]
        return network
