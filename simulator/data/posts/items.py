"""A post's hashtags and mentions: from a column of lists, or else from its text."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.kernels.compiled import Array
from simulator.data.tabular.ids import Ids, as_ids, changed, id_text, where
from simulator.data.tabular.json_lines import text_array
from simulator.data.tabular.table import TEXT, Table

_WORD = r"\pL\pM\pN_"
# Persian and the Indic scripts have joiners inside words, and Catalan and Japanese a middle dot.
_HASHTAG = rf"[\pN_]*\pL[{_WORD}\x{{200c}}\x{{200d}}]*(?:[·・][{_WORD}]+)*"
_HANDLE = rf"[{_WORD}]+(?:[-.][{_WORD}]+)*"
_LIST_OPENINGS = ("[", "{", "c(", "set(", "character(0)")
_WORDS_IN_QUOTES = r"""^\[(?:(?:"[^"'\\,\s]*"|'[^"'\\,\s]*'),? ?)*\]$"""
# Where a list holds the platform's own objects.
_KEYS = ("tag", "text", "id_str", "id", "did", "username", "screen_name")


class Items(NamedTuple):
    rows: Array
    ids: Ids

    def chosen(self, which: Array) -> "Items":
        return self if which.all() else Items(self.rows[which], self.ids[which])

    def renamed(self, names: pa.Array) -> "Items":
        ids = self.ids.renamed(names)
        return Items(self.rows, ids).chosen(ids.codes >= 0)

    def joined(self, other: "Items") -> "Items":
        return Items(np.append(self.rows, other.rows), self.ids + other.ids)


def read_hashtags(table: Table, text: pa.Array | None) -> Items:
    """Without `#`, and folded so that they compare caselessly in any script."""
    tags = read_lists(table, "hashtags", ",;|#＃")
    if text is not None:
        tags = tags.joined(_in_text(text, _without(tags, len(table)), "#", _HASHTAG))
    names = pc.ascii_lower(pc.utf8_rtrim(pc.utf8_ltrim(tags.ids.names, "#＃"), "."))
    return tags.renamed(changed(names, where(pc.invert(pc.string_is_ascii(names))), folded))


def folded(tag: str) -> str:
    tag = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", tag).casefold())
    # Turkish İ folds to an i with a second dot.
    return tag.replace("i\u0307", "i")


def listed_mentions(table: Table, authors: pa.Array) -> Items:
    if not pc.any(pc.match_substring_regex(authors, r"[\s,;|]")).as_py():
        return read_lists(table, "mentions", ",;|")
    return read_lists(table, "mentions", ",;|", partial(_known_names, set(authors.to_pylist())))


def with_mentions_in(text: pa.Array, searched: Array, mentions: Items) -> Items:
    """For those of the `searched` rows that list none. Names from the text keep their `@`."""
    found = _in_text(text, searched & _without(mentions, len(text)), "@", _HANDLE)
    return mentions.joined(found.renamed(pc.utf8_replace_slice(found.ids.names, 0, 0, "@")))


def _known_names(authors: set[str], cell: str) -> list[str]:
    """Where ids hold spaces or commas themselves, the authors' ids show what parts a cell."""
    for pieces in ([cell], cell.split()):
        if authors.issuperset(pieces):
            return pieces
    names = []
    for piece in map(str.strip, re.split("[,;|]", cell)):
        words = piece.split()
        is_one = piece in authors or not any(word in authors or word[0] == "@" for word in words)
        names += [piece] if is_one else words
    return names


def _without(items: Items, row_count: int) -> Array:
    return np.bincount(items.rows, minlength=row_count) == 0


def _spread(lists: Any) -> tuple[Array, Any]:
    """Every item of every list, with the place of its list."""
    return np.asarray(pc.list_parent_indices(lists)), pc.list_flatten(lists)


def read_lists(
    table: Table, column: str, separators: str, split: Callable[[str], list[str]] | None = None
) -> Items:
    """Items are separated by spaces and `separators`, unless `split` knows better."""
    values = table.columns.get(column)
    if values is None or values.null_count == len(values):
        return Items(np.empty(0, np.int64), Ids.none())
    if pa.types.is_nested(values.type):
        rows, items = _spread(values)
        if pa.types.is_struct(items.type):
            items = pa.array([_own_text(item) for item in items.to_pylist()], TEXT)
    elif pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        rows, items = np.arange(len(values)), values
    elif not split and (plain := _split_plain(values.cast(TEXT), separators)):
        rows, items = plain
    else:
        cells = Ids.of(values.cast(TEXT))
        lists = _parse_all(cells.names, split or re.compile(rf"[{separators}\s]+").split)
        table.refuse(
            cells.flagged(where(lists.is_null())), column, 'is not a list like ["a", "b"].'
        )
        rows, items = _spread(Ids(cells.codes, lists).texts())
    found = Items(rows, as_ids(Ids.of(items), table, column, rows))
    return found.chosen(found.ids.codes >= 0)


def _split_plain(text: pa.ChunkedArray, separators: str) -> tuple[Array, Any] | None:
    """None if some cells are lists in brackets."""
    # Searching all the bytes at once is many times faster than searching each cell.
    data = b"".join(chunk.buffers()[2] or b"" for chunk in text.chunks)
    if any(bracket in data for bracket in b"[{(") and any(
        pc.any(pc.starts_with(text, start)).as_py() for start in _LIST_OPENINGS
    ):
        return None
    if any(mark.encode() in data for mark in separators):
        return _spread(pc.split_pattern_regex(text, rf"[{separators}\s\pZ]+"))
    # Spaces alone are the rule, and many times faster.
    split = pc.ascii_split_whitespace if data.isascii() else pc.utf8_split_whitespace
    return _spread(split(text))


def _parse_all(cells: pa.Array, split: Callable[[str], list[str]]) -> pa.Array:
    """Most written lists are single words in quotes, which need no parser."""
    is_simple = where(pc.match_substring_regex(cells, _WORDS_IN_QUOTES))
    words = pc.utf8_trim(cells.filter(is_simple), "[]")
    for mark in "\"',":
        words = pc.replace_substring(words, mark, " ")
    kind = pa.large_list(TEXT)
    others = text_array(
        [_parsed(cell, split) for cell in cells.filter(~is_simple).to_pylist()], kind
    )
    lists = pa.concat_arrays([others, pc.ascii_split_whitespace(words).cast(kind)])
    return lists.take(np.argsort(np.argsort(is_simple, kind="stable")))


def _parsed(cell: str, split: Callable[[str], list[str]]) -> Sequence[str | None] | None:
    """A list as JSON, Python, NumPy, R or PostgreSQL writes it. None if it is not closed."""
    cell = cell.strip()
    if not cell.startswith(_LIST_OPENINGS):
        return split(cell)
    if not (
        inside := re.fullmatch(r"character\(0\)|(?:\[|\{|c\(|set\()(.*)[\]})]", cell, re.DOTALL)
    ):
        return None
    items = inside[1] or ""
    for parse in (json.loads, lambda text: ast.literal_eval(text.replace("' '", "', '"))):
        with suppress(ValueError, SyntaxError, TypeError):
            return [_own_text(item) for item in parse(f"[{items}]")]
    return [word.strip('"') for word in items.replace(",", " ").split()]


def _own_text(item: Any) -> str | None:
    if isinstance(item, dict):
        item = next((item[key] for key in _KEYS if item.get(key) is not None), None)
    return None if item is None else id_text(item)


def _in_text(text: pa.Array, searched: Array, mark: str, pattern: str) -> Items:
    """What follows `mark` at the start of a word, so not in an address or an HTML entity."""
    rows = np.flatnonzero(searched)
    wide = chr(ord(mark) + 0xFEE0)
    places, pieces = _spread(
        pc.split_pattern(pc.replace_substring(text.take(rows), wide, mark), mark)
    )
    inside = where(pc.match_substring_regex(pc.utf8_slice_codeunits(pieces, -1), f"[{_WORD}&/]"))
    starts = np.flatnonzero((places[1:] == places[:-1]) & ~inside[:-1]) + 1
    found = pc.struct_field(pc.extract_regex(pieces.take(starts), f"^(?P<item>{pattern})"), "item")
    items = Items(rows[places[starts]], Ids.of(found))
    return items.chosen(items.ids.codes >= 0)
