"""The syntax of GraphML, GEXF, GML and Pajek: each becomes records of nodes and of edges."""

import html
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.parsers import expat

from simulator.data.files import decoded, fault_at, opened, read_bytes

MOST_VERTICES = 10_000_000


@dataclass
class Records:
    """Rows held as columns. A row need not have a value in each."""

    lines: list[int] = field(default_factory=list)
    columns: dict[str, list[Any]] = field(default_factory=dict)

    def add(self, line: int, values: dict[str, Any]) -> None:
        columns, count = self.columns, len(self.lines)
        for key, value in values.items():
            column = columns.get(key)
            (column if column and len(column) == count else self.column(key)).append(value)
        self.lines.append(line)

    def without(self, rows: set[int]) -> "Records":
        def kept(values: list[Any]) -> list[Any]:
            return [value for row, value in enumerate(values) if row not in rows]

        return Records(kept(self.lines), {key: kept(self.column(key)) for key in self.columns})

    def column(self, key: str) -> list[Any]:
        values = self.columns.setdefault(key, [])
        values += [None] * (len(self.lines) - len(values))
        return values


@dataclass
class GraphFile:
    """A node has an `id`. An edge has a `source`, a `target` and `mutual`, if it is undirected."""

    nodes: Records = field(default_factory=Records)
    edges: Records = field(default_factory=Records)
    labelled: bool = True
    """Whether the format's ids are only for its own use, and labels name the nodes."""
    ended: list[int] = field(default_factory=list)
    """The edges whose time runs out before the graph's does."""


def read_xml(path: Path) -> GraphFile:
    reader = _XmlReader(path)
    with opened(path) as stream:
        try:
            while block := stream.read(1 << 20):
                reader.parser.Parse(block)
            reader.parser.Parse(b"", True)
        except expat.ExpatError as error:
            cause = f"the XML is cut short or not valid ({expat.ErrorString(error.code)})."
            raise fault_at(path, error.lineno, cause) from None
        except LookupError as error:
            raise fault_at(path, 1, f"{error}. Save the file as UTF-8.") from None
    return reader.graph


class _XmlReader:
    """GraphML and GEXF differ in how they spell attributes and direction, and in little else."""

    def __init__(self, path: Path) -> None:
        self.path, self.graph = path, GraphFile(labelled=False)
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.text: list[str] = []
        self.parser.CharacterDataHandler = self.text.append
        self.titles: dict[tuple[str, str], str] = {}
        self.defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self.open: list[tuple[str, int, dict[str, Any]]] = []
        self.owners: list[str] = []
        self.key = self.root = self.direction = self.last_time = ""

    def start(self, tag: str, values: dict[str, Any]) -> None:
        self.text.clear()
        self.root = self.root or tag
        line = self.parser.CurrentLineNumber
        if self.root not in ("graphml", "gexf") or tag == "hyperedge":
            raise fault_at(self.path, line, f"<{tag}> is not a part of a GraphML or GEXF network.")
        if tag in ("node", "edge"):
            self.open.append((tag, line, self.defaults[tag] | values))
        elif tag == "graph" and not self.open:
            if self.direction:
                raise fault_at(self.path, line, "a second graph begins. Keep one in the file.")
            self.last_time = values.get("end", "")
            unsaid = "undirected" if self.root == "gexf" else "directed"
            self.direction = values.get("edgedefault", values.get("defaultedgetype", unsaid))
        elif tag in ("attributes", "key", "attribute"):
            if tag != "attribute":
                owner = values.get("for", values.get("class", "all"))
                self.owners = [kind for kind in self.defaults if owner in (kind, "all")]
            self.key = values.get("attr.name", values.get("title", values.get("id", "")))
            self.titles |= {(owner, values.get("id", "")): self.key for owner in self.owners}
        elif tag in ("data", "attvalue") and self.open:
            key = values.get("key", values.get("for", values.get("id", "")))
            self.key = self.titles.get((self.open[-1][0], key), key)
            if tag == "attvalue":
                self.set(values.get("value", ""))
        elif tag in ("spell", "slice") and self.open:
            self.open[-1][2].setdefault("start", values.get("start", values.get("timestamp")))
            self.open[-1][2]["end"] = values.get("end")

    def set(self, value: str) -> None:
        tag, _, record = self.open[-1]
        # An attribute must not take the place of the element's own id, ends or direction.
        own = ("id",) if tag == "node" else ("source", "target", "type", "directed")
        record[f"{self.key} attribute" if self.key in own else self.key] = value

    def end(self, tag: str) -> None:
        if tag == "data" and self.open:
            self.set("".join(self.text))
        elif tag == "default":
            for owner in self.owners:
                self.defaults[owner][self.key] = "".join(self.text)
        elif tag == "node":
            self.graph.nodes.add(*self.open.pop()[1:])
        elif tag == "edge":
            _, line, edge = self.open.pop()
            edge.pop("id", None)
            if self.root == "gexf" and edge.pop("end", None) not in (None, self.last_time):
                self.graph.ended.append(len(self.graph.edges.lines))
            said = edge.pop("type" if self.root == "gexf" else "directed", self.direction)
            edge["mutual"] = said not in ("directed", "true", "1")
            self.graph.edges.add(line, edge)


# A key with its value, or else a comment, a closing bracket or something stray.
_GML_ENTRY = re.compile(
    r'\s*+(?:([^\s\[\]"#][^\s\[\]"]*+)\s*+(?:#.*\s*)*+("[^"]*"?|\[|[^\s\[\]"]+)|#.*|(\]|\S+))'
)


def read_gml(path: Path) -> GraphFile:
    graph, text = GraphFile(), decoded(read_bytes(path), path).rstrip()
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
            if len(blocks) == 2 and kind in ("node", "edge"):
                (graph.nodes if kind == "node" else graph.edges).add(first_line, values)
            elif len(blocks) == 1 and kind == "graph":
                undirected = values.get("directed", "0") == "0"
                graph.edges.columns["mutual"] = [undirected] * len(graph.edges.lines)
        elif mark and (entry.end() < len(text) or len(blocks) == 1):
            line += text.count("\n", counted, entry.end())
            raise fault_at(path, line, f"{mark[:40]} is out of place in GML.")
    if len(blocks) > 1:
        line += text.count("\n", counted)
        raise fault_at(path, line, f"the file is cut short, inside `{blocks[-1][0]} [`.")
    return graph


def _unescaped(text: str) -> str:
    """Only whole entities: `&copy=1` in an address is not one."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def read_pajek(path: Path) -> GraphFile:
    graph, section, row, mutual = GraphFile(), "", 0, False
    size, size_line = 0, 1
    vertices: dict[str, tuple[int, dict[str, Any]]] = {}
    for line, text in enumerate(decoded(read_bytes(path), path).splitlines(), 1):
        cells = text.split()
        if '"' in text:
            cells = [inner or bare for inner, bare in re.findall(r'"([^"]*)"|(\S+)', text)]
        if not cells or cells[0].startswith("%"):
            continue
        if cells[0].startswith("*"):
            # A project file goes on with other networks, and with what was computed from them.
            is_next = cells[0].lower() in ("*partition", "*vector", "*network")
            if is_next and section not in ("", "*network"):
                break
            section, row = cells[0].lower(), 0
            mutual = section.startswith("*edges")
            if section == "*vertices":
                if not cells[1:] or not cells[1].isdecimal() or int(cells[1]) > MOST_VERTICES:
                    raise fault_at(path, line, f"*Vertices must count at most {MOST_VERTICES:,}.")
                size, size_line = int(cells[1]), line
        elif section == "*vertices":
            vertices[cells[0]] = line, dict(zip(("id", "label"), cells, strict=False))
        elif section in ("*arcs", "*edges"):
            edge = {"source": cells[0], "target": cells[1] if cells[1:] else None, "mutual": mutual}
            # Drawing options, like `c Blue`, may follow without a weight.
            if cells[2:] and not cells[2].isalpha():
                edge["weight"] = cells[2]
            graph.edges.add(line, edge)
        elif section in ("*arcslist", "*edgeslist"):
            for target in cells[1:]:
                graph.edges.add(line, {"source": cells[0], "target": target, "mutual": mutual})
        elif section == "*matrix" and len(cells) == size:
            row += 1
            for place, weight in enumerate(cells, 1):
                if weight.strip("0."):
                    graph.edges.add(
                        line, {"source": str(row), "target": str(place), "weight": weight}
                    )
        else:
            raise fault_at(path, line, f"this row does not fit the section {section}.")
    for number in map(str, range(1, size + 1)):
        graph.nodes.add(*vertices.get(number, (size_line, {"id": number})))
    return graph
