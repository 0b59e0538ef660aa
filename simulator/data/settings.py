"""The scenario's [data] table."""

import re
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from recommenders.components.errors import InputError
from recommenders.components.settings import Settings
from simulator.data.named import find_named
from simulator.data.synthetic_settings import SyntheticSettings

Column = str | int | None


class Columns(Settings):
    """What your files call our columns: a name, a position counted from 1, or "" for none."""

    source: Column = None
    """In a network: who follows."""
    target: Column = None
    """In a network: who is followed."""
    weight: Column = None
    """In a network: the link's weight."""
    timestamp: Column = None
    """When a link was made, or a post written."""
    time_of_day: Column = None
    """The time, where `timestamp` holds only the date."""
    post_id: Column = None
    """The post's own id."""
    user: Column = None
    """The post's author, and the id in the users table."""
    handle: Column = None
    """The name by which text mentions that user, where `user` is an id."""
    is_repost: Column = None
    """Whether the row is a repost: true or false, or a word like `retweet`, `share` or `reply`."""
    repost_of: Column = None
    """The id of the post that this one reposts."""
    repost_of_user: Column = None
    """The author of the post that this one reposts."""
    hashtags: Column = None
    """The post's hashtags."""
    mentions: Column = None
    """The users that the post mentions."""
    text: Column = None
    """The post's text, for hashtags and mentions where no column has them."""
    group: Column = None
    """The column of the users table, or the node attribute, that holds a user's group."""
    community: Column = None
    """The column of the users table, or the node attribute, that holds a user's community."""


class DataSettings(Settings):
    """Where the users, links and posts come from. With no source, they are generated."""

    posts: Path | None = None
    """A table of posts, or what a platform's API or a collecting tool wrote."""
    reposts: Path | None = None
    """A table beside `posts` of which post, or which user, reposts which post."""
    mentions: Path | None = None
    """A table beside `posts` of which post mentions which user."""
    edges: Path | None = None
    """The network, as an edge list or a graph file. Without it, the posts' interaction network."""
    test_edges: Path | None = None
    """Links that really formed later, for accuracy."""
    users: Path | None = None
    """A table of `user`, with its `group`, `community` or `handle`."""
    dataset: str | None = None
    """A named data set, downloaded on first use."""
    synthetic: SyntheticSettings | None = None
    """A generated population or, beside a real network, generated posts."""
    directed: bool | None = None
    """Whether links have a direction. Unset: what the file or data set says, else true."""
    start: float | datetime | None = None
    """A share of the link events, or a date (UTC): before it the starting network, after it the
    real future. Unset: 1.0, or 0.8 for a generated network."""
    seed: int | None = Field(None, ge=0)
    """The seed of a random cut and of generated data. Unset: the run's, so each replicate of a
    sweep has its own."""
    ignore_times: bool = False
    """Drop the links' times, so that `start` cuts them at random."""
    ignore_hashtags: tuple[str, ...] = ()
    """Hashtags to take off every post, such as the one that the data was collected by."""
    columns: Columns = Columns()
    """What your files call our columns."""
    third_column: Literal["auto", "weight", "time", "ignore"] = "auto"
    """An edge list's unnamed third column. `auto`: a time if all are dates or at least 10⁸."""
    header: bool | None = None
    """Whether an edge list's first row names its columns. Unset: told from the row itself."""
    whole_ids: bool = False
    """Take each id as it is, even if it looks like a list of users or another kind of name."""
    positive_only: bool = False
    """Drop the links whose weight or sign is 0 or less, as in a network of trust and distrust."""
    day_first: bool | None = None
    """Whether 01/02/2024 is 1 February. Unset: told from the other dates, or else refused."""
    handles: bool = False
    """Name the users of tweets by their handles instead of their ids, to match other files."""
    allow_loss: bool = False
    """Go on even where most of a file's rows, reposts or mentions have to be dropped."""

    @field_validator("dataset")
    @classmethod
    def _check_dataset(cls, name: str | None) -> str | None:
        return None if name is None else find_named(name).name

    @field_validator("ignore_hashtags", mode="before")
    @classmethod
    def _read_hashtags(cls, given: Any) -> Any:
        """`--set` needs no quotes, so `[a,b]` arrives as text, and `2020` as a number."""
        if isinstance(given, str | int):
            given = re.findall(r"[^\s,;\[\]]+", str(given))
        return tuple(map(str, given)) if isinstance(given, list | tuple) else given

    @field_validator("columns")
    @classmethod
    def _check_positions(cls, columns: Columns) -> Columns:
        for role, column in columns:
            if isinstance(column, int) and column < 1:
                raise InputError(f"positions count from 1, but {role} is {column}.")
        return columns

    @field_validator("start", mode="before")
    @classmethod
    def _read_start(cls, start: Any) -> float | datetime | None:
        if start is None:
            return None
        value = start
        if isinstance(start, str):
            try:
                value = float(start)
            except ValueError:
                try:
                    value = datetime.fromisoformat(start.strip())
                except ValueError:
                    value = None
        if isinstance(value, datetime):
            return value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=UTC)
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 < value <= 1:
            return float(value)
        raise InputError(
            f"must be a share above 0 and at most 1, or a date like 2010-10-20, not {start!r}."
        )

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.dataset and self.edges:
            raise InputError("`dataset` and `edges` both give the network. Keep one.")
        if self.synthetic and self.posts:
            raise InputError("`posts` and [data.synthetic] both give the posts. Keep one.")
        if self.dataset and find_named(self.dataset).has_posts and (self.posts or self.synthetic):
            raise InputError(
                f"{self.dataset} has its own posts. Leave out `posts` and [data.synthetic]."
            )
        return self

    def seeded(self, seed: int) -> Self:
        """With this seed, unless it has one of its own."""
        return self.model_copy(update={"seed": seed}) if self.seed is None else self

    def files(self) -> dict[str, Path]:
        """The path of each input that is given, by its key."""
        return {key: value for key, value in self if isinstance(value, Path)}
