"""GraphML, GEXF, GML, Pajek and GDF: each becomes a table of nodes and a table of edges.

NetworkX's readers are not enough. In XML they refuse mixed directions and lose GEXF 1.3's times.
In GML they refuse repeated edges, Netzschleuder's `_pos` and igraph's `NaN`, and read 1e-05 as 1.
In Pajek they take edges after arcs for arcs, and merge the nodes that share a label.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import pandas as pd

from recommenders import InputError
from simulator.data.files import decoded, fault_at, opened, read_bytes
from simulator.data.networks.edges import TWO_MODE

MOST_VERTICES = 10_000_000

Record = tuple[int, dict[Any, Any]]
"""A node's or an edge's line in the file, or else 0, and its values."""

_OWN_COLUMNS = {"node": ("id",), "edge": ("source", "target", "directed")}
_GEXF_TIMES = ("start", "startopen", "end", "endopen", "timestamp", "timestamps", "intervals")
# A key with its value, or else a comment, a closing bracket or something stray.
_GML_ENTRY = re.compile(
    r'\s*+(?:([^\s\[\]"#][^\s\[\]"]*+)\s*+(?:#.*\s*)*+("[^"]*"?|\[|[^\s\[\]"]+)|#.*|(\]|\S+))'
)
_GDF_CELL = re.compile(r"""\s*(?:"(.*?)"|'(.*?)'|([^,]*?))\s*,""")


@dataclass
class GraphFile:
    """A node has an `id`. An edge has a `source`, a `target`, and may say if it is `directed`."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    directed: bool = False
    """Of the edges that do not say."""
    labelled: bool = False
    """Whether the format's ids are only for its own use, and labels name the nodes."""
    last_time: str = ""


def frame_of(records: list[Record]) -> pd.DataFrame:
    lines = [line for line, _ in records]
    return pd.DataFrame([values for _, values in records], lines, dtype=object)


def read_xml(path: Path) -> GraphFile:
    """GraphML and GEXF differ in how they spell attributes and direction, and in little else."""
    records: dict[str, list[Record]] = {"node": [], "edge": []}
    titles: dict[str, dict[str | None, str]] = {"node": {}, "edge": {}}
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    for line, tag, element in _elements(path):
        if tag in records:
            records[tag].append((line, defaults[tag] | _values(element, tag, titles[tag])))
            element.clear()
        elif tag in ("key", "attributes"):
            owner = element.get("for", element.get("class", "all"))
            for kind in records if owner == "all" else records.keys() & {owner}:
                for key in [element] if tag == "key" else element:
                    title = key.get("attr.name") or key.get("title") or key.get("id", "")
                    titles[kind][key.get("id")] = title
                    if default := key.findtext("{*}default"):
                        defaults[kind][title] = default
        elif tag == "hyperedge":
            raise fault_at(path, line, "a hyperedge is no link between two users.")
    graphs = element.findall("{*}graph")
    if tag not in ("graphml", "gexf"):
        raise InputError(f"{path} is XML with the root <{tag}>. Only GraphML and GEXF are read.")
    if len(graphs) != 1:
        raise InputError(f"{path} holds {len(graphs)} graphs. It must hold one.")
    graph, unsaid = graphs[0], "undirected" if tag == "gexf" else "directed"
    direction = graph.get("edgedefault", graph.get("defaultedgetype", unsaid))
    nodes, edges = map(frame_of, records.values())
    return GraphFile(nodes, edges, direction.lower() == "directed", False, graph.get("end", ""))


def _elements(path: Path) -> Iterator[tuple[int, str, Element]]:
    """Each element as it closes, and so the root last, with its line and its tag."""
    parser: Any = XMLPullParser()
    line = 1
    with opened(path) as stream:
        try:
            for text in chain(iter(partial(stream.readline, 1 << 16), b""), [b""]):
                if text:
                    parser.feed(text)
                else:
                    parser.close()
                for *_, element in parser.read_events():
                    yield line, element.tag.rpartition("}")[2], element
                line += text.endswith(b"\n")
        except (ParseError, LookupError, ValueError) as error:
            raise fault_at(path, line, f"the XML is cut short or not valid ({error}).") from None


def _values(element: Element, kind: str, titles: dict[str | None, str]) -> dict[str, Any]:
    values: dict[str, Any] = dict(element.attrib)
    spells = []
    if kind == "edge":
        values.pop("id", None)
        if "type" in values:
            values["directed"] = values.pop("type")
        if times := {key: values.pop(key) for key in _GEXF_TIMES if key in values}:
            spells.append(_timeset(times))
    for part in element.iter():
        tag = part.tag.rpartition("}")[2]
        if tag in ("data", "attvalue"):
            key = part.get("key") or part.get("for") or part.get("id", "")
            title = titles.get(key, key)
            title += " attribute" * (title in _OWN_COLUMNS[kind])
            values[title] = part.get("value", part.text)
        elif tag in ("spell", "slice"):
            spells.append(_timeset(part.attrib))
    return values | {"start": ";".join(spells)} if spells else values


def _timeset(times: dict[str, str]) -> str:
    """GEXF's spellings of a time, as Gephi has them in its tables."""
    if moments := times.get("timestamps", times.get("timestamp")):
        return ";".join(f"[{moment}]" for moment in moments.strip("<[]> ").split(","))
    start, end = (times.get(side, times.get(f"{side}open", "")) for side in ("start", "end"))
    return times.get("intervals") or f"[{start},{end}]"


def read_gml(path: Path) -> GraphFile:
    text, directed = decoded(read_bytes(path), path).rstrip(), False
    records: dict[str, list[Record]] = {"node": [], "edge": []}
    blocks: list[tuple[str, int, dict[str, Any]]] = [("", 1, {})]
    line, counted = 1, 0
    for entry in _GML_ENTRY.finditer(text):
        key, value, mark = entry.groups()
        if value == "[":
            line, counted = line + text.count("\n", counted, entry.end()), entry.end()
            blocks.append((key.lower(), line, {}))
        elif value:
            blocks[-1][2][key] = _unescaped(value.strip('"')) if value[0] == '"' else value
        elif mark == "]" and len(blocks) > 1:
            kind, first_line, values = blocks.pop()
            if len(blocks) == 2 and kind in records:
                records[kind].append((first_line, values))
            elif len(blocks) == 1 and kind == "graph":
                directed = values.get("directed", "0") != "0"
        elif mark and (entry.end() < len(text) or len(blocks) == 1):
            line += text.count("\n", counted, entry.end())
            raise fault_at(path, line, f"{mark[:40]} is out of place in GML.")
    if len(blocks) > 1:
        line += text.count("\n", counted)
        raise fault_at(path, line, f"the file is cut short, inside `{blocks[-1][0]} [`.")
    return GraphFile(frame_of(records["node"]), frame_of(records["edge"]), directed, labelled=True)


def _unescaped(text: str) -> str:
    """Only whole entities: `&copy=1` in an address is not one."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def _lines(path: Path, comment: str) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(re.split(r"\r\n?|\n", decoded(read_bytes(path), path)), 1):
        if text.strip() and not text.lstrip().startswith(comment):
            yield line, text.strip()


def read_pajek(path: Path) -> GraphFile:
    section, size, row = "", 0, 0
    vertices: dict[str, Record] = {}
    edges: list[Record] = []
    for line, text in _lines(path, "%"):
        cells = [inner or bare for inner, bare in re.findall(r'"([^"]*)"|(\S+)', text)]
        edge = {"source": cells[0], "directed": not section.startswith("*edges")}
        if text.startswith("*"):
            # A project file goes on with other networks, and with what was computed from them.
            is_next = cells[0].lower() in ("*partition", "*vector", "*network")
            if is_next and section not in ("", "*network"):
                break
            section, row = cells[0].lower(), 0
            if section == "*vertices":
                size = _vertex_count(cells[1:], path, line)
        elif section == "*vertices":
            vertices[cells[0]] = line, dict(zip(("id", "label"), cells, strict=False))
        elif section in ("*arcs", "*edges"):
            edges.append((line, edge | _pajek_edge(cells, text)))
        elif section in ("*arcslist", "*edgeslist"):
            edges += [(line, edge | {"target": target}) for target in cells[1:]]
        elif section == "*matrix" and len(cells) == size:
            row += 1
            edges += [
                (line, edge | {"source": str(row), "target": str(place), "weight": weight})
                for place, weight in enumerate(cells, 1)
                if weight.strip("0.")
            ]
        else:
            raise fault_at(path, line, f"this row does not fit the section {section}.")
    nodes = [vertices.get(key, (1, {"id": key})) for key in map(str, range(1, size + 1))]
    return GraphFile(frame_of(nodes), frame_of(edges), labelled=True)


def _vertex_count(counts: list[str], path: Path, line: int) -> int:
    """A second count is that of the first of two kinds of vertex."""
    if not counts or not counts[0].isdecimal() or int(counts[0]) > MOST_VERTICES:
        raise fault_at(path, line, f"*Vertices must count at most {MOST_VERTICES:,}.")
    if counts[1:] and counts[1].isdecimal() and 0 < int(counts[1]) < int(counts[0]):
        raise fault_at(path, line, TWO_MODE)
    return int(counts[0])


def _pajek_edge(cells: list[str], text: str) -> dict[str, Any]:
    """A weight, drawing options like `c Blue`, and times like `[1-3,7,9-*]` may each follow."""
    edge = {"target": cells[1] if cells[1:] else None}
    if cells[2:] and not cells[2].isalpha() and not cells[2].startswith("["):
        edge["weight"] = cells[2]
    if times := re.search(r'\[([-\d*, ]+)\](?=[^"]*(?:"[^"]*"[^"]*)*$)', text):
        spans = [span.split("-") for span in times[1].replace("*", "").split(",")]
        edge["start"] = ";".join(f"[{span[0]},{span[-1]}]" for span in spans)
    return edge


def read_gdf(path: Path) -> GraphFile:
    """Two tables, in which a cell may be in either kind of quotes."""
    records: dict[str, list[Record]] = {"node": [], "edge": []}
    kind, defaults = "", {}
    for line, text in _lines(path, "# "):
        if header := re.match(r"(?i)(node|edge)def>(.*)", text):
            kind = header[1].lower()
            defaults = _gdf_columns(header[2], _OWN_COLUMNS[kind][:2])
        elif kind:
            cells = ["".join(cell) for cell in _GDF_CELL.findall(text + ",")]
            if any(cells[len(defaults) :]):
                raise fault_at(path, line, "this row has too many cells. Does one need quotes?")
            given = {name: cell for name, cell in zip(defaults, cells, strict=False) if cell}
            records[kind].append((line, defaults | given))
    return GraphFile(frame_of(records["node"]), frame_of(records["edge"]))


def _gdf_columns(header: str, ids: tuple[str, ...]) -> dict[str, str | None]:
    """Each column's default, from cells like `weight DOUBLE default 1`. The ids come first."""
    columns: dict[str, str | None] = dict.fromkeys(ids)
    for cell in header.split(",")[len(ids) :]:
        declared, *default = re.split(r"(?i)\s+default\s+", cell.strip())
        name = declared.rsplit(" ", 1)[0].strip("'\" ")
        name = name.lower() if name.lower() in ("label", "directed") else name
        while name in columns:
            name += " attribute"
        columns[name] = default[0].strip("'\"") if default else None
    return columns
