"""GraphML, GEXF, GML, Pajek and GDF: each becomes a list of nodes and a list of edges.

NetworkX's readers lose data without a word: GEXF's intervals and moments, GraphML's edges of one
id, and in Pajek the lists of arcs, the edges among arcs and the vertices of one label. In GML they
read 1e-05 as 1, and refuse repeated edges, `NaN`, and keys like `_pos` or `user.name`.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse

from recommenders import InputError
from simulator.data.files import DataFile, fault_at, opened
from simulator.data.networks.edges import TWO_MODE

MOST_VERTICES = 10_000_000

_GEXF_TIMES = ("start", "startopen", "end", "endopen", "timestamp", "timestamps", "intervals")
_NO_ATTRIBUTES = {"id", "source", "target", "type", *_GEXF_TIMES}
# A key with its value, or else a comment, a closing bracket or something stray.
_GML_ENTRY = re.compile(
    r'\s*+(?:([^\s\[\]"#][^\s\[\]"]*+)\s*+(?:#.*\s*)*+("[^"]*"?|\[|[^\s\[\]"]+)|#.*|(\]|\S+))'
)
_GDF_CELL = re.compile(r"""\s*(?:"(.*?)"|'(.*?)'|([^,]*?))\s*,""")


class Record(NamedTuple):
    """A node or an edge."""

    ids: tuple[Any, ...]
    """A node's id, or an edge's source and target."""
    values: dict[Any, Any]
    """An edge may say there whether it is `directed`."""
    line: int | None = None


@dataclass
class GraphFile:
    nodes: list[Record] = field(default_factory=list)
    edges: list[Record] = field(default_factory=list)
    directed: str = "false"
    """Of the edges that do not say, in the file's own word."""
    labelled: bool = False
    """Whether the format's ids are only for its own use, and labels name the nodes."""
    last_time: str = ""


def read_xml(file: DataFile) -> GraphFile:
    """GraphML and GEXF differ in how they spell attributes and direction, and in little else."""
    path, read = file.path, GraphFile()
    records = {"node": read.nodes, "edge": read.edges}
    titles: dict[str, dict[str | None, str]] = {"node": {}, "edge": {}}
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    for tag, element in _elements(file):
        if tag in records:
            ids = map(element.get, ["id"] if tag == "node" else ["source", "target"])
            values = defaults[tag] | _values(element, tag, titles[tag])
            records[tag].append(Record(tuple(ids), values))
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
            raise InputError(f"{path} has a hyperedge, which is no link between two users.")
    graphs = element.findall("{*}graph")
    if tag not in ("graphml", "gexf"):
        raise InputError(f"{path} is XML with the root <{tag}>. Only GraphML and GEXF are read.")
    if len(graphs) != 1:
        raise InputError(f"{path} holds {len(graphs)} graphs. It must hold one.")
    graph, unsaid = graphs[0], "undirected" if tag == "gexf" else "directed"
    read.directed = graph.get("edgedefault", graph.get("defaultedgetype", unsaid))
    read.last_time = graph.get("end", "")
    return read


def _elements(file: DataFile) -> Iterator[tuple[str, Element]]:
    """Each as it closes, and so the root last."""
    with opened(file.path) as stream:
        yield from ((element.tag.rpartition("}")[2], element) for _, element in iterparse(stream))


def _values(element: Element, kind: str, titles: dict[str | None, str]) -> dict[str, Any]:
    own = element.attrib
    values: dict[str, Any] = {key: own[key] for key in own if key not in _NO_ATTRIBUTES}
    spells = [_timeset(own)] if kind == "edge" and own.keys() & _GEXF_TIMES else []
    if "type" in own:
        values["directed"] = own["type"]
    for part in element.iter():
        tag = part.tag.rpartition("}")[2]
        if tag in ("data", "attvalue"):
            key = part.get("key") or part.get("for") or part.get("id", "")
            values[titles.get(key, key)] = part.get("value", part.text)
        elif tag in ("spell", "slice"):
            spells.append(_timeset(part.attrib))
    return values | {"start": ";".join(spells)} if spells else values


def _timeset(times: dict[str, str]) -> str:
    """GEXF's spellings of a time, as Gephi has them in its tables."""
    if moments := times.get("timestamps", times.get("timestamp")):
        return ";".join(f"[{moment}]" for moment in moments.strip("<[]> ").split(","))
    start, end = (times.get(side, times.get(f"{side}open", "")) for side in ("start", "end"))
    return times.get("intervals") or f"[{start},{end}]"


def read_gml(file: DataFile) -> GraphFile:
    text, read = file.data.decode().rstrip(), GraphFile(labelled=True)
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
            if len(blocks) == 2 and kind == "node":
                read.nodes.append(Record((values.pop("id", None),), values, first_line))
            elif len(blocks) == 2 and kind == "edge":
                ends = values.pop("source", None), values.pop("target", None)
                read.edges.append(Record(ends, values, first_line))
            elif len(blocks) == 1 and kind == "graph":
                read.directed = values.get("directed", "0")
        elif mark and (entry.end() < len(text) or len(blocks) == 1):
            line += text.count("\n", counted, entry.end())
            raise fault_at(file.path, line, f"{mark[:40]} is out of place in GML.")
    if len(blocks) > 1:
        line += text.count("\n", counted)
        raise fault_at(file.path, line, f"the file is cut short, inside `{blocks[-1][0]} [`.")
    return read


def _unescaped(text: str) -> str:
    """Only whole entities: `&copy=1` in an address is not one."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def _lines(file: DataFile, comment: str) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(map(bytes.decode, file.data.splitlines()), 1):
        if text.strip() and not text.lstrip().startswith(comment):
            yield line, text.strip()


def read_pajek(file: DataFile) -> GraphFile:
    section, size, row = "", 0, 0
    vertices: dict[str, Record] = {}
    edges: list[Record] = []
    for line, text in _lines(file, "%"):
        cells = [inner or bare for inner, bare in re.findall(r'"([^"]*)"|(\S+)', text)]
        edge = {"directed": not section.startswith("*edges")}
        if text.startswith("*"):
            # A project file goes on with other networks, and with what was computed from them.
            is_next = cells[0].lower() in ("*partition", "*vector", "*network")
            if is_next and section not in ("", "*network"):
                break
            section, row = cells[0].lower(), 0
            if section == "*vertices":
                size = _vertex_count(cells[1:], file, line)
        elif section == "*vertices":
            vertices[cells[0]] = Record((cells[0],), {"label": (*cells, "")[1]}, line)
        elif section in ("*arcs", "*edges"):
            edges.append(Record((*cells, "")[:2], edge | _pajek_values(cells, text), line))
        elif section in ("*arcslist", "*edgeslist"):
            edges += [Record((cells[0], target), edge, line) for target in cells[1:]]
        elif section == "*matrix" and len(cells) == size:
            row += 1
            edges += [
                Record((str(row), str(place)), edge | {"weight": weight}, line)
                for place, weight in enumerate(cells, 1)
                if weight.strip("0.")
            ]
        else:
            raise fault_at(file.path, line, f"this row does not fit the section {section}.")
    nodes = [vertices.get(key, Record((key,), {})) for key in map(str, range(1, size + 1))]
    return GraphFile(nodes, edges, labelled=True)


def _vertex_count(counts: list[str], file: DataFile, line: int) -> int:
    """A second count is that of the first of two kinds of vertex."""
    if not counts or not counts[0].isdecimal() or int(counts[0]) > MOST_VERTICES:
        raise fault_at(file.path, line, f"*Vertices must count at most {MOST_VERTICES:,}.")
    if counts[1:] and counts[1].isdecimal() and 0 < int(counts[1]) < int(counts[0]):
        raise fault_at(file.path, line, TWO_MODE)
    return int(counts[0])


def _pajek_values(cells: list[str], text: str) -> dict[str, Any]:
    """A weight, drawing options like `c Blue`, and times like `[1-3,7,9-*]` may each follow."""
    edge = {}
    if cells[2:] and not cells[2].isalpha() and not cells[2].startswith("["):
        edge["weight"] = cells[2]
    if times := re.search(r'\[([-\d*, ]+)\](?=[^"]*(?:"[^"]*"[^"]*)*$)', text):
        spans = [span.split("-") for span in times[1].replace("*", "").split(",")]
        edge["start"] = ";".join(f"[{span[0]},{span[-1]}]" for span in spans)
    return edge


def read_gdf(file: DataFile) -> GraphFile:
    """Two tables with their ids first, in which a cell may be in either kind of quotes."""
    read = GraphFile()
    records, ids, columns = read.nodes, 0, []
    for line, text in _lines(file, "# "):
        if header := re.match(r"(?i)(node|edge)def>(.*)", text):
            records, ids = (read.nodes, 1) if header[1].lower() == "node" else (read.edges, 2)
            columns = [_gdf_column(cell) for cell in header[2].split(",")[ids:]]
        elif ids:
            cells = ["".join(cell) for cell in _GDF_CELL.findall(text + "," * (ids + len(columns)))]
            if any(cells[ids + len(columns) :]):
                raise fault_at(
                    file.path, line, "this row has too many cells. Does one need quotes?"
                )
            given = zip(columns, cells[ids:], strict=False)
            values = {name: cell or default for (name, default), cell in given}
            records.append(Record(tuple(cells[:ids]), values, line))
    return read


def _gdf_column(cell: str) -> tuple[str, str | None]:
    """Its name and default, from a cell like `weight DOUBLE default 1`."""
    declared, *default = re.split(r"(?i)\s+default\s+", cell.strip())
    name = declared.rsplit(" ", 1)[0].strip("'\" ")
    name = name.lower() if name.lower() == "label" else name
    return name, default[0].strip("'\"") if default else None
