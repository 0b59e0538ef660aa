"""The typed scenario: everything that decides a run."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import Field, field_validator, model_validator

from recommenders import RECOMMENDERS, RERANKERS, InputError, Recommender, Reranker
from recommenders.base import pool_size
from recommenders.components.errors import unknown
from recommenders.components.family import as_table
from recommenders.components.settings import Settings, plain_name
from recommenders.lists import LONGEST_LIST
from recommenders.structure import communities
from simulator.behaviour.acceptance import ACCEPTANCE, Acceptance
from simulator.behaviour.activity import ACTIVITY, Activity
from simulator.behaviour.agent_settings import AGENTS, AgentSettings
from simulator.behaviour.intervention import Intervention
from simulator.behaviour.organic import ORGANIC, Organic
from simulator.behaviour.rule import Rule
from simulator.behaviour.unfollowing import UNFOLLOWING, Unfollowing
from simulator.data.settings import DataSettings
from simulator.diffusion.schedule import Attention, Diffusion
from simulator.history import JOINED, RECOMMENDED, REMOVALS
from simulator.measures.collector import COLLECTORS, Collector
from simulator.measures.gains import Partition
from simulator.platform.cooldown import FOREVER


class CommunitySearch(Settings):
    """How communities are found, unless the users table gives them."""

    cover: float = Field(communities.COVER, gt=0, le=1)
    """Keep the largest until they hold this share of linked users; merge the rest into one."""
    most: int = Field(communities.MOST_KEPT, ge=1, lt=communities.MOST_COMMUNITIES)
    """Keep at most this many."""
    smallest: float = Field(communities.SMALLEST, ge=0, le=1)
    """Keep none with less than this share of the linked users."""


class Record(Settings):
    """What is recorded. Nothing here changes the run."""

    every: int = Field(1, ge=1)
    """Record a row every this many steps. Step 0 and the last always have one."""
    users: bool = False
    """Also record a row for each user, in `user_metrics.csv`."""
    groups: int = Field(12, ge=0, le=200)
    """Measure this many groups, and communities, apart: the largest."""
    by: tuple[Partition, ...] = ()
    """Who gains: measure users apart by any of `followers`, `activity`, `newcomers` and
    `community`."""
    collectors: tuple[Annotated[Collector, *COLLECTORS.field], ...] = ()
    """More collectors: the costly `paths` and `local_bridges`, or your own, such as
    `["my_module:MyCollector"]`."""

    @field_validator("by", mode="before")
    @classmethod
    def _read_partitions(cls, given: Any) -> Any:
        names = _several(given)
        if not isinstance(names, list | tuple):
            return names
        names = [plain_name(str(name)) for name in names]
        for name in (name for name in names if name not in get_args(Partition)):
            raise unknown("choice", name, get_args(Partition))
        return tuple(dict.fromkeys(names))

    @field_validator("collectors", mode="before")
    @classmethod
    def _read_collectors(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) and "=" in given else _several(given)


def _several(given: Any) -> Any:
    """`--set` needs no quotes, so `a` and `[a,b]` arrive as text."""
    return re.findall(r"[^\s,\[\]]+", given) if isinstance(given, str) else given


def _default(choice: str) -> Any:
    return Field(choice, validate_default=True)


class Scenario(Settings):
    seed: int = Field(1, ge=0)
    """Decides every random draw of a run. Unset, a `SocialNetwork` draws a fresh one."""
    steps: int = Field(20, ge=0, le=100_000)
    """How many steps to run. 0 only measures the starting network."""
    list_size: int = Field(10, ge=1, le=LONGEST_LIST)
    """How many users each list holds."""
    recommend_followers: bool = False
    """Whether a user's own followers may be recommended to it."""
    cooldown: int = Field(0, ge=0, le=FOREVER)
    """For how many steps a link that was shown and not accepted is hidden. The most, also spelled
    `"forever"`, never ends."""
    agent: Annotated[AgentSettings, *AGENTS.field] | None = None
    """Your own subclass of `UserAgent`: `"my_module:MyAgent"`, or a table with that `name` and
    the parameters that the class declares."""

    data: DataSettings = DataSettings()
    communities: CommunitySearch = CommunitySearch()
    recommender: Annotated[Recommender, *RECOMMENDERS.field] = _default("bm25")
    reranker: Annotated[Reranker, *RERANKERS.field] = _default("none")
    intervention: Intervention = Intervention()
    activity: Annotated[Activity, *ACTIVITY.field] = _default("even")
    acceptance: Annotated[Acceptance, *ACCEPTANCE.field] = _default("position")
    organic: dict[str, Annotated[Organic, *ORGANIC.field]] = Field(default_factory=dict)
    """A table for each rule that is on, such as `[organic.strangers]`."""
    unfollowing: Annotated[Unfollowing, *UNFOLLOWING.field] = _default("none")
    diffusion: Diffusion = Diffusion()
    attention: Attention = Attention()
    record: Record = Record()
    sweep: dict[str, Any] = Field(default_factory=dict)
    """What `weakties sweep` varies. A single run ignores it."""

    @field_validator("recommender", "activity", "acceptance", mode="before")
    @classmethod
    def _default_name(cls, choice: Any, info: Any) -> Any:
        """A table with parameters alone means the default component."""
        if isinstance(choice, Mapping):
            return {"name": cls.model_fields[info.field_name].default, **as_table(choice)}
        return choice

    @field_validator("cooldown", mode="before")
    @classmethod
    def _read_forever(cls, given: Any) -> Any:
        return FOREVER if plain_name(str(given)) in ("forever", "inf") else given

    @field_validator("organic", mode="before")
    @classmethod
    def _name_by_table(cls, rules: Any) -> Any:
        """A rule's table is called by its name, unless it gives one."""
        if not isinstance(rules, Mapping):
            return rules
        if "name" in rules or not rules.keys().isdisjoint({RECOMMENDED, JOINED, *REMOVALS}):
            raise InputError("give each rule a table under its name, such as [organic.strangers].")
        return {
            key: {"name": key, **as_table(rule)} if isinstance(rule, Mapping) else rule
            for key, rule in sorted(rules.items())
        }

    @property
    def rules(self) -> list[Rule]:
        return [self.activity, self.acceptance, self.unfollowing, *self.organic.values()]

    @property
    def seeded_data(self) -> DataSettings:
        """The data of this very run."""
        return self.data.seeded(self.seed)

    def seeded(self) -> Self:
        """With its seed stated, even the default one, so that a model draws no other."""
        return self.model_copy(update={"seed": self.seed})

    @model_validator(mode="after")
    def _check_pool(self) -> Self:
        pool_size(self.reranker, self.list_size)
        return self
