"""The three kinds of table, and what people call their columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from recommenders import InputError
from simulator.data.settings import Columns


@lru_cache(1024)
def plain(name: str) -> str:
    """A column's name however it was typed: `Post ID` and `post_id` are both `postid`."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Layout:
    names: dict[str, str]
    """For each of our columns, the other names that it goes by, likeliest first."""
    required: tuple[str, ...]
    unnamed: tuple[str, ...] = ()
    """The order of the columns where there is no header."""
    mapped: dict[str, str | int] = field(default_factory=dict)
    """The user's own names or positions."""

    def with_mapping(self, columns: Columns) -> "Layout":
        given = columns.model_dump(exclude_none=True)
        return replace(self, mapped={role: given[role] for role in given if role in self.names})

    def named(self, header: Sequence[str]) -> dict[str, int]:
        """The position of each of our columns that the header names."""
        places = {plain(name): place for place, name in reversed(list(enumerate(header)))}
        found = {}
        for role, name in self.mapped.items():
            if isinstance(name, str) and (name in header or plain(name) in places):
                found[role] = header.index(name) if name in header else places[plain(name)]
        for role, others in self.names.items():
            for name in map(plain, [role, *others.split()]):
                if role not in found and name in places and places[name] not in found.values():
                    found[role] = places[name]
        return found

    def evidence(self, header: Sequence[str]) -> int:
        """How many columns a row names, if it is clearly a header. Otherwise 0."""
        found = self.named(header)
        return len(found) if found.keys() >= set(self.required) else 0

    def assign(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Each of our columns' position. A table without a header has "" for every name."""
        found = {
            role: place - 1
            for role, place in self.mapped.items()
            if isinstance(place, int) and place <= len(header)
        }
        found |= {
            role: place
            for role, place in self.named(header).items()
            if role not in found and place not in found.values()
        }
        for place in found.values():
            if header[place] and header.count(header[place]) > 1:
                raise InputError(f"{where} has two columns called '{header[place]}'.")
        missing = [role for role in self.required if role not in found]
        spare = [place for place in range(len(header)) if place not in found.values()]
        if not any(header):
            # A wide table of numbers is more likely a matrix than a list.
            if missing and missing == list(self.required) and (len(spare) > 4 or not self.unnamed):
                raise InputError(
                    f"{where} has {len(header)} columns, and no header that names `{missing[0]}`. "
                    f"Add one, or give positions under [data.columns], like {missing[0]} = 1."
                )
            found |= zip(self.unnamed if not found else missing, spare, strict=False)
        elif self.unnamed and not self.mapped.keys() & set(missing):
            # Columns of unknown names can be told apart only if there are just enough of them.
            spare = [place for place in spare if plain(header[place]) not in _NEVER_USERS]
            if len(spare) == len(missing):
                spare.sort(key=lambda place: _leaning(header[place]))
                found |= zip(missing, spare, strict=True)
        for role in self.required:
            if role not in found:
                raise InputError(
                    f"{where} has no column `{self.mapped.get(role, role)}`"
                    + (f", only: {listed(header, 12)}" if any(header) else "")
                    + f'. Say which it is under [data.columns], like {role} = "NAME".'
                )
        return found


def _leaning(name: str) -> int:
    """Below 0 for a name like `followers` or `source_name`, above 0 for one of a target."""
    return next((side for words, side in _SIDES.items() if re.search(words, plain(name))), 0)


def listed(names: Sequence[object], most: int = 3) -> str:
    return ", ".join(f"'{name}'" for name in names[:most]) + ", …" * (len(names) > most)


_SIDES = {
    "follower|edby|(?<!re)source|^src|^from|sender|retweeter|reposter": -1,
    "followe[ed]|target|^dst|receiver|recipient|retweeted|reposted": 2,
    "following|follows": 1,
}
_NEVER_USERS = {"", "unnamed0", "index", "id", "edgeid", "label", "group", "community"}
_NEVER_USERS |= {"item", "itemid", "movieid", "productid"}
_TIME = "time created_at datetime date ts unixts unix_time tweet_time epoch created start t year"
VERSIONS = "edit_history_tweet_ids"

EDGES = Layout(
    {
        "source": "from src source_id source_node source_user from_id from_node from_node_id "
        "from_user from_user_id follower follower_id sender ego",
        "target": "to dst tgt dest destination target_id target_node target_user to_id to_node "
        "to_node_id to_user to_user_id followee followee_id followed followed_id following "
        "follows receiver recipient alter",
        "weight": "weights w count value strength frequency rating",
        "timestamp": _TIME,
        "timeset": "time_interval interval",
        "sign": "",
        "type": "",
    },
    required=("source", "target"),
    unnamed=("source", "target", "third", "fourth"),
)
POSTS = Layout(
    {
        "post_id": "tweet_id status_id id_str id",
        "user": "user_id author_id author username screen_name user_screen_name handle",
        "timestamp": _TIME,
        "repost_of": "referenced_tweets.retweeted.id retweet_of retweeted_status_id "
        "retweet_status_id retweeted_tweet_id retweet_tweetid retweeted_id retweet_id",
        "repost_of_user": "retweeted_user_id retweet_user_id retweeted_status_user_id "
        "retweeted_user retweeted_username retweet_screen_name",
        "hashtags": "entities.hashtags hashtag tags",
        "mentions": "entities.mentions user_mentions mentions_user_id mention",
        "text": "full_text tweet_text tweet content",
        VERSIONS: "",
        # Ids beside their handles, which is how text names a user.
        "author.username": "username screen_name user_screen_name handle",
        "retweeted_username": "retweet_screen_name",
        "in_reply_to_user_id": "",
        "in_reply_to_username": "in_reply_to_screen_name",
        "quoted_user_id": "",
        "quoted_username": "",
    },
    required=("user",),
)
CONTENT = ("hashtags", "text", "mentions", "repost_of", "repost_of_user")
"""A table of posts has at least one of these."""
USERS = Layout(
    {
        "user": "user_id id node node_id username screen_name name label",
        "group": "",
        "community": "community_id modularity_class cluster",
    },
    required=("user",),
    unnamed=("user",),
)
NODES = Layout({"group": "", "community": ""}, required=())
