"""Dates and times as seconds since 1970, UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.kernels.compiled import Array
from recommenders.links import are_dates
from simulator.data.tabular.cells import matches, where
from simulator.data.tabular.ids import Ids
from simulator.data.tabular.numbers import plain_numbers, read_numbers
from simulator.data.tabular.table import TEXT, Table

_LATEST = 1e11
_SERIAL_OF_1970, _SERIAL_DAYS = 25_569, (32_874, 54_789)
"""How a spreadsheet counts days: 1 January of 1970, and of 1990 and 2050."""

_DAY_SECONDS = 86_400
_SAMPLE = 100
_ROUNDED = r"^ *\d([.,]\d{1,5})?[eE]\+(09|1\d) *$"
_DIGITS_ONLY = r"^(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?(?P<year>\d\d|\d{4})\b"
_ZONES = {"pst": -8, "pdt": -7, "est": -5, "edt": -4, "cet": 1, "cest": 2}
"""Hours from UTC. Other names, like CST and IST, each stand for several zones."""
_REWRITES = {rf"\b{zone}\b": f"{hours:+03}00" for zone, hours in _ZONES.items()}
_REWRITES |= {r"(:\d[\d.]+ ?[-+]\d\d)$": r"\1:00", r"\bsept\b": "sep"}
_REWRITES |= {r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]*": ""}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_FIELDS = {
    r"\d\d?:\d\d": "%H:%M",
    r"(?<=%M):\d\d": ":%S",
    r"(?<=%S)\.\d+": ".%f",
    r"%H(\S+ ?)[ap]m": r"%I\1%p",
    r"(%[MSfp] ?(utc|gmt)?)[-+]\d\d:?\d\d": r"\1%z",
    rf"{_MONTH}\b": "%b",
    rf"{_MONTH}[a-z]+": "%B",
    r"\d{4}": "%Y",
}
"""What each part of a written time looks like, in the order in which they are picked out."""
_UNDERSTOOD = r"(%d(st|nd|rd|th)|t?%[a-zA-Z]|[-/.,: ]|z\b|utc|gmt)+"


def read_times(table: Table, column: str) -> Array:
    times = times_or_nan(table, column)
    cause = "is not a date. Write it like 2024-01-31 or 2024-01-31T14:30:00Z, or in Unix time."
    table.refuse(~(np.abs(times) < _LATEST), column, cause)
    if len(times) and _SERIAL_DAYS[0] <= times.min() <= times.max() < _SERIAL_DAYS[1]:
        table.note(f"read the {column} as a spreadsheet's day numbers.")
        times = np.round((times - _SERIAL_OF_1970) * _DAY_SECONDS)
    # A spreadsheet shortens a whole column, and R only a number that loses nothing.
    rounded = matches(table.columns[column][:_SAMPLE].cast(TEXT), _ROUNDED)
    if table.separator and 2 * rounded.sum() > len(rounded):
        table.refuse(rounded, column, "has been rounded. Save that column with all its digits.")
    if column == "timestamp" and "time_of_day" in table.columns:
        return times + _times_of_day(table, times)
    return times


def _times_of_day(table: Table, dates: Array) -> Array:
    """In seconds since midnight, UTC."""
    clock = _as_typed(table.columns["time_of_day"])
    has_times = (dates % _DAY_SECONDS).any()
    if has_times or not re.match(r"\d\d?:\d\d", str(clock[0])):
        names = [table.names["timestamp"], table.names["time_of_day"]]
        cause = "more than one column could be the time."
        raise table.doubt(cause, "timestamp", names if has_times else names[::-1])
    seconds = _from_text(pc.utf8_replace_slice(clock, 0, 0, "1970-01-01 "), day_first=True)
    table.refuse(np.isnan(seconds), "time_of_day", "is not like 14:30:00.")
    if "utc_offset" not in table.columns:
        return seconds
    # +0130 is read as 130.
    offsets = read_numbers(table, "utc_offset")
    table.refuse(np.isnan(offsets), "utc_offset", "is not like +0100.")
    return seconds - 3600 * np.trunc(offsets / 100) - 60 * np.fmod(offsets, 100)


def times_or_nan(table: Table, column: str) -> Array:
    values = table.columns[column]
    if pa.types.is_duration(values.type):
        return (values.to_pandas() / pd.Timedelta(days=1)).to_numpy()
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        return _seconds(pd.to_datetime(values.to_pandas(), utc=True))
    if (numbers := plain_numbers(values)) is not None:
        return _from_numbers(numbers)
    for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        with suppress(pa.ArrowException):
            # A failing cast reads on through its chunk, so the first value is tried alone.
            values[:1].cast(kind)
            return values.cast(kind).cast(pa.int64()).to_numpy() / 1e6
    text = _as_typed(values)
    if matches(text[:_SAMPLE], r"^[\d ]+([.,]\d+)?(e\+\d+)?$").mean() >= 0.5:
        return _from_numbers(read_numbers(table, column))
    return _from_text(text, _is_day_first(text, table, column))


def _as_typed(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(values.cast(TEXT), "NFKC")))


def _seconds(times: pd.Series) -> Array:
    return np.where(times.isna(), np.nan, times.dt.as_unit("us").array.asi8 / 1e6)


def _from_numbers(numbers: Array) -> Array:
    """Unix time in seconds or their thousandths, or dates written as digits alone."""
    numbers = np.where(np.isinf(numbers), np.nan, numbers) if np.isinf(numbers).any() else numbers
    for digits, pattern in ((8, "%Y%m%d"), (14, "%Y%m%d%H%M%S")):
        years = numbers[:_SAMPLE] / 10 ** (digits - 4)
        if ((years >= 1900) & (years < 2100)).all() and (numbers % 1 == 0).all():
            dates = pd.to_datetime(
                numbers.astype(np.int64).astype(str), format=pattern, errors="coerce"
            )
            if dates.notna().mean() > 0.5:
                return np.asarray((dates - pd.Timestamp(0)).total_seconds())
    # Files that were joined can differ in their unit.
    for _ in range(3):
        if (finer := numbers >= _LATEST).any():
            numbers = np.where(finer, numbers / 1000, numbers)
    return numbers


def _from_text(text: pa.ChunkedArray, day_first: bool) -> Array:
    """pandas reads all that are spelled like the first, and so on, up to one that is no time."""
    unread, times = text.to_pandas()[matches(text, r"\d")], np.full(len(text), np.nan)
    while len(unread):
        for pattern, replacement in _REWRITES.items():
            if re.search(pattern, unread.iloc[0]):
                unread = unread.str.replace(pattern, replacement, regex=True)
        if not (spelling := _spelling_of(unread.iloc[0], day_first)):
            break
        read = pd.to_datetime(unread, format=spelling, utc=True, errors="coerce")
        times[unread.index] = _seconds(read)
        if pd.isna(read.iloc[0]):
            break
        unread = unread[read.isna()]
    return times


def _spelling_of(time: str, day_first: bool) -> str | None:
    """Its format, if it is whole. pandas' own guess would fill in a year, or swap day and month."""
    for pattern, field in _FIELDS.items():
        time = re.sub(pattern, field, time, count=1)
    numbers = "md" if time.startswith("%Y") or not day_first else "dm"
    for field in ("d" if "%b" in time.lower() else numbers) + "y" * ("%Y" not in time):
        time, found = re.subn(r"\d\d?", f"%{field}", time, count=1)
        if not found:
            return None
    return time if re.fullmatch(_UNDERSTOOD, time) else None


def _is_day_first(text: pa.ChunkedArray, table: Table, column: str) -> bool:
    """What the dates in digits prove. With points, the day is first unless they prove otherwise."""
    if table.day_first is not None:
        return table.day_first
    dates = Ids.of(pc.utf8_slice_codeunits(text, 0, 12))
    parts = pc.extract_regex(dates.names, _DIGITS_ONLY).take(np.ma.masked_less(dates.codes, 0))
    first, second, year = (
        np.asarray(pc.struct_field(parts, name).cast(pa.float64()).fill_null(np.nan))
        for name in ("first", "second", "year")
    )
    # In 24-01-31, the year is the part that varies less.
    if (first > 12).all() and (year <= 31).all() and len(set(first)) < len(set(year)):
        cause = "may have the year first. Give it four digits, or set data.day_first to true."
        table.refuse(first > 12, column, cause)
    if len(proof := np.flatnonzero((first > 12) != (second > 12))):
        return bool(2 * (first[proof] > 12).sum() >= len(proof))
    unclear = (first != second) & where(pc.not_equal(pc.struct_field(parts, "mark"), "."))
    cause = "may have the day or the month first. Set data.day_first to true or false."
    table.refuse(unclear & (first <= 12), column, cause)
    return True


def span(times: Array) -> str:
    """From when to when, in words."""
    ends = float(times.min()), float(times.max())
    if not are_dates(times):
        return "times {:g} to {:g}, which are not dates".format(*ends)
    first, last = (datetime.fromtimestamp(0, UTC) + timedelta(seconds=end) for end in ends)
    return f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"
