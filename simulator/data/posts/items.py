"""A post's hashtags and mentions: from a column of lists, or else from its text."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.kernels.compiled import Array
from simulator.data.tabular.cells import DECIMAL_COMMA, NOTHING, among, changed, matches, where
from simulator.data.tabular.ids import Ids, as_ids, id_text
from simulator.data.tabular.json_tables import text_array
from simulator.data.tabular.table import TEXT, Table

_WORD = r"\pL\pM\pN_"
# Persian and the Indic scripts have joiners inside words, and Catalan and Japanese a middle dot.
_HASHTAG = rf"[\pN_]*\pL[{_WORD}\x{{200c}}\x{{200d}}]*(?:[·・][{_WORD}]+)*"
_HANDLE = rf"[{_WORD}]+(?:[-.][{_WORD}]+)*"
_LIST_OPENING = r"""^\s*(\[|\{|c\(|set\(|character\(0\)|\((\)$|u?['"]|np\.|\d+,)|'[^']*'(,|$))"""
_WORDS_IN_QUOTES = r"""^(\[(?:(?:"[^"'\\,\s]*"|'[^"'\\,\s]*'),? ?)*\])?$"""
_NONE = r"(?i)^\s*(no[ _]((hash ?)?tags?|mentions?|users?)( found)?|not (found|available))\.?\s*$"
# Where a list holds the platform's own objects.
_ID_KEYS, _HANDLE_KEYS = ("id_str", "id", "did"), ("screen_name", "acct", "username")


class Items(NamedTuple):
    rows: Array
    ids: Ids

    def chosen(self, which: Array) -> "Items":
        return self if which.all() else Items(self.rows[which], self.ids[which])

    def present(self) -> "Items":
        return self.chosen(self.ids.codes >= 0)

    def renamed(self, names: pa.Array) -> "Items":
        return Items(self.rows, self.ids.renamed(names)).present()

    def joined(self, other: "Items") -> "Items":
        return Items(np.append(self.rows, other.rows), self.ids + other.ids)

    def counts(self, row_count: int) -> Array:
        return np.bincount(self.rows, minlength=row_count)


def listed_hashtags(table: Table) -> Items:
    """A whole cell like NA is empty, unless the column shows that it is a hashtag."""
    tags, cells = read_lists(table, "hashtags", ",;|#＃"), table.columns.get("hashtags")
    if cells is None or cells.type not in (pa.string(), TEXT):
        return _folded_all(tags)
    for word in tags.ids.names.filter(pc.is_in(tags.ids.names, pa.array(NOTHING))).to_pylist():
        alone = among(cells, [word, "#N/A"] if word == "N/A" else [word])
        in_lists = tags.ids.flagged(where(pc.equal(tags.ids.names, word))).sum() - alone.sum()
        # Empty cells show how the file says "none", but one that was joined may say it both ways.
        empty = min((tags.counts(len(table)) == 0).sum(), 10 + len(table) // 100)
        if word == "N/A" or alone.sum() > 3 * (in_lists + empty):
            tags = tags.chosen(~alone[tags.rows])
    return _folded_all(tags)


def hashtags_in(text: pa.Array, searched: Array) -> Items:
    return _folded_all(_in_text(text, searched, "#", _HASHTAG))


def _folded_all(tags: Items) -> Items:
    """Without `#`, and folded so that they compare caselessly in any script."""
    names = pc.ascii_lower(pc.utf8_rtrim(pc.utf8_ltrim(tags.ids.names, "#＃"), "."))
    return tags.renamed(changed(names, where(pc.invert(pc.string_is_ascii(names))), folded))


def folded(tag: str) -> str:
    tag = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", tag).casefold())
    # Turkish İ folds to an i with a second dot.
    return tag.replace("i\u0307", "i")


def listed_mentions(table: Table, authors: pa.Array) -> Items:
    if not matches(authors, r"[\s,;|]").any():
        return read_lists(table, "mentions", ",;|")
    return read_lists(table, "mentions", ",;|", partial(_known_names, set(authors.to_pylist())))


def mentions_in(text: pa.Array, searched: Array, authors: pa.Array) -> Items:
    """The names keep their `@`. In `@221` it only means "at", unless an author has that name."""
    found = _in_text(text, searched, "@", _HANDLE)
    names = found.ids.names
    is_name = pc.or_(pc.match_substring_regex(names, r"[^\d.-]"), pc.is_in(names, authors))
    return found.renamed(pc.if_else(is_name, pc.utf8_replace_slice(names, 0, 0, "@"), None))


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


def _spread(lists: Any) -> tuple[Array, Any]:
    """Every item of every list, with the place of its list."""
    return np.asarray(pc.list_parent_indices(lists)), pc.list_flatten(lists)


def read_lists(
    table: Table, column: str, separators: str, split: Callable[[str], list[str]] | None = None
) -> Items:
    """Items are separated by spaces and `separators`, unless `split` knows better."""
    values, own_text = table.columns.get(column), partial(_own_text, table, column)
    if values is None or values.null_count == len(values):
        return Items(np.empty(0, np.int64), Ids.none())
    # A column of single ids may have been saved as numbers.
    if table.separator in (";", "\t") and matches(values[:1000], f"{DECIMAL_COMMA}|^$").all():
        values = pc.replace_substring_regex(values, DECIMAL_COMMA, r"\1")
    if pa.types.is_nested(values.type):
        rows, items = _spread(values)
        if pa.types.is_struct(items.type):
            items = pa.array([own_text(item) for item in items.to_pylist()], TEXT)
    elif pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        rows, items = np.arange(len(values)), values
    elif not split and (plain := _split_plain(values.cast(TEXT), separators)):
        rows, items = plain
    else:
        cells = Ids.of(values.cast(TEXT))
        split = split or re.compile(rf"[{separators}\s]+").split
        parsed = [_parsed(cell, split) for cell in cells.names.to_pylist()]
        lists = text_array(
            [each and list(map(own_text, each)) for each in parsed], pa.large_list(TEXT)
        )
        table.refuse(
            cells.flagged(where(lists.is_null())), column, 'is not a list like ["a", "b"].'
        )
        rows, items = _spread(Ids(cells.codes, lists).texts())
    found = Items(rows, as_ids(Ids.of(items), table, column, rows)).present()
    if not pa.types.is_nested(values.type) and matches(found.ids.names, r"(?i)^not?(\b|_)").any():
        found = Items(found.rows, found.ids.without(matches(values, _NONE)[found.rows])).present()
    return found


def _split_plain(text: pa.ChunkedArray, separators: str) -> tuple[Array, Any] | None:
    """None if some cells are lists in brackets, unless all these are single words in quotes."""
    # Searching all the bytes at once is many times faster than searching each cell.
    data = b"".join(chunk.buffers()[2] or b"" for chunk in text.chunks)
    has_brackets = any(bracket in data for bracket in b"[{('")
    if has_brackets and matches(text, _LIST_OPENING).any():
        if not pc.all(pc.match_substring_regex(text, _WORDS_IN_QUOTES)).as_py():
            return None
        return _spread(pc.split_pattern_regex(pc.utf8_trim(text, "[]\"'"), "[\"', ]+"))
    if any(mark.encode() in data for mark in separators):
        return _spread(pc.split_pattern_regex(text, rf"[{separators}\s\pZ]+"))
    # Spaces alone are the rule, and many times faster.
    split = pc.ascii_split_whitespace if data.isascii() else pc.utf8_split_whitespace
    return _spread(split(text))


def _parsed(cell: str, split: Callable[[str], list[str]]) -> list[Any] | None:
    """A list as JSON, Python, NumPy, R or PostgreSQL writes it. None if it is not closed."""
    cell = cell.strip()
    if not re.match(_LIST_OPENING, cell):
        return split(cell)
    # A list's text may have been stripped of its brackets.
    cell = f"[{cell}]" if cell[0] == "'" else cell
    if not (inside := re.fullmatch(r"character\(0\)|(?:[\[{]|\w*\()(.*)[\]})]", cell, re.DOTALL)):
        return None
    # NumPy names each item's type, and leaves out the commas of an array.
    items = re.sub(r"\bnp\.\w+\((.*?)\)", r"\1", inside[1] or "")
    for parse in (json.loads, lambda text: ast.literal_eval(re.sub(r"'\s+'", "', '", text))):
        with suppress(ValueError, SyntaxError, TypeError):
            return parse(f"[{items}]")
    words, nothing = items.replace(",", " ").split(), "NA" if cell[0] == "c" else "nan"
    return [word.strip("\"'") for word in words if word != nothing]


def _own_text(table: Table, column: str, item: Any) -> str | None:
    """An object's hashtag or user. One that has both an id and a handle pairs them."""
    if isinstance(item, dict):
        own, handle, tag = (
            next(filter(None, map(item.get, keys)), None)
            for keys in (_ID_KEYS, _HANDLE_KEYS, ("tag", "text", "name"))
        )
        if own and handle:
            table.handles.add((str(handle), id_text(own)))
        item = tag if column == "hashtags" else own or (handle and f"@{handle}")
    return None if item is None else id_text(item)


def _in_text(text: pa.Array, searched: Array, mark: str, pattern: str) -> Items:
    """What follows `mark` at the start of a word, so not in an address or an HTML entity."""
    rows = np.flatnonzero(searched)
    wide = chr(ord(mark) + 0xFEE0)
    text = pc.replace_substring(text.take(rows), wide, mark)
    places, pieces = _spread(pc.split_pattern(text, mark))
    inside = matches(pc.utf8_slice_codeunits(pieces, -1), f"[{_WORD}&/]")
    starts = np.flatnonzero((places[1:] == places[:-1]) & ~inside[:-1]) + 1
    found = pc.struct_field(pc.extract_regex(pieces.take(starts), f"^(?P<item>{pattern})"), "item")
    return Items(rows[places[starts]], Ids.of(found)).present()
