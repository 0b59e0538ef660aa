"""The Mesa model: a social network under a recommender."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd

from recommenders import Communities, Graph, InputError, Links, Lists
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import accuracy_by_user
from recommenders.randomness import stream
from simulator.agents import UserAgent, create_agents
from simulator.behaviour import decisions
from simulator.behaviour.rule import checked_links, checked_places
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.diffusion.schedule import Publication
from simulator.diffusion.spread import Spread
from simulator.history import RECOMMENDED, UNFOLLOWED, Change, History
from simulator.measures.recorder import Recorder, Reporters
from simulator.platform.service import FirstFit, Service
from simulator.scenario import agent_class as import_agent_class
from simulator.setup import preparation
from simulator.setup.scenario_file import Source, load_scenario
from simulator.state.cache import Cache, Result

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
        _check_arguments(rng, agent_class, collectors, agent_reporters)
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
        self._schedule = preparation.check(settings, dataset, self.communities)
        self.graph = dataset.graph
        self.corpus = dataset.corpus
        self.labels = dataset.graph.labels.to_numpy(object)
        self.groups = preparation.groups_by_size(dataset)
        self.future = preparation.new_in_future(dataset)
        self.treated = settings.intervention.draw_treated(len(self.labels), settings.seed)
        # Measures are reused while it is the same object, so it is replaced and never changed.
        self.treated.flags.writeable = False
        self.history = History()
        self._service = Service(settings, self.communities, first_fit)
        self._memo = Cache()
        if agent_class is None:
            agent_class = import_agent_class(settings.agent) if settings.agent else UserAgent
        self._users = create_agents(self, agent_class)

        # The state of the latest step.
        self.audience = np.zeros(len(self.labels), bool)
        """Who was there to be shown a list."""
        self.lists = Lists.empty(len(self.labels), settings.list_size)
        self.inclined = self.lists.filled
        """For each place of each list, whether the acceptance rule would accept it."""
        self.accepted = self.inclined
        """The same, as the agents decided."""
        self.due: Publication | None = None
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
        lists = self._service.lists(self.graph, self.steps, self.audience)
        # While lists stay empty they stay one object, so that their measures are reused.
        if lists.filled.any() or self.lists.filled.any():
            self.lists = lists
        self.accepted = np.zeros(lists.candidates.shape, bool)
        self.recommended_on = self.graph

    def _accept(self) -> Links:
        rule, self.inclined = self.settings.acceptance, self.lists.filled
        if self.inclined.any():
            self.inclined = checked_places(rule, rule.choose(self, self.lists), self.lists)
        self.accepted = decisions.ask_acceptance(self)
        self._service.note_refusals(self.lists, self.accepted)
        return self.lists.links(self.accepted)

    def _change_links(self, accepted: Links) -> None:
        before, proposed = self.graph, {RECOMMENDED: accepted}
        for origin, rule in self.settings.organic.items():
            links = rule.new_links(self, self.stream(f"organic {origin}"))
            proposed[origin] = checked_links(rule, links, before)
        added = self.history.note_new(self.steps, before, proposed)
        self.graph = before.with_links(added)

        unfollowing = self.settings.unfollowing
        dropped = checked_links(unfollowing, unfollowing.dropped(self, before, added), before)
        dropped = dropped[self.graph.has(dropped)].distinct(before.directed)
        self.history.append(Change(self.steps, UNFOLLOWED, dropped.sorted()))
        self.graph = self.graph.without_links(dropped)

    def _spread_posts(self) -> None:
        self.due = self._schedule.at(self.steps) if self._schedule else None
        if self.corpus is None or self.due is None:
            return
        due = decisions.ask_publishing(self, self.corpus, self.due)
        reposters = decisions.ask_reposting(self, self.corpus)
        readers = self.settings.attention, self.groups.codes, self.settings.seed, self.steps
        spread = Spread(self.graph, self.corpus, due, reposters, *readers)
        if not (self.spread and self.spread.is_like(spread)):
            self.spread = spread

    def reuse(self, compute: Callable[["SocialNetwork"], Result], *inputs: object) -> Result:
        """`compute(model)`, called again only once one of the `inputs` is another object.

        `model.reuse(triangles, model.graph)` counts once a network; with no inputs, once a run.
        """
        return self._memo.get(compute, inputs, partial(compute, self))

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
        accuracy = self.reuse(_accuracy, self.lists, self.recommended_on)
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


def _accuracy(model: SocialNetwork) -> pd.DataFrame:
    allowed = CandidateFilter.for_links(
        model.recommended_on, recommend_followers=model.settings.recommend_followers
    )
    return accuracy_by_user(model.lists, model.future, allowed)


def _check_arguments(rng: Any, agent_class: Any, collectors: Any, agent_reporters: Any) -> None:
    if not isinstance(rng, Integral | None):
        raise InputError(f"rng must be a whole number, the run's seed, not {rng!r}.")
    is_agent = isinstance(agent_class, type) and issubclass(agent_class, UserAgent)
    if not (agent_class is None or is_agent):
        raise InputError(f"agent_class must be a subclass of UserAgent, not {agent_class!r}.")
    are_functions = isinstance(collectors, Mapping) and all(
        isinstance(name, str) and callable(function) for name, function in collectors.items()
    )
    if collectors and not are_functions:
        raise InputError(
            f"collectors must map names to functions of the model, not {collectors!r}. "
            'A Collector goes in record={"collectors": [...]}.'
        )
    if agent_reporters and not isinstance(agent_reporters, Mapping):
        raise InputError(f"agent_reporters must map names to reporters, not {agent_reporters!r}.")
