"""Each kind of table: the roles that its columns play, and which column plays which."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from recommenders import InputError
from simulator.data.settings import Columns
from simulator.data.tabular.layouts import place_of, plain, recognise


@dataclass(frozen=True)
class Schema:
    kind: str
    names: dict[str, str]
    """Each role's usual names besides its own. Those after a `/` count only without the others."""
    required: tuple[str, ...] = ()
    unnamed: tuple[str, ...] = ()
    """The order of the columns where there is no header."""
    mapped: dict[str, str | int] = field(default_factory=dict)
    """The user's own names or positions. "" says that no column plays the role."""

    def with_mapping(self, columns: Columns) -> "Schema":
        given = columns.model_dump(exclude_none=True)
        if self.kind in ("reposts", "mentions"):
            # A position is one in the posts.
            given = {role: name for role, name in given.items() if isinstance(name, str)}
        return replace(self, mapped={role: given[role] for role in given if role in self.names})

    def candidates(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The columns that could play each role: by the user's word, the tool's, or their names."""
        found: dict[str, list[int]] = {}
        mapped = {role: name for role, name in self.mapped.items() if isinstance(name, str)}
        for role, name in self.mapped.items():
            if isinstance(name, int) and name <= len(header):
                found[role] = [name - 1]
        told = [*mapped.items()]
        for role, names in recognise(self.kind, header).columns.items():
            told += [(role, name) for name in names.split() or [""]]
        for role, name in told:
            place = place_of(name, header) if name else None
            if role not in found and not name:
                found[role] = []
            elif role not in found and place is not None and [place] not in found.values():
                found[role] = [place]
        plains = list(map(plain, header))
        found = {role: [] for role in _OF_TOOLS_ALONE} | found
        for role, others in self.names.items():
            taken = {places[0] for places in found.values() if len(places) == 1}
            spare = [place for place in range(len(header)) if place not in taken]
            matches = [[place for place in spare if header[place] == role]]
            matches += [[at for at in spare if plains[at] in tier] for tier in _tiers(role, others)]
            found.setdefault(role, next(filter(None, matches), []))
        # Without ids, users go by their handles.
        for stand_in in ("handle", "label"):
            if found.get("user") == [] and found.get(stand_in):
                found["user"] = found[stand_in]
        return {role: found[role] for role in self.names if found[role]}

    def evidence(self, header: Sequence[str]) -> int:
        """How many columns a row names, if it is clearly a header. Otherwise 0."""
        by_name = {role: name for role, name in self.mapped.items() if isinstance(name, str)}
        found = replace(self, mapped=dict(by_name)).candidates(header)
        return len(found) if found.keys() >= set(self.required) else 0

    def assign(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Each role's column. A table without a header has "" for every name."""
        found = self.candidates(header)
        times = {plain(header[place]): place for place in found.get("timestamp", ())}
        if times.keys() == {"date", "time"}:
            found |= {"timestamp": [times["date"]], "time_of_day": [times["time"]]}
        has_month = "month" in map(plain, header) and "timestamp" not in self.mapped
        if times.keys() == {"year"} and has_month:
            raise InputError(f"{where} has its dates in several columns. Join them into one.")
        _refuse_rivals(found, header, where)
        places = {role: rivals[0] for role, rivals in found.items()}
        missing = [role for role in self.required if role not in places]
        spare = [place for place in range(len(header)) if place not in places.values()]
        if not any(header):
            # A wide table of numbers is more likely a matrix than a list.
            if missing and missing == list(self.required) and (len(spare) > 4 or not self.unnamed):
                raise InputError(
                    f"{where} has {len(header)} columns, and no header that names `{missing[0]}`. "
                    f"Add one, or give positions under [data.columns], like {missing[0]} = 1."
                )
            places |= zip(self.unnamed if not places else missing, spare, strict=False)
        elif self.unnamed and not self.mapped.keys() & set(missing):
            # Columns of unknown names can be told apart only if there are just enough of them.
            spare = [at for at in spare if not re.fullmatch(_NEVER_USERS, plain(header[at]))]
            if len(spare) == len(missing):
                spare.sort(key=lambda place: _leaning(header[place]))
                places |= zip(missing, spare, strict=True)
        for role in self.required:
            if role in places:
                continue
            if self.kind != "posts" and (tool := recognise("posts", header).name):
                raise InputError(f"{where} holds posts, from {tool}. Give it as `posts`.")
            raise InputError(
                f"{where} has no column `{self.mapped.get(role) or role}`"
                + (f", only: {listed(header, 12)}" if any(header) else "")
                + f'. Say which it is under [data.columns], like {role} = "NAME".'
            )
        return places


@cache
def _tiers(role: str, others: str) -> list[set[str]]:
    return [set(map(plain, tier.split())) for tier in [role, *others.split("/")]]


def _refuse_rivals(found: dict[str, list[int]], header: Sequence[str], where: str) -> None:
    rivals: dict[str, list[str]] = {}
    for role, places in found.items():
        names = [header[place] for place in places]
        if names[0] and header.count(names[0]) > 1:
            raise InputError(f"{where} has two columns called '{names[0]}'.")
        if len(names) > 1 and role in Columns.model_fields and names not in rivals.values():
            rivals[role] = names
    if rivals:
        raise InputError(f"{where}: more than one column could play one role. {choices(rivals)}")


def choices(columns: dict[str, list[str]]) -> str:
    """The table to paste into a scenario, with each role's first column chosen."""
    lines = ["Say which is right, in the scenario or with --set:", "[data.columns]"]
    for role, names in columns.items():
        first, *others = (json.dumps(name, ensure_ascii=False) for name in names)
        lines.append(f"{role} = {first}" + (f"  # or {', '.join(others)}" if others else ""))
    return "\n".join(lines)


def _leaning(name: str) -> int:
    """Below 0 for a name like `followers` or `source_name`, above 0 for one of a target."""
    return next((side for words, side in _SIDES.items() if re.search(words, plain(name))), 0)


def listed(names: Sequence[object], most: int = 3) -> str:
    return ", ".join(f"'{name}'" for name in names[:most]) + ", …" * (len(names) > most)


_SIDES = {
    "follower|edby|(?<!re)source|^src|^from|sender|retweeter|reposter": -1,
    "followe[ed]|target|^dst|receiver|recipient|retweeted|reposted|mentioned|original": 2,
    "following|follows": 1,
}
_NEVER_USERS = (
    "|unnamed0|index|(edge|item|movie|product)?id|item|label|group|community|.*(?<!ac)count"
)
_TIMES = {
    "timestamp": "time date datetime created_at created posted_at published_at tweet_created_at "
    "tweet_time tweet_date timestamp_utc created_utc unix_time unixts epoch ts / start t / year",
    "time_of_day": "",
}
_OF_TOOLS_ALONE = ("utc_offset", "whole_text", "reposted_by", "reposted_at")
"""Elsewhere, a column of such a name may mean anything."""
_POST_IDS = "tweet_id status_id id_str"
_HANDLES = "screen_name user_screen_name user_handle author_handle author_username user_username"
_ORIGINALS = (
    "retweeted_status_id_str / retweet_of retweeted_status_id retweet_status_id retweeted_tweet_id "
    "retweet_tweetid retweeted_id referenced_tweets.retweeted.id"
)

EDGES = Schema(
    "edges",
    {
        "source": "from src source_id source_node source_user from_id from_node from_node_id "
        "from_user from_user_id follower follower_id sender ego quelle von",
        "target": "to dst tgt dest destination target_id target_node target_user to_id to_node "
        "to_node_id to_user to_user_id followee followee_id followed followed_id following "
        "follows receiver recipient alter ziel nach cible",
        "weight": "weights edge_weight gewicht poids / w count value strength frequency rating",
        **_TIMES,
        "timeset": "time_interval / interval",
        "sign": "",
        "directed": "is_directed",
        "undirected": "is_undirected",
        "type": "",
        "direction": "directionality edge_type link_type",
    },
    required=("source", "target"),
    unnamed=("source", "target", "third", "fourth"),
)
POSTS = Schema(
    "posts",
    {
        "post_id": f"{_POST_IDS} / id",
        "user": "user_id_str / user_id author_id from_user_id / author from_user",
        "handle": f"{_HANDLES} / username / author from_user",
        **_TIMES,
        "repost_of": f"{_ORIGINALS} / retweet_id",
        "repost_of_user": "retweeted_user_id retweet_user_id retweeted_status_user_id",
        "repost_of_handle": "retweeted_username / retweeted_screen_name / retweet_screen_name / "
        "retweeted_status_user_screen_name / retweeted_user",
        "is_repost": "is_retweet / is_share / is_reblog / is_rt / tweet_type / post_type / "
        "referenced_tweet_type / retweet / repost / rt / type / kind / action / retweeted",
        "parent": "parent_id parent_post_id parent_tweet_id / referenced_tweet_id referenced_id",
        "hashtags": "entities.hashtags hashtag / tags",
        "mentions": "entities.mentions user_mentions mentions_user_id mentioned_users mention",
        "text": "full_text tweet_text raw_content / tweet content body",
        "versions": "edit_history_tweet_ids",
        # Further ids beside their handles, which is how text names a user.
        "author_id": "user_id_str from_user_id_str / user_id from_user_id account_id",
        "replied_user": "in_reply_to_user_id",
        "replied_handle": "in_reply_to_username / in_reply_to_screen_name",
        "quoted_user": "quoted_user_id",
        "quoted_handle": "quoted_username",
        **dict.fromkeys(_OF_TOOLS_ALONE, ""),
    },
    required=("user",),
)
CONTENT = ("hashtags", "text", "mentions", "repost_of", "repost_of_user", "repost_of_handle")
"""A table of posts has at least one of these."""
REPOSTS = Schema(
    "reposts",
    {
        "repost_of": f"{_ORIGINALS} original_id original_post_id original_tweet_id / target",
        "post_id": f"{_POST_IDS} post tweet / source",
        "user": "user_id reposter retweeter reposted_by / username screen_name",
        **_TIMES,
    },
)
MENTIONS = Schema(
    "mentions",
    {
        "post_id": f"{_POST_IDS} post tweet / source / id",
        "mentions": "mention mentioned mentioned_user mentioned_user_id / user user_id target / "
        "username screen_name",
    },
    required=("post_id", "mentions"),
)
USERS = Schema(
    "users",
    {
        "user": "user_id node node_id / id_str / id",
        "handle": f"{_HANDLES} / username",
        "label": "name",
        "index": "id",
        "group": "",
        "community": "community_id modularity_class cluster",
    },
    required=("user",),
    unnamed=("user",),
)
NODES = Schema("nodes", {"group": "", "community": ""})
