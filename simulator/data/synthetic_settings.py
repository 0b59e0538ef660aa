"""The [data.synthetic] table."""

from typing import Self

from pydantic import Field, model_validator

from recommenders.components.errors import InputError
from recommenders.components.settings import Settings

MOST_USERS = 10_000_000
MOST_LINKS = 300_000_000
MOST_POSTS = 30_000_000
MOST_ON_POSTS = 100_000_000


class SyntheticSettings(Settings):
    """A generated population. On a real network, only `posts` and the keys after it apply."""

    users: int = Field(5000, ge=10, le=MOST_USERS)
    """The number of users."""
    links: float = Field(20.0, ge=0.5, le=1000)
    """How many users each follows at the start, on average."""
    communities: int = Field(10, ge=1, le=1000)
    """The number of planted communities. The k-th largest is 1/k the size of the largest."""
    mixing: float = Field(0.2, ge=0, le=1)
    """The chance that a user looks outside its community for its next link."""
    closure: float = Field(0.3, ge=0, le=1)
    """The chance that it looks among friends of friends before it looks among strangers."""
    reciprocity: float = Field(0.2, ge=0, le=1)
    """The chance that it first of all tries to follow back one of its followers."""
    polarisation: float = Field(0.98, ge=0.5, le=1)
    """The share of a community's users who are in the group that it leans towards."""
    posts: float = Field(2.0, ge=0, le=1000)
    """Original posts per user, on average. 0 gives none."""
    hashtags: float = Field(2.75, ge=1, le=10)
    """Hashtags per post, on average."""
    shared_hashtags: float = Field(0.6, ge=0, le=1)
    """The chance that a hashtag comes from the stock that all share, not from a community's."""
    reposts: float = Field(1.0, ge=0, le=20)
    """Reposts per post, on average."""
    outside_reposts: float = Field(0.05, ge=0, le=1)
    """The chance that a reposter is in another community and does not follow the author."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.links > (self.users - 1) / 2:
            raise InputError(
                f"{self.users:,} users are too few for {self.links:g} links each. "
                f"Set links to at most {(self.users - 1) / 2:g}, or add users."
            )
        _check_limit("users × links", self.users * self.links, MOST_LINKS)
        self.post_count(self.users)
        return self

    def changed_network_keys(self) -> list[str]:
        """The keys that a real network has no use for, and that are not at their defaults."""
        keys = list(type(self).model_fields)
        changed = self.model_dump(exclude_defaults=True)
        return [key for key in keys[: keys.index("posts")] if key in changed]

    def link_count(self, start_share: float) -> int:
        """The links of the whole history, of which `start_share` are there at the start."""
        if not 0 < start_share <= 1:
            raise InputError(f"start must be above 0 and at most 1, not {start_share:g}.")
        count = self.users * self.links / start_share
        if count > self.users * (self.users - 1):
            raise InputError(
                f"with start = {start_share:g}, each user must end with {count / self.users:,.1f} "
                f"links, but there are only {self.users:,} users. Raise start or lower links."
            )
        _check_limit("users × links / start", count, MOST_LINKS)
        return round(count)

    def post_count(self, users: int) -> int:
        """The posts of this many users, who may be a real network's."""
        count = users * self.posts
        _check_limit("users × posts", count, MOST_POSTS)
        _check_limit("users × posts × hashtags", count * self.hashtags, MOST_ON_POSTS)
        _check_limit("users × posts × reposts", count * self.reposts, MOST_ON_POSTS)
        return round(count)


def _check_limit(what: str, count: float, most: int) -> None:
    if count > most:
        raise InputError(f"{what} is {count:,.0f}; the limit is {most:,}.")
