"""The Mesa model: a social network under a recommender."""

import secrets
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recommenders import Communities, Graph, InputError, Links, Lists
from recommenders.components.duration import warn_if_long
from recommenders.components.errors import naming
from recommenders.components.settings import explained
from recommenders.kernels.compiled import Array, core_count
from recommenders.lists import SharedLists
from simulator.agents import UserAgent, UserModel
from simulator.behaviour import decisions
from simulator.behaviour.agent_settings import settings_of
from simulator.behaviour.rule import (
    Rule,
    checked_chances,
    checked_links,
    checked_places,
    checked_users,
)
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.diffusion.late_reposts import PastReaders
from simulator.diffusion.schedule import Attention, Publication
from simulator.diffusion.spread import Spread
from simulator.diffusion.tracing import POST, LateReposts
from simulator.history import RECOMMENDED, UNFOLLOWED
from simulator.measures import users as user_measures
from simulator.measures.accuracy import accuracy_of_audience
from simulator.platform.service import Service
from simulator.recording.recorder import Recorder, Reporters
from simulator.scenario import Scenario
from simulator.setup import preparation
from simulator.setup.duration import time_needs
from simulator.setup.scenario_file import Source, load_scenario
from simulator.state.cache import Cache
from simulator.state.present import Present, first_rows

if TYPE_CHECKING:
    import networkx as nx
    import scipy.sparse as sp


class SocialNetwork(UserModel):
    """Users who are shown lists, accept links, post and repost.

    Args:
        scenario: A file, a shipped scenario's name, a table or a Scenario. Without one, defaults.
        graph, posts, users, test_edges, reposts, mentions: Data in memory, in place of files.
        agent_class: A subclass of UserAgent.
        collectors: More columns for `metrics`: a function of the model for each name.
        agent_reporters: Passed on to Mesa's DataCollector.
        dataset, communities, shared: Work that was done already, for many runs to share.
        rng: Mesa's name for `seed`. With neither, here or in the scenario, a fresh seed is drawn.
        kwargs: Keys of the scenario, such as `steps=5` or `reranker="modularity:strength=1"`.
    """

    settings: Scenario
    # Mesa 3.5 has scenarios of its own, and its Reset button would pass one in place of ours.
    scenario = None

    def __init__(
        self,
        scenario: Source = None,
        *,
        graph: "nx.Graph[Any] | Graph | pd.DataFrame | None" = None,
        posts: pd.DataFrame | None = None,
        users: pd.DataFrame | None = None,
        test_edges: "nx.Graph[Any] | pd.DataFrame | None" = None,
        reposts: pd.DataFrame | None = None,
        mentions: pd.DataFrame | None = None,
        agent_class: type[UserAgent] | None = None,
        collectors: Reporters | None = None,
        agent_reporters: Reporters | None = None,
        dataset: Dataset | None = None,
        communities: Communities | Mapping[str, Any] | None = None,
        shared: Cache | None = None,
        rng: int | None = None,
        # SolaraViz takes further keywords only under this name.
        **kwargs: Any,
    ) -> None:
        _check_arguments(rng, agent_class, collectors, agent_reporters)
        if rng is not None and kwargs.get("seed") is None:
            kwargs["seed"] = int(rng)
        if isinstance(communities, Mapping):
            kwargs["communities"], communities = communities, None
        in_memory = {}
        sources = {"graph": graph, "posts": posts, "users": users, "test_edges": test_edges}
        sources |= {"reposts": reposts, "mentions": mentions}
        for key, given in sources.items():
            if isinstance(given, str | Path):
                # As a key of the scenario, a file is in the manifest and safe from results.
                kwargs["data." + key.replace("graph", "edges")] = given
            elif given is not None:
                in_memory[key] = given
        self.settings = settings = _settings(scenario, kwargs, agent_class)
        super().__init__(rng=settings.seed)
        self.scenario = None

        dataset = settings.diffusion.start_of(
            dataset or load_dataset(settings.seeded_data, **in_memory)
        )
        communities = communities or preparation.find_communities(settings, dataset)
        schedule = preparation.check(settings, dataset, communities)
        warn_if_long(time_needs(settings, dataset, schedule, core_count()).total)
        self.begin(dataset, communities, schedule)
        self._service = Service(
            settings.recommender,
            settings.reranker,
            settings.list_size,
            settings.recommend_followers,
            settings.cooldown,
            shared,
            self._chances,
        )
        self._views: dict[Hashable, Present] = {}
        self._past_readers = PastReaders()
        self.first_list: int | None = None
        """The first step at which anyone was shown a list."""
        for rule in settings.rules:
            self.user_rows.declare(type(rule), _TAKEN)
        self.populate(agent_class or (settings.agent.kind if settings.agent else UserAgent))

        self._spread_posts()
        self._recorder = Recorder(self, collectors or {}, agent_reporters or {})
        self.datacollector = self._recorder.tables
        self.running = settings.steps > 0
        self.is_stepping = False

    def step(self) -> None:
        self.is_stepping = True
        self.datacollector.repeat_until(self.steps)
        self._recommend()
        accepted = self._accept()
        self._change_links(accepted)
        self._spread_posts()
        decisions.ask(self, "step")
        self.running = self.steps < self.settings.steps
        if self.steps % self.settings.record.every == 0 or not self.running:
            self.record()
        self.is_stepping = False

    def _recommend(self) -> None:
        settings, graph = self.settings, self.graph
        with self._asking("activity", settings.activity) as present:
            active = checked_users(settings.activity.active(present), present.graph)
        active = _padded(active, graph.user_count)
        self.audience = active & self.treated & settings.intervention.is_on(self.steps)
        seed, is_first = self.stream("recommending"), self.steps == 1
        lists = self._service.lists(graph, self.communities, self.audience, seed, is_first)
        # While lists stay empty they stay one object, so that their measures are cached.
        if (are_shown := lists.filled.any()) or self.lists.filled.any():
            self.lists = SharedLists.of(lists)
        if are_shown and self.first_list is None:
            self.first_list = self.steps
        self.accepted = np.zeros(lists.candidates.shape, bool)
        self.recommended_on = graph

    def _chances(self, lists: Lists) -> Array:
        rule = self.settings.acceptance
        with self._asking("acceptance", rule) as present:
            lists = first_rows(lists, present.graph.user_count)
            chances = checked_chances(rule.stated_chances(present, lists), lists)
        return _padded(chances, self.graph.user_count)

    def _accept(self) -> Links:
        rule, self.inclined = self.settings.acceptance, self.lists.filled
        if self.inclined.any():
            with self._asking("acceptance", rule) as present:
                chosen = checked_places(rule.choose(present, present.lists), present.lists)
            self.inclined = _padded(chosen, self.graph.user_count)
        self.accepted = decisions.ask_acceptance(self)
        self._service.observe(self.steps, self.lists, self.accepted)
        return self.lists.links(self.accepted)

    def _change_links(self, accepted: Links) -> None:
        before, proposed = self.graph, {RECOMMENDED: accepted}
        for origin, rule in self.settings.organic.items():
            with self._asking(("organic", origin), rule) as present:
                links = rule.new_links(present, self.stream(f"organic {origin}"))
                proposed[origin] = checked_links(links, present.graph)
        added = self.add_links(proposed)

        unfollowing = self.settings.unfollowing
        with self._asking("unfollowing", unfollowing) as present:
            before = first_rows(before, present.graph.user_count)
            dropped = checked_links(unfollowing.dropped(present, before, added), before)
        self.drop_links(UNFOLLOWED, dropped)

    def _spread_posts(self) -> None:
        self.due = self.post_store.due(self.steps)
        if self.due is None:
            return
        self.admit_those_due()
        publishing, reposting = decisions.ask(self, "publish"), decisions.ask(self, "repost")
        new = self.post_store.take_drafts(
            self.graph.user_count, self.user_rows.has_left, self._time_of_step
        )
        corpus, due = self.corpus, self.post_store.due(self.steps)
        if corpus is None or due is None:
            self.advance(None)
            return
        due = self._without_leavers(decisions.publication(publishing, corpus, due, new))
        reposters, chosen = decisions.reposters(reposting, corpus)
        late = None if chosen is None else self._late_reposts(chosen, due)
        self.advance(due.published)

        settings = self.settings
        readers = settings.attention, self.groups.codes, settings.seed, self.steps

        def make() -> Spread:
            known = self.post_store.with_reposted(due)
            return Spread(self.graph, corpus, known, reposters, *readers, late, bool(reposting))

        # Agents that answer as before give new objects, so their answers count by value.
        said = [] if chosen is None else [reposters.indptr, reposters.indices]
        posts = b"".join(part.tobytes() for part in (due.published, due.written, *said))
        step_matters = settings.attention != Attention() or self.post_schedule.bounds is not None
        inputs = self.graph, corpus, self.groups, posts, step_matters and self.steps, late
        self.spread = self._cache.get(Spread, inputs, make)

    def _without_leavers(self, due: Publication) -> Publication:
        if self.corpus is None or not self.user_rows.has_left.any():
            return due
        return Publication(
            due.published & ~self.user_rows.has_left[self.corpus.authors], due.written
        )

    def _late_reposts(self, chosen: "sp.csr_array", due: Publication) -> LateReposts | None:
        """An agent reposts what it read at an earlier step, when that post's own turn is over."""
        assert self.corpus is not None
        once = self.post_store.goes_out_once()
        if self.spread is None or not once.any():
            return None
        reads = self.spread.reads()
        self._past_readers.note(reads[once[reads[:, POST]]])
        may_travel = once & ~due.published & ~self.user_rows.has_left[self.corpus.authors]
        return self._past_readers.late_reposts(chosen, may_travel)

    @contextmanager
    def _asking(self, role: Hashable, rule: Rule) -> Iterator[Present]:
        if role not in self._views:
            self._views[role] = Present(self, rule)
        with naming(f"the rule '{rule.name}'"):
            yield self._views[role]

    def record(self) -> None:
        """Record a row for the present step, unless it has one."""
        self._recorder.record(self)

    def accuracy_by_user(self) -> pd.DataFrame:
        """The accuracy of this step's lists, for each user in the audience with a real future."""
        return accuracy_of_audience(self)

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each recorded step, as in `metrics.csv`."""
        return self.datacollector.metrics()

    @property
    def measures(self) -> dict[str, dict[str, str]]:
        """The `section`, `title` and `explanation` of each measure in `metrics`."""
        return self._recorder.measures

    @property
    def user_metrics(self) -> pd.DataFrame:
        """A row for each recorded step and each user who was present. Needs `record.users`."""
        return self.datacollector.user_metrics()

    def parameters_of(self, kind: Any) -> dict[str, Any]:
        """A class takes from the scenario those that it shares with the scenario's own class."""
        self.user_rows.declare(kind, _TAKEN)
        own, given = settings_of(kind), self.settings.agent
        stated: dict[str, Any] = {}
        if given is not None:
            common: Any = next(base for base in own.__mro__ if isinstance(given, base))
            stated = {
                n: getattr(given, n) for n in given.model_fields_set & common.model_fields.keys()
            }
        with explained(kind.__name__):
            return dict(own(**stated))


_TAKEN = {*dir(UserAgent), "model", "unique_id", "pos", *user_measures.COLUMNS}


def _padded(chosen: Array, user_count: int) -> Array:
    """A rule's answer, with False for the users whom it does not see."""
    return np.concatenate([chosen, np.zeros((user_count - len(chosen), *chosen.shape[1:]), bool)])


def _settings(scenario: Source, changes: dict[str, Any], agent_class: type | None) -> Scenario:
    if agent_class is not None and any(key.partition(".")[0] == "agent" for key in changes):
        # These are the parameters of the class that was given.
        table = changes.pop("agent", None)
        changes["agent"] = {**(table if isinstance(table, Mapping) else {}), "name": agent_class}
    settings = load_scenario(scenario, changes)
    if "seed" in settings.model_fields_set:
        return settings
    # Short enough to stay exact in a spreadsheet, or in a row of floats.
    return settings.model_copy(update={"seed": secrets.randbits(32)})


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
