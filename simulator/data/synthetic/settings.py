"""The [data.synthetic] table."""

from typing import Self

from pydantic import Field, model_validator

from recommenders.errors import InputError
from recommenders.settings import Settings

MOST_USERS = 10_000_000
MOST_LINKS = 300_000_000
MOST_POSTS = 50_000_000


class SyntheticSettings(Settings):
    """A generated population. On a real network, only the settings for posts apply."""

    users: int = Field(5000, ge=10, le=MOST_USERS)
    """The number of users."""
    links: float = Field(20, ge=0.5, le=1000)
    """How many users each follows at the start, on average."""
    communities: int = Field(12, ge=1, le=1000)
    """The number of planted communities. Their sizes are uneven."""
    mixing: float = Field(0.2, ge=0, le=1)
    """The chance that a user who looks for a stranger to follow looks beyond its community."""
    closure: float = Field(0.5, ge=0, le=1)
    """The chance that a user looks among its friends' friends instead of among strangers."""
    reciprocity: float = Field(0.1, ge=0, le=1)
    """The chance that a user first tries to follow back one of its followers."""
    posts: float = Field(2, ge=0, le=1000)
    """Original posts per user, on average. 0 gives none."""
    reposts: float = Field(0.5, ge=0, le=20)
    """Reposts per original post, on average."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.links > (self.users - 1) / 2:
            raise InputError(
                f"{self.users:,} users are too few for {self.links:g} links each. "
                f"Set links to at most {(self.users - 1) / 2:g}, or add users."
            )
        for key, most in (("links", MOST_LINKS), ("posts", MOST_POSTS)):
            if (total := self.users * getattr(self, key)) > most:
                raise InputError(f"users × {key} is {total:,.0f}; the limit is {most:,}.")
        return self
