"""Public data sets by name: downloaded once, checked and credited."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from recommenders import InputError
from recommenders.components.errors import unknown
from recommenders.components.settings import plain_name
from simulator.data.conover import converted
from simulator.data.files import opened
from simulator.data.writing import atomically


@dataclass(frozen=True)
class Download:
    url: str
    checksum: str
    """As `rows_checksum` gives it."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class NamedData:
    name: str
    summary: str
    credit: str
    files: dict[str, Download]
    """Under their keys in the [data] table."""
    directed: bool = True

    @property
    def has_posts(self) -> bool:
        return "posts" in self.files

    @property
    def checksum(self) -> str:
        return hashlib.sha256("".join(f.checksum for f in self.files.values()).encode()).hexdigest()

    def fetch(self) -> dict[str, Path]:
        """The files, ready to read."""
        folder = cache_folder() / self.name
        paths, failures = {}, []
        for key, download in self.files.items():
            try:
                paths[key] = _fetch(download, folder)
            except ConnectionError as error:
                failures.append(f"Save {download.url} as {folder / download.name} ({error}).")
        if failures:
            raise InputError(f"{self.name} could not be downloaded. " + " ".join(failures))
        if not self.has_posts:
            return paths
        return converted(paths["posts"], paths["users"], folder)


_RELISON = (
    "https://raw.githubusercontent.com/ir-uam/RELISON/48dae3fd5f62a5d3cd2c08b167893df05705c2d7"
)
_SNAP = "https://snap.stanford.edu/data"
_CONOVER = (
    "https://raw.githubusercontent.com/davidkml/pgm-polarity/"
    "46f5fc989a936c2c10b9be9c6a409d6123e8dd01/data/icwsm_polarization"
)

_ALL = [
    NamedData(
        "conover2010",
        "Political retweets and mentions of autumn 2010, with hashtags and left/right groups",
        "Data and left/right labels: Conover, Ratkiewicz, Francisco, Gonçalves, Flammini and "
        "Menczer, Political Polarization on Twitter, ICWSM 2011. Licence: CC BY-SA 3.0. The "
        "source has no original tweets: they are inferred from their retweets.",
        {
            "posts": Download(
                f"{_CONOVER}/all.edgelist",
                "b63e51f365de6bd1548a23e999523cb59d8feed7c152005be4a8fc72315d6173",
            ),
            "users": Download(
                f"{_CONOVER}/all.nodes",
                "b6463d70b83ce4c2062bf6df636a2e7f9342ff4a7ca2b3f92f89c077f3e92d96",
            ),
        },
    ),
    NamedData(
        "twitter-1month",
        "A month of weighted Twitter interactions, with test links",
        "Data: Sanz-Cruzado and Castells, RELISON: A Framework for Link Recommendation in Social "
        "Networks, SIGIR 2022. Licence: MPL-2.0, that of the repository that holds it.",
        {
            "edges": Download(
                f"{_RELISON}/data/train.txt",
                "f6e65bc07bb2e13c6bd8ba87a861edfe500532999fceece9778e9e6998f6f52b",
            ),
            "test_edges": Download(
                f"{_RELISON}/data/test.txt",
                "b796e681caccf07a232a9b6f00065cbfd4c174b4cef0d455a49dfc7858223c79",
            ),
        },
    ),
    NamedData(
        "facebook",
        "Friendships from ten Facebook ego networks",
        "Data: McAuley and Leskovec, Learning to Discover Social Circles in Ego Networks, "
        "NIPS 2012, from SNAP. Licence: none stated.",
        {
            "edges": Download(
                f"{_SNAP}/facebook_combined.txt.gz",
                "75d76513a18ce654380c2cb0607c3b9680823e9f4d9ce81a032b108f4b54ac8d",
            )
        },
        directed=False,
    ),
    NamedData(
        "collegemsg",
        "Timed private messages among students of UC Irvine in 2004",
        "Data: Panzarasa, Opsahl and Carley, Patterns and Dynamics of Users' Behavior and "
        "Interaction, JASIST 60(5), 2009, from SNAP. Licence: none stated.",
        {
            "edges": Download(
                f"{_SNAP}/CollegeMsg.txt.gz",
                "0e289d9f893922ce47ac44d6410ed06444ff990148ff8894139f056ba8f2091f",
            )
        },
    ),
]
NAMED = {named.name: named for named in _ALL}


def find_named(name: str) -> NamedData:
    for named in NAMED.values():
        if plain_name(named.name) == plain_name(name):
            return named
    raise unknown("data set", name, NAMED)


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("WEAKTIES_CACHE") or pooch.os_cache("weakties")).expanduser()


def rows_checksum(path: Path) -> str:
    """SHA-256 of the sorted rows. Copies differ in packing, comments and line ends."""
    with opened(path) as stream:
        rows = [b" ".join(line.split()) for line in stream if not line.startswith(b"#")]
    return hashlib.sha256(b"\n".join(sorted(filter(None, rows)))).hexdigest()


def _fetch(download: Download, folder: Path) -> Path:
    path = folder / download.name
    # Browsers unpack what they save, and people pack what they carry.
    for found in (
        path,
        path.with_name(path.name + ".gz"),
        path.with_name(path.name.removesuffix(".gz")),
    ):
        if found.exists():
            if rows_checksum(found) != download.checksum:
                raise InputError(
                    f"{found} is not the published data: its checksum differs. Delete it, and it "
                    f"is downloaded again from {download.url}."
                )
            return found
    import pooch
    import requests

    mirror = os.environ.get("WEAKTIES_MIRROR", "").rstrip("/")
    url = f"{mirror}/{folder.name}/{download.name}" if mirror else download.url
    print(f"Downloading {url}", file=sys.stderr)
    with atomically(path) as unfinished:
        try:
            pooch.HTTPDownloader(timeout=15)(url, unfinished, None)
            if rows_checksum(unfinished) != download.checksum:
                raise InputError
        except InputError:
            raise ConnectionError("what came has another checksum") from None
        except requests.HTTPError as error:
            raise ConnectionError(str(error).partition(" for url")[0]) from None
        except requests.RequestException:
            raise ConnectionError("no connection") from None
    return path
