"""Goals about the links between communities."""

import numpy as np

from recommenders.components.errors import InputError
from recommenders.kernels.compiled import Array
from recommenders.links import Links
from recommenders.rerankers.tradeoff.goal import Goal, Plan
from recommenders.rerankers.tradeoff.outsiders import best_first
from recommenders.structure.communities import Communities
from recommenders.structure.gini import evenness_gains

# Enough that a community's new followers do not all go to one account.
_OUTSIDERS_A_COMMUNITY = 20
# Every pair of communities is priced anew for each batch of users.
_MOST_COMMUNITIES = 2000


class CommunityGoal(Goal):
    """A goal that needs two communities, and offers the most followed users of each."""

    def check(self, communities: Communities) -> None:
        if communities.count < 2:
            raise InputError(
                f"the goal {self.name} needs at least two communities, and this network has one. "
                "Give your own in the users table, or choose another goal."
            )
        if communities.count > _MOST_COMMUNITIES:
            raise InputError(
                f"the goal {self.name} takes up to {_MOST_COMMUNITIES:,} communities, and this "
                f"partition has {communities.count:,}. Merge the small ones."
            )

    def outsiders(self, plan: Plan) -> list[Array]:
        ranked = best_first(plan, plan.graph.degrees("in"))
        community = plan.communities.of_user[ranked]
        sizes = np.bincount(community, minlength=plan.communities.count)
        members = np.split(ranked[np.argsort(community, kind="stable")], sizes.cumsum()[:-1])
        return [some[:_OUTSIDERS_A_COMMUNITY] for some in members]


def expected_link_counts(plan: Plan) -> Array:
    """Entry (a, b): today's links from community a to b, plus the chances of those in lists."""
    return plan.reuse(_link_counts) + plan.total(_count_listed)


def _link_counts(plan: Plan) -> Array:
    return plan.communities.link_counts(plan.graph)


def _count_listed(plan: Plan, links: Links) -> Array:
    community, count = plan.communities.of_user, plan.communities.count
    cells = community[links.sources] * count + community[links.targets]
    counts = np.bincount(cells, links.weights, count**2).reshape(count, count)
    return counts if plan.graph.directed else counts + counts.T


def _of_cells(plan: Plan, prices: Array, users: Array, candidates: Array) -> Array:
    community = plan.communities.of_user
    prices = prices if plan.graph.directed else prices + prices.T
    return prices[community[users], community[candidates]]


class Modularity(CommunityGoal):
    """Links that cross communities more often than chance would have.

    The price is the slope of the modularity complement in the link's pair of communities.
    """

    name = "modularity"

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        counts = expected_link_counts(plan)
        out_degrees, in_degrees = counts.sum(axis=1), counts.sum(axis=0)
        links, inside, products = counts.sum(), counts.trace(), out_degrees @ in_degrees
        # M = (inside · links − products) / (links² − products).
        most = links**2 - products
        if most <= 0:
            return np.zeros(candidates.shape)
        modularity = (inside * links - products) / most
        more_products = in_degrees[:, None] + out_degrees
        above = inside + links * np.eye(len(counts)) - more_products
        slopes = (above - modularity * (2 * links - more_products)) / most
        return _of_cells(plan, -slopes / 2, users, candidates)


class CommunityGini(CommunityGoal):
    """Links between pairs of communities that have few.

    The price is what one more link in its cell adds to the community edge Gini complement.
    """

    name = "community_gini"

    def prices(self, plan: Plan, users: Array, candidates: Array) -> Array:
        counts = expected_link_counts(plan)
        between = ~np.eye(len(counts), dtype=bool)
        of_cell = evenness_gains(np.append(counts[between], counts.trace()))
        prices = np.full(counts.shape, of_cell[-1])
        prices[between] = of_cell[:-1]
        return _of_cells(plan, prices, users, candidates)
