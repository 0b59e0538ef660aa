"""A file's bytes, whatever it is packed in, and which format they are."""

import hashlib
import io
import re
import tarfile
import zipfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from xopen import xopen

from recommenders import InputError
from simulator.data.workbooks import sheet_as_text

Format = Literal["parquet", "xml", "json", "pajek", "gml", "gdf", "delimited"]

MOST_BYTES = 16 << 30
"""Of text that is read whole. Parquet and JSON Lines have no such limit."""
LONGEST_LINE = 16 << 20

_OPENING_BYTES = 1 << 16
_OPENINGS: dict[Format, bytes] = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "xml": rb"\s*<(\?xml|!--|!doctype|graphml|gexf|html)",
    "json": rb'[\s\[]*\{\s*["}]',
    "pajek": rb"(\s*%.*)*+\s*\*(vertices|network)\b",
    "gml": rb"(\s*(#|creator\b|version\b).*)*+\s*graph\s*\[",
    "gdf": rb"(\s*#.*)*+\s*nodedef>",
}
_UNREAD_NETWORKS = {
    "an adjacency list of NetworkX": rb"#.*\n# GMT \w{3} \w{3} +\d",
    "a dense, complex or skew matrix in Matrix Market's format": (
        rb"\s*%+ *MatrixMarket.*\b(array|complex|skew)"
    ),
    "UCINET's DL": rb"\s*dl[\s,]+(n[rcm]?\s*=?\s*\d|format\s*=|labels\b)",
    "NetDraw's VNA": rb"\s*\*(node|tie) (data|properties)",
    "Graphviz's DOT": (
        rb"(\s*((//|#).*|/\*(?s:.*?)\*/))*+\s*(strict\s+)?(di)?graph"
        rb'(\s+\w+|\s*".*")?\s*\{(?![\'}])'
    ),
    "Tulip's TLP": rb"\s*\(tlp\b",
    "the Trivial Graph Format": rb"1 +[a-z].*\n(\d+ .*\n)++#\s*\n\d+ +\d",
    "LEDA's format": rb"(\s*#.*)*+\s*LEDA\.GRAPH",
    "a DIMACS graph": rb"(c\b.*\n)*+p (edge|col|sp|max|min) +\d+ +\d",
    "a graph as JSON": rb'\s*\{[^{]*"(multigraph"\s*:|nodes"\s*:\s*\[|elements"\s*:\s*\{)',
    "graph6 or sparse6": rb">>(di)?(graph|sparse)6<<",
    "graph-tool's format": rb"\xe2\x9b\xbe gt",
}
_UNREAD_TABLES = {
    "packed twice": rb"\x1f\x8b",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "an SQLite database": rb"SQLite format 3\0",
    "R's own format": rb"RD[XAB]\d\n|X\n\0\0",
    "a Feather or Arrow file": rb"ARROW1\0|FEA1\0",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy, MATLAB or HDF5 file": rb"\x93NUMPY|MATLAB \d\.\d MAT|\x89HDF",
    "a Stata or SPSS file": rb"<stata_dta>|\$FL[23]@",
    "a PDF": rb"%PDF-",
    "a pointer of Git LFS, and not the data": rb"version https://git-lfs",
}
_UNREAD_ENDINGS = {
    ".adjlist": "an adjacency list",
    ".tgf": "the Trivial Graph Format",
    ".lgl": "the Large Graph Layout format",
    ".metis": "a METIS graph",
    ".##h": "UCINET's binary format",
    ".##d": "UCINET's binary format",
}
_NOT_DATA = re.compile(r"(^|/)(\.[^/]|__MACOSX|readme|licen[cs]e)", re.IGNORECASE)


def fault_at(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


class DataFile:
    """A file whose opening has been read, which tells its format. A workbook is its table."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with opened(path) as stream:
            opening = stream.read(_OPENING_BYTES) + stream.readline(LONGEST_LINE)
            if opening.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                opening = self.data = sheet_as_text(path, opening + stream.read())
        self.opening = opening.removeprefix(BOM_UTF8)
        """Its last line is whole, unless it is longer than any may be."""
        self.format = _format_of(self.opening[:_OPENING_BYTES], path)

    @cached_property
    def data(self) -> bytes:
        """The whole of a text file. Files that were joined lose each one's byte-order mark."""
        blocks, size, total = [], self.path.stat().st_size, 0
        with opened(self.path) as stream:
            # A file that is not packed comes in one block, which is then never copied.
            while max(size, total) <= MOST_BYTES and (block := stream.read(max(size, 1 << 20))):
                blocks.append(block)
                total += len(block)
        if max(size, total) > MOST_BYTES:
            limit = f"{MOST_BYTES >> 30} GiB"
            raise InputError(f"{self.path} is over the limit of {limit}. Use Parquet.")
        if (data := b"".join(blocks)).isascii():
            return data
        decoded(data, self.path)
        return data.replace(BOM_UTF8, b"")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The unpacked bytes. An archive must hold one data file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path}: no such file.")
    with path.open("rb") as file, ExitStack() as stack:
        try:
            # Given no name, xopen goes by the content. Browsers unpack files, and keep the `.gz`.
            nameless = io.BufferedReader(io.FileIO(file.fileno(), closefd=False))
            # It would take a first user like BZhang for bzip2.
            is_text = re.match(rb"BZh(?!\d1AY)", nameless.peek())
            stream = nameless if is_text else xopen(nameless, "rb", threads=0)
            yield stack.enter_context(_member(stack.enter_context(stream), path))
        except (InputError, MemoryError):
            raise
        except Exception as error:
            # Each library that unpacks or parses has errors of its own.
            raise InputError(f"{path} is cut short or not valid ({error}).") from None


def _member(stream: IO[bytes], path: Path) -> IO[bytes]:
    """An archive's data file. Any other file, a workbook too, is its own."""
    opening = stream.read(512)
    if opening.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(stream)
        names = [name for name in archive.namelist() if not name.endswith("/")]
        if "[Content_Types].xml" not in names and "content.xml" not in names:
            return archive.open(_data_file(path, names))
    stream.seek(0)
    if opening[257:262] == b"ustar":
        tar = tarfile.TarFile(fileobj=stream)
        names = [entry.name for entry in tar if entry.isfile()]
        return tar.extractfile(_data_file(path, names)) or stream
    return stream


def _data_file(path: Path, names: list[str]) -> str:
    names = [name for name in names if not _NOT_DATA.search(name)]
    # KONECT's archives call their links out.NAME.
    names = [name for name in names if PurePosixPath(name).match("out.*")] or names
    if len(names) != 1:
        raise InputError(
            f"{path} holds {len(names)} data files ({', '.join(names[:5])}). "
            "Unpack it, and name the one to read."
        )
    return names[0]


def _format_of(opening: bytes, path: Path) -> Format:
    """Told from the first bytes. The name counts only where they are not what it promises."""
    unread = (name for name, start in _UNREAD_NETWORKS.items() if re.match(start, opening, re.I))
    if name := next(unread, _UNREAD_ENDINGS.get(path.suffix.lower())):
        raise InputError(
            f"{path} is {name}, which is not read. Save the network as an edge list or GraphML."
        )
    for name, start in _UNREAD_TABLES.items():
        if re.match(start, opening):
            raise InputError(f"{path} is {name}. That is not read: give it as CSV or Parquet.")
    if opening.startswith(b"window.YTD."):
        raise InputError(f"{path} is from a personal Twitter archive: one author, and no network.")
    found = (kind for kind, start in _OPENINGS.items() if re.match(start, opening, re.IGNORECASE))
    is_named_json = {".json", ".jsonl", ".ndjson"} & {end.lower() for end in path.suffixes[-1:]}
    kind: Format | None = next(found, "json" if is_named_json else None)
    if not kind and b"\0" in opening:
        line = opening.count(b"\n", 0, opening.index(b"\0")) + 1
        raise fault_at(path, line, "this is not UTF-8 text: it has a NUL byte. Save it as UTF-8.")
    return kind or "delimited"


def decoded(data: bytes, path: Path, first_line: int = 1) -> str:
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        if error.reason == "unexpected end of data":
            raise fault_at(path, line, "the file is cut short, inside a character.") from None
        raise fault_at(path, line, "this is not UTF-8 text. Save the file as UTF-8.") from None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
