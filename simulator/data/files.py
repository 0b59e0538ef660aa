"""A file's bytes, whatever it is packed in, and which format they are."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from recommenders import InputError
from simulator.data.workbooks import sheet_as_text

Format = Literal["parquet", "xml", "json", "pajek", "gml", "gdf", "delimited"]

MOST_BYTES = 16 << 30
"""Of text that is read whole. Parquet and JSON Lines have no such limit."""

_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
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
    "packed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "packed twice": rb"PK\x03\x04|\x1f\x8b",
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


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The unpacked bytes. An archive must hold one data file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path}: no such file.")
    with path.open("rb") as file, ExitStack() as stack:
        try:
            yield _unpacked(file, path, stack)
        except _DAMAGE as error:
            line = 1
            with suppress(*_DAMAGE):
                file.seek(0)
                for _ in _unpacked(file, path, stack):
                    line += 1
            raise fault_at(path, line, f"the file is cut short or damaged ({error}).") from None


def _unpacked(file: IO[bytes], path: Path, stack: ExitStack) -> IO[bytes]:
    opening = _peek(file)
    for magic, library in _COMPRESSIONS.items():
        if re.match(magic, opening):
            file = stack.enter_context(library.open(file))
            opening = _peek(file)
    if opening.startswith(b"\xd0\xcf\x11\xe0"):
        return io.BytesIO(sheet_as_text(path, file.read()))
    if opening.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        names = [name for name in archive.namelist() if not name.endswith("/")]
        if "[Content_Types].xml" in names or "content.xml" in names:
            file.seek(0)
            return io.BytesIO(sheet_as_text(path, file.read()))
        try:
            return stack.enter_context(archive.open(_data_file(path, names)))
        except RuntimeError as error:
            raise InputError(f"{path}: {error}. Unpack it first.") from None
    if opening[257:262] == b"ustar":
        tar = stack.enter_context(tarfile.TarFile(fileobj=file))
        names = [entry.name for entry in tar if entry.isfile()]
        return tar.extractfile(_data_file(path, names)) or file
    return file


def _peek(file: IO[bytes]) -> bytes:
    opening = file.read(512)
    file.seek(0)
    return opening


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


def format_of(path: Path) -> Format:
    """Told from the first bytes. The name counts only where they are not what it promises."""
    with opened(path) as stream:
        opening = stream.read(1 << 16).removeprefix(BOM_UTF8)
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


def read_bytes(path: Path) -> bytes:
    """The whole of a text file, without its byte-order mark."""
    blocks: list[bytes] = []
    with opened(path) as stream:
        stream.seek(len(BOM_UTF8) * (stream.read(len(BOM_UTF8)) == BOM_UTF8))
        # A file that is not packed comes in one block, which is then never copied.
        size, total = path.stat().st_size, 0
        while max(size, total) <= MOST_BYTES and (block := stream.read(max(size, 1 << 20))):
            blocks.append(block)
            total += len(block)
    if max(size, total) > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES >> 30} GiB. Use Parquet.")
    return b"".join(blocks)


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
