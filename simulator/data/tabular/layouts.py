"""The layouts of known tools' tables, which are listed in layouts.toml."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    """Without a name, that of a table from no known tool."""

    name: str = ""
    header: str = ""
    without: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    original: str = ""
    """The key under which a repost's JSON holds the whole post that it reposts."""
    id_prefix: str = ""
    """What is put before each id, so that spreadsheets do not round it."""
    has_whole_lists: bool = False
    """Whether the platform lists a post's hashtags and mentions, so that an empty list is final."""
    has_cut_hashtags: bool = False
    """Whether they may be those of a shortened text, so that the whole text is searched too."""
    has_html: bool = False
    has_self_links: bool = False
    """Whether a user's own posts are written as links to itself."""


LAYOUTS = {
    kind: [Layout(name, **entry) for name, entry in entries.items()]
    for kind, entries in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text("utf-8")
    ).items()
}


@lru_cache(1024)
def plain(name: str) -> str:
    """A column's name however it was typed: `Post ID` and `post_id` are both `postid`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def place_of(name: str, header: Sequence[str]) -> int | None:
    """Where a column is, by its exact name or else however it was typed."""
    if name in header:
        return header.index(name)
    return next((place for place, each in enumerate(header) if plain(each) == plain(name)), None)


def recognise(kind: str, header: Sequence[str]) -> Layout:
    if {"post_id", "user"} <= set(header):
        # Whatever tool the other columns are from, the table has been given our names.
        return Layout()
    # A dot or a `#` in a tool's name counts: `user.id` is not `user_id`.
    names = {*map(plain, header), *(name.casefold().replace(" ", "") for name in header)}

    def has(wanted: str) -> bool:
        return any((n if re.search("[.#]", n) else plain(n)) in names for n in wanted.split("|"))

    fitting = [
        layout
        for layout in LAYOUTS.get(kind, ())
        if all(map(has, layout.header.split())) and not any(map(has, layout.without.split()))
    ]
    return max(fitting, key=lambda layout: len(layout.header.split()), default=Layout())
