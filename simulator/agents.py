"""The users. Agents decide; kernels compute.

A default decision reads the agent's row of a result that was computed for everyone. The model
therefore calls a decision only on agents whose class overrides it.
"""

import gc
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import mesa
import pandas as pd
import scipy.sparse as sp

from simulator.diffusion.spread import row_items

if TYPE_CHECKING:
    from simulator.model import SocialNetwork


class UserAgent(mesa.Agent):
    """One user. Override `accept`, `publish` or `repost` to change what it does."""

    model: "SocialNetwork"

    def __init__(self, model: "SocialNetwork", index: int) -> None:
        super().__init__(model)
        self.index = index
        """This user's row in the model's arrays."""

    def accept(self) -> Iterable[Hashable]:
        """Which of `recommendations` to follow. By default, as the acceptance rule has it."""
        row = self.model.lists.candidates[self.index]
        return self.model.labels[row[self.model.inclined[self.index]]].tolist()

    def publish(self) -> Iterable[Hashable]:
        """The ids of its own posts that go out at this step. By default, all that are due."""
        return self._due_posts(self.model.corpus.by_author) if self.model.corpus else []

    def repost(self) -> Iterable[Hashable]:
        """The ids of the posts that it passes on if they reach it. By default, its real reposts."""
        return self._due_posts(self.model.corpus.by_reposter) if self.model.corpus else []

    @property
    def label(self) -> Hashable:
        """Its id in the data."""
        return self.model.labels[self.index]

    @property
    def group(self) -> str | None:
        code = self.model.groups.codes[self.index]
        return self.model.groups.categories[code] if code >= 0 else None

    @property
    def community(self) -> str:
        return self.model.communities.names[self.model.communities.of_user[self.index]]

    @property
    def followees(self) -> list[Hashable]:
        return self.model.labels[row_items(self.model.graph.follows, self.index)].tolist()

    @property
    def followers(self) -> list[Hashable]:
        return self.model.labels[row_items(self.model.graph.followers, self.index)].tolist()

    @property
    def recommendations(self) -> list[Hashable]:
        """This step's list, best first."""
        row = self.model.lists.candidates[self.index]
        return self.model.labels[row[row >= 0]].tolist()

    @property
    def accepted(self) -> list[Hashable]:
        """What it accepted of this step's list."""
        row = self.model.lists.candidates[self.index]
        return self.model.labels[row[self.model.accepted[self.index]]].tolist()

    @property
    def known_hashtags(self) -> set[str]:
        """The hashtags of its own posts."""
        spread = self.model.spread
        return spread.known_hashtags(self.index) if spread else set()

    def timeline(self) -> pd.DataFrame:
        """The posts that it read when posts last spread, with the hashtags that were new to it."""
        if self.model.spread is None:
            columns = ["post_id", "author", "heard_from", "reposted", "hashtags", "new"]
            return pd.DataFrame(columns=columns)
        return self.model.spread.timeline(self.index)

    def _due_posts(self, by_user: sp.csr_array) -> list[Hashable]:
        corpus, due = self.model.corpus, self.model.due
        if corpus is None or due is None:
            return []
        posts = row_items(by_user, self.index)
        return corpus.id_array[posts[due.published[posts]]].tolist()


def create_agents(model: "SocialNetwork", kind: type[UserAgent]) -> list[UserAgent]:
    """One for each user, in order."""
    # Python would search the growing heap for garbage over and over, and find none.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return [kind(model, index) for index in range(len(model.labels))]
    finally:
        if was_collecting:
            gc.enable()
        # Mesa 3.3 would keep every model alive through this table.
        getattr(mesa.Agent, "_ids", {}).pop(model, None)
