"""Loading files, beside the least that it could take: pyarrow parsing them and encoding the ids."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks.job import Job, Work
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings

_IDS = {"edges": ["source", "target"], "posts": ["post_id", "user", "repost_of", "repost_of_user"]}
_FIRST_TIME = 1_600_000_000


def _popular(random: np.random.Generator, among: int, count: int, prefix: str) -> pa.Array:
    """Names of which a few are drawn often, and most seldom."""
    drawn = random.permutation(among)[(among * random.random(count) ** 3).astype(int)]
    return pc.utf8_replace_slice(pa.array(drawn).cast(pa.string()), 0, 0, prefix)


def _links(count: int) -> pa.Table:
    random = np.random.default_rng(0)
    ends = {end: _popular(random, count // 10, count, "") for end in _IDS["edges"]}
    return pa.table(ends | {"timestamp": _FIRST_TIME + random.integers(10**7, size=count)})


def _posts(count: int) -> pa.Table:
    """Half are reposts. Each has two hashtags, and a fifth of the originals a mention."""
    random = np.random.default_rng(0)
    ids = pa.array(10**18 + np.cumsum(random.integers(1, 10**9, count))).cast(pa.string())
    users, is_original = _popular(random, count // 5, count, "user"), random.random(count) < 0.5
    reposted = pa.array(random.choice(np.flatnonzero(is_original), count), mask=is_original)
    tags = [_popular(random, count // 20, count, "tag") for _ in range(2)]
    silent = ~is_original | (random.random(count) > 0.2)
    times = _FIRST_TIME + np.sort(random.integers(10**7, size=count))
    columns = {
        "post_id": ids,
        "user": users,
        "timestamp": pa.array(times, pa.timestamp("s", "UTC")),
        "repost_of": ids.take(reposted),
        "repost_of_user": users.take(reposted),
        "hashtags": pc.binary_join_element_wise(*tags, " "),
        "mentions": users.take(pa.array(random.integers(count, size=count), mask=silent)),
    }
    return pa.table(columns)


def _written(key: str, count: int, name: str) -> Path:
    table = _links(count) if key == "edges" else _posts(count)
    if name.endswith(".parquet"):
        pyarrow.parquet.write_table(table, name)
    else:
        pyarrow.csv.write_csv(table, name, pyarrow.csv.WriteOptions(quoting_style="none"))
    return Path(name)


def _load(key: str, write: Callable[[], Path]) -> Work:
    return partial(load_population, DataSettings.model_validate({key: write()}))


def _parse_and_encode(key: str, write: Callable[[], Path], lists: tuple[str, ...] = ()) -> Work:
    path = write()
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(_IDS[key], pa.string()))

    def work() -> object:
        if path.suffix == ".parquet":
            table = pyarrow.parquet.read_table(path)
        else:
            table = pyarrow.csv.read_csv(path, convert_options=as_text)
        items = [pc.list_flatten(pc.ascii_split_whitespace(table[column])) for column in lists]
        return [pc.dictionary_encode(ids) for ids in [*table.select(_IDS[key]).columns, *items]]

    return work


def _tweets(count: int) -> Path:
    """As API v1.1 gives them: about 3 kB each, most of which is of no use here."""
    path, unused = Path("tweets.jsonl"), {f"field_{n}": "x" * 40 for n in range(25)}
    with path.open("w") as file:
        for n in range(count):
            user, other = (
                {"id_str": str(i % 9973), "screen_name": f"u{i % 9973}"} for i in (n, 7 * n)
            )
            entities = {"hashtags": [{"text": f"tag{n % 997}"}], "user_mentions": [other]}
            tweet = {"id_str": str(10**18 + n), "user": user | unused, "entities": entities}
            print(
                json.dumps(tweet | unused | {"created_at": "Wed Oct 10 20:19:24 +0000 2018"}),
                file=file,
            )
    return path


def _parse_lines(write: Callable[[], Path]) -> Work:
    path = write()

    def work() -> object:
        with path.open() as file:
            return sum(len(json.loads(line)) for line in file)

    return work


def _job(name: str, key: str, count: int, file: str, *lists: str) -> Job:
    write = partial(_written, key, count, file)
    encoded = ", ".join(["ids", *lists])
    rival = f"pyarrow, parse and encode {encoded}", partial(_parse_and_encode, key, write, lists)
    return Job(
        f"read {name}", partial(_load, key, write), rival=rival, repeats=3, large=count > 10**6
    )


JOBS = [
    _job("1M links, CSV", "edges", 10**6, "links.csv"),
    _job("10M links, CSV", "edges", 10**7, "links.csv"),
    _job("10M links, Parquet", "edges", 10**7, "links.parquet"),
    _job("1M posts, CSV", "posts", 10**6, "posts.csv"),
    _job("1M posts, CSV, with lists", "posts", 10**6, "posts.csv", "hashtags", "mentions"),
    _job("1M posts, Parquet", "posts", 10**6, "posts.parquet"),
    Job(
        "read 200k tweets, 560 MB of API JSON Lines",
        partial(_load, "posts", partial(_tweets, 200_000)),
        rival=("json.loads alone", partial(_parse_lines, partial(_tweets, 200_000))),
        repeats=1,
        warm_up=False,
        large=True,
    ),
]
