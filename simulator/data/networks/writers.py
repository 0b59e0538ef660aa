"""A network as GEXF, GraphML or an edge list.

The XML is streamed, since NetworkX's writers hold about 2 KB for each link.
"""

import gzip
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, groupby
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd

from recommenders import InputError
from simulator.data.writing import atomically, write_long_csv

ENDINGS = (".gexf", ".graphml", ".csv", ".tsv", ".txt", ".parquet")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Timeline:
    labels: list[str]
    users: pd.DataFrame
    """A row a user, and a column of text for each attribute."""
    stays: pd.DataFrame
    """For each user, the first and last step at which it was there: `start`, and `end` or NaN."""
    spells: pd.DataFrame
    """`source` and `target` as numbers, `weight`, `origin`, and the first and last step at which
    the link was there: `start`, and `end` or NaN. Sorted by link and time."""
    directed: bool
    step: int

    @property
    def links(self) -> pd.DataFrame:
        """Those that are there at the last step."""
        return self.spells[self.spells["end"].isna()]


def ending_of(path: Path) -> str:
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending not in ENDINGS or path.name.lower().endswith(".parquet.gz"):
        raise InputError(f"{path}: the name must end in one of {', '.join(ENDINGS)}.")
    return ending


def write_network(timeline: Timeline, path: Path) -> None:
    """In the format that the name's ending says, and gzipped if `.gz` follows that."""
    ending = ending_of(path)
    if ending == ".parquet":
        with atomically(path) as unfinished:
            _edge_list(timeline).to_parquet(unfinished, index=False)
    elif ending in (".gexf", ".graphml"):
        _check_xml([*timeline.labels, *timeline.users.stack().dropna().unique()])
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with (
            atomically(path) as unfinished,
            opener(unfinished, "wt", encoding="utf-8", newline="") as file,
        ):
            file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
            file.writelines((_gexf if ending == ".gexf" else _graphml)(timeline))
    else:
        write_long_csv(_edge_list(timeline), path, "," if ending == ".csv" else "\t")


def _edge_list(timeline: Timeline) -> pd.DataFrame:
    """With the direction in a column `type`, as Gephi has it."""
    links, labels = timeline.links, pd.Series(timeline.labels)
    ends = {end: labels.array.take(links[end].to_numpy()) for end in ("source", "target")}
    kind = "Directed" if timeline.directed else "Undirected"
    table = links.assign(**ends, step=links["start"], type=kind)
    return table[["source", "target", "weight", "type", "step", "origin"]]


def _check_xml(texts: Iterable[str]) -> None:
    for text in filter(_NOT_IN_XML.search, texts):
        raise InputError(f"XML cannot hold the control character in {text!r}. Export a .csv file.")


def _nodes(timeline: Timeline) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    names = list(timeline.users.columns)
    for label, *values in zip(timeline.labels, *map(timeline.users.get, names), strict=True):
        yield (
            quoteattr(label),
            [pair for pair in zip(names, values, strict=True) if pd.notna(pair[1])],
        )


def _gexf(timeline: Timeline) -> Iterator[str]:
    """Every link there has been, with its steps as times, for Gephi's timeline."""
    direction = "directed" if timeline.directed else "undirected"
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    times = f'mode="dynamic" timeformat="integer" start="0" end="{timeline.step}"'
    yield f'<graph {times} defaultedgetype="{direction}">\n'
    for owner, names in (("node", timeline.users.columns), ("edge", ["origin"])):
        declared = "".join(f'<attribute id="{n}" title="{n}" type="string"/>' for n in names)
        yield f'<attributes class="{owner}" mode="static">{declared}</attributes>\n'
    yield "<nodes>\n"
    stays = timeline.stays.to_numpy().tolist()
    for (name, values), (start, end) in zip(_nodes(timeline), stays, strict=True):
        given = "".join(
            f'<attvalue for="{key}" value={quoteattr(value)}/>' for key, value in values
        )
        when = f' start="{start:.0f}"' * (start > 0) + f' end="{end:.0f}"' * (not math.isnan(end))
        yield f"<node id={name} label={name}{when}><attvalues>{given}</attvalues></node>\n"
    yield "</nodes>\n<edges>\n"
    names = list(map(quoteattr, timeline.labels))
    by_link = groupby(timeline.spells.itertuples(), lambda spell: (spell.source, spell.target))
    for number, ((source, target), group) in enumerate(by_link):
        spells = list(group)
        own, inner = f' start="{spells[0].start}"', ""
        if len(spells) > 1:
            # NetworkX cannot read a spell without an end.
            ends = [f'start="{s.start}" end="{np.fmin(s.end, timeline.step):.0f}"' for s in spells]
            own, inner = "", f"<spells>{''.join(f'<spell {each}/>' for each in ends)}</spells>"
        elif not math.isnan(spells[0].end):
            own += f' end="{spells[0].end:.0f}"'
        yield (
            f'<edge id="{number}" source={names[source]} target={names[target]} '
            f'weight="{spells[-1].weight}"{own}><attvalues>'
            f'<attvalue for="origin" value="{spells[-1].origin}"/></attvalues>{inner}</edge>\n'
        )
    yield "</edges>\n</graph>\n</gexf>\n"


def _graphml(timeline: Timeline) -> Iterator[str]:
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    keys = [("node", name, "string") for name in timeline.users.columns]
    keys += [("edge", "weight", "double"), ("edge", "step", "int"), ("edge", "origin", "string")]
    for owner, name, kind in keys:
        yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{"directed" if timeline.directed else "undirected"}">\n'
    for name, values in compress(_nodes(timeline), timeline.stays["end"].isna()):
        given = "".join(f'<data key="{key}">{escape(value)}</data>' for key, value in values)
        yield f"<node id={name}>{given}</node>\n"
    names = list(map(quoteattr, timeline.labels))
    for link in timeline.links.itertuples():
        yield (
            f"<edge source={names[link.source]} target={names[link.target]}>"
            f'<data key="weight">{link.weight}</data><data key="step">{link.start}</data>'
            f'<data key="origin">{link.origin}</data></edge>\n'
        )
    yield "</graph>\n</graphml>\n"
