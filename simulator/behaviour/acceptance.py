"""Which of the links that they are shown users accept."""

from abc import abstractmethod

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from recommenders import Links, Lists
from recommenders.components.family import Family
from recommenders.graph import count_shared
from recommenders.kernels.compiled import Array
from recommenders.lists import position_chances
from recommenders.randomness import stream, uniforms
from simulator.behaviour.rule import Rule
from simulator.state.present import Present


class Acceptance(Rule):
    @abstractmethod
    def choose(self, model: Present, lists: Lists) -> Array:
        """For each place of everyone's list, whether its link is accepted."""

    def stated_chances(self, model: Present, lists: Lists) -> Array:
        """What a platform could know of each place's chance, whoever it puts there.

        One row, or one for each user. Those of `position` stand in where a rule states none.
        """
        return position_chances(lists)


ACCEPTANCE: Family[Acceptance] = Family(
    "acceptance rule", Acceptance, __name__, "weakties.acceptance"
)


class AcceptAll(Acceptance):
    """Every link shown, as in the study."""

    name = "all"

    def choose(self, model: Present, lists: Lists) -> Array:
        return lists.filled

    def stated_chances(self, model: Present, lists: Lists) -> Array:
        return lists.filled


class AcceptRealFuture(Acceptance):
    """The links that the user really made later."""

    name = "real_future"
    needs = ("future",)

    def choose(self, model: Present, lists: Lists) -> Array:
        chosen = lists.filled
        chosen[lists.filled] = model.future.has(lists.links())
        return chosen


class ByChance(Acceptance):
    """A rule that gives each place a chance."""

    rate: float = Field(1.0, ge=0)
    """Scales every chance; none goes above 1."""
    variation: float = Field(0.0, ge=0, le=5)
    """How much users' rates differ: the σ of a fixed log-normal factor with mean 1."""

    @abstractmethod
    def chances(self, model: Present, lists: Lists) -> Array:
        """At rate 1: for each place, or for each user and place."""

    def choose(self, model: Present, lists: Lists) -> Array:
        draws, chances = self._draws_and_chances(model, lists)
        return draws < chances

    def stated_chances(self, model: Present, lists: Lists) -> Array:
        return np.minimum(self._at_each_users_rate(model, self.chances(model, lists)), 1)

    def _draws_and_chances(self, model: Present, lists: Lists) -> tuple[Array, Array]:
        users, places = np.ogrid[: len(lists.candidates), : lists.candidates.shape[1]]
        chances = self._at_each_users_rate(model, self.chances(model, lists))
        draws = uniforms(model.stream("acceptance"), users, places)
        return draws, np.broadcast_to(chances, draws.shape)

    def _at_each_users_rate(self, model: Present, chances: Array) -> Array:
        chances = self.rate * chances
        return chances * model.reuse(self._eagerness) if self.variation else chances

    def _eagerness(self, model: Present) -> Array:
        users = np.arange(model.graph.user_count)[:, None]
        normal = ndtri(uniforms(stream(model.settings.seed, "eagerness"), users))
        return np.exp(self.variation * normal - self.variation**2 / 2)


class ByPosition(ByChance):
    """Higher places are accepted more often; at rate 1, one link of a full list on average.

    Rank r has the chance d_r / Σ d, with d_r = 1 / lg(r + 1).
    """

    name = "position"

    def chances(self, model: Present, lists: Lists) -> Array:
        return position_chances(lists)


class First(ByChance):
    """The first link of the list."""

    name = "first"

    def chances(self, model: Present, lists: Lists) -> Array:
        return np.arange(lists.candidates.shape[1]) == 0


class OneAtRandom(ByChance):
    """One link of the list, any with equal chance."""

    name = "one_at_random"

    def chances(self, model: Present, lists: Lists) -> Array:
        draws = uniforms(model.stream("place"), np.arange(len(lists.candidates)))
        places = (draws * lists.filled.sum(axis=1)).astype(int)
        return np.arange(lists.candidates.shape[1]) == places[:, None]

    def stated_chances(self, model: Present, lists: Lists) -> Array:
        # `chances` would give away which place is drawn.
        lengths = np.maximum(lists.filled.sum(axis=1, keepdims=True), 1)
        return np.minimum(self._at_each_users_rate(model, np.ones(1)), 1) / lengths


class ByAffinity(ByPosition):
    """As by position, but less often where the two users have less in common."""

    floor: float = Field(0.2, ge=0, le=1)
    """The chance for a candidate with nothing in common, relative to a perfect match."""

    @abstractmethod
    def affinity(self, model: Present, links: Links) -> Array:
        """From 0 to 1 for each link."""

    def choose(self, model: Present, lists: Lists) -> Array:
        draws, chances = self._draws_and_chances(model, lists)
        # Affinity is costly, and matters only where a perfect match would be accepted.
        chosen = (draws < chances) & lists.filled
        users, places = np.nonzero(chosen)
        affinity = self.affinity(model, Links(users, lists.candidates[users, places]))
        factors = self.floor + (1 - self.floor) * affinity
        chosen[users, places] = draws[users, places] < chances[users, places] * factors
        return chosen


class ByHashtags(ByAffinity):
    """By position, and by the cosine of the hashtags that the two have posted and reposted."""

    name = "hashtag_affinity"
    needs = ("posts",)

    def affinity(self, model: Present, links: Links) -> Array:
        assert model.corpus is not None
        sizes = model.reuse(self._lengths, model.corpus)
        shared = count_shared(model.corpus.interests, links)
        return shared / (sizes[links.sources] * sizes[links.targets])

    def _lengths(self, model: Present) -> Array:
        assert model.corpus is not None
        return np.sqrt(np.maximum(np.diff(model.corpus.interests.indptr), 1))


class ByGroup(ByAffinity):
    """By position, and by whether the two users are of one group."""

    name = "group_affinity"
    needs = ("groups",)

    def affinity(self, model: Present, links: Links) -> Array:
        own, other = model.groups.codes[links.sources], model.groups.codes[links.targets]
        return (own == other) & (own >= 0)
