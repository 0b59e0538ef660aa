"""Every reader, beside a library: NetworkX, or the bare parsing of the same file."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

from benchmarks.files import WRITERS
from benchmarks.inputs import SIZES, TABLES, command, on, stored
from benchmarks.job import DATA, Job, Work
from simulator.data.inspecting import describe
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings

Reader = Callable[[Path], object]

_IDS = ["source", "target", "post_id", "user", "repost_of", "repost_of_user"]
_SMALL, _MEDIUM, _ALL = (list(SIZES)[:count] for count in (1, 2, 3))
_REAL = ["twitter_1month", "facebook", "collegemsg", "conover2010"]


def _ours(path: Path) -> object:
    if path.name.startswith("users"):
        return describe(DataSettings(users=path))
    key = "posts" if path.name.startswith("posts") else "edges"
    return load_population(DataSettings.model_validate({key: path}))


def _csv(path: Path, delimiter: str = ",") -> pa.Table:
    return pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(_IDS, pa.string())),
    )


def _pyarrow(parse: Callable[[Path], pa.Table]) -> tuple[str, Reader]:
    def read(path: Path) -> object:
        table = parse(path)
        return [pc.dictionary_encode(table[name]) for name in _IDS if name in table.column_names]

    return "pyarrow, parse and encode ids", read


def _json_loads(path: Path) -> object:
    with path.open() as file:
        return sum(len(json.loads(line)) for line in file)


_CSV, _JSON = _pyarrow(_csv), ("json.loads alone", _json_loads)
_FORMATS: dict[str, tuple[list[str], tuple[str, Reader] | None]] = {
    "links.csv": (_ALL, _CSV),
    "links, named users.csv": (_ALL, _CSV),
    "links.csv.gz": (_MEDIUM, _CSV),
    "links, some comments.csv": (_MEDIUM, None),
    "links.parquet": (_ALL, _pyarrow(pyarrow.parquet.read_table)),
    "links.txt": (_MEDIUM, _pyarrow(partial(_csv, delimiter=" "))),
    "links, from NetworkX.txt": (_MEDIUM, ("NetworkX", nx.read_edgelist)),
    "links.jsonl": (_MEDIUM, _pyarrow(pyarrow.json.read_json)),
    "links, Jetstream.jsonl": (_SMALL, _JSON),
    "links.graphml": (_MEDIUM, ("NetworkX", nx.read_graphml)),
    "links.gexf": (_MEDIUM, ("NetworkX", nx.read_gexf)),
    "links.gml": (_SMALL, ("NetworkX", nx.read_gml)),
    "links.net": (_MEDIUM, ("NetworkX", nx.read_pajek)),
    "posts.csv": (_ALL, _CSV),
    "posts.parquet": (_ALL, _pyarrow(pyarrow.parquet.read_table)),
    "posts.jsonl": (_MEDIUM, _pyarrow(pyarrow.json.read_json)),
    "posts, text only.jsonl": (_MEDIUM, None),
    "posts, twarc.csv": (_MEDIUM, None),
    "posts, Twitter v1.1.jsonl": (_MEDIUM, _JSON),
    "posts, Twitter v2.jsonl": (_MEDIUM, _JSON),
    "posts, Jetstream.jsonl": (_MEDIUM, _JSON),
    "users.csv": (_ALL, _CSV),
}


def _file(name: str, size: str) -> Path:
    return stored(f"{size}/{name}", partial(WRITERS[name], SIZES[size]))


def _reading(read: Reader, name: str, size: str) -> Work:
    return partial(read, _file(name, size))


def _jobs(name: str, sizes: list[str], rival: tuple[str, Reader] | None) -> list[Job]:
    """What Python parses line by line runs once, and beside its rival only where it is small."""
    title, ours = f"read {name}", partial(_reading, _ours, name)
    other = rival and (rival[0], partial(_reading, rival[1], name))
    if rival is None or rival[0].startswith("pyarrow"):
        return on(sizes, title, ours, other)
    once = partial(on, name=title, prepare=ours, repeats=1, warm_up=False)
    return once(_SMALL, rival=other) + once(sizes[1:])


def _inspect(name: str, data: str) -> Work:
    if data in SIZES:
        return command("inspect", _file(name, data))
    return command("inspect", TABLES[data].get("edges") or TABLES[data]["posts"])


JOBS = [
    *(job for name, entry in _FORMATS.items() for job in _jobs(name, *entry)),
    *on(_REAL, "read", lambda data: partial(load_population, DataSettings(**TABLES[data]))),
    *(
        Job(f"read {name}", partial(partial, _ours, DATA / "formats" / name))
        for name in ("polblogs.gml", "LesMiserables.gexf", "karate.graphml", "dolphins.net")
    ),
    *on(_ALL, "weakties inspect links.csv", partial(_inspect, "links.csv"), repeats=1),
    *on(_ALL, "weakties inspect posts.csv", partial(_inspect, "posts.csv"), repeats=1),
    *on(_REAL, "weakties inspect", partial(_inspect, ""), repeats=1),
]
