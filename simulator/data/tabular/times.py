"""Dates and times as seconds since 1970, UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders import InputError
from recommenders.kernels.compiled import Array
from recommenders.links import are_dates
from simulator.data.tabular.ids import Ids, where
from simulator.data.tabular.numbers import plain_numbers, read_numbers
from simulator.data.tabular.schemas import choices
from simulator.data.tabular.table import TEXT, Table

_LATEST = 1e11
_SERIAL_OF_1970, _SERIAL_DAYS = 25_569, (32_874, 54_789)
"""How a spreadsheet counts days: 1 January of 1970, and of 1990 and 2050."""

_DAY_SECONDS = 86_400
_SAMPLE = 100
_ROUNDED = r"^ *\d([.,]\d{1,5})?[eE]\+(09|1\d) *$"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"
_DIGITS_ONLY = r"^(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?(?P<year>\d\d|\d{4})\b"
_DAY, _MONTH = r"\d\d?(st|nd|rd|th)?", "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WHOLE = (
    rf"^([12]\d{{3}}[-/.](0?\d|1[0-2]|{_MONTH})[-/.]\d\d?|"
    rf"({_DAY}[-/. ]+{_MONTH}|{_MONTH}[-/. ]+{_DAY})[-/., ]+\d{{4}})"
    rf"([t ]{_CLOCK}( ?[-+][01]\d(:?\d\d)?)?)?$"
)
"""pandas would fill in a missing year from today, and take a month above 12 for the day."""
_REWRITES = {
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    r" ?(z|utc|gmt)([-+ ]|$)": r"\2",
    r"[, ] +(\d\d?:)": r" \1",
    # Twitter puts the year last: Wed Oct 10 20:19:24 +0000 2018.
    r"^(\w+ +\d+) (\d+:.*) (\d{4})$": r"\1 \3 \2",
}
_TWITTERS = "%a %b %d %H:%M:%S +0000 %Y"
_USUAL = ("%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "%b %d %Y %H:%M:%S %z")
_ZONES = {"pst": -8, "pdt": -7, "est": -5, "edt": -4, "cet": 1, "cest": 2}
"""Hours from UTC. Other names, like CST and IST, each stand for several zones."""
_SHORT_YEAR = r"^(\w{1,2}[-/. ]+\w+[-/., ]+|[a-z]+[-/. ]+\w+[-/., ]+)(%s)( |$)"


def read_times(table: Table, column: str, day_first: bool | None) -> Array:
    times = times_or_nan(table, column, day_first)
    cause = "is not a date. Write it like 2024-01-31 or 2024-01-31T14:30:00Z, or in Unix time."
    table.refuse(~(np.abs(times) < _LATEST), column, cause)
    if len(times) and _SERIAL_DAYS[0] <= times.min() <= times.max() < _SERIAL_DAYS[1]:
        table.note(f"read the {column} as a spreadsheet's day numbers.")
        times = np.round((times - _SERIAL_OF_1970) * _DAY_SECONDS)
    # A spreadsheet shortens a whole column, and R only a number that loses nothing.
    rounded = where(pc.match_substring_regex(table.columns[column][:_SAMPLE].cast(TEXT), _ROUNDED))
    if table.separator and 2 * rounded.sum() > len(rounded):
        table.refuse(rounded, column, "has been rounded. Save that column with all its digits.")
    if column == "timestamp" and "time_of_day" in table.columns:
        return times + _times_of_day(table, times)
    return times


def _times_of_day(table: Table, dates: Array) -> Array:
    """In seconds since midnight, UTC."""
    clock = pc.utf8_trim_whitespace(table.columns["time_of_day"].cast(TEXT))
    has_times = (dates % _DAY_SECONDS).any()
    if has_times or not re.match(_CLOCK, str(clock[0])):
        names = [table.names["timestamp"], table.names["time_of_day"]]
        remedy = choices({"timestamp": names if has_times else names[::-1]})
        raise InputError(f"{table.source}: more than one column could be the time. {remedy}")
    clock = pc.utf8_lower(pc.utf8_replace_slice(clock, 0, 0, "1970-01-01 ")).combine_chunks()
    seconds = _from_text(clock, table, "time_of_day", day_first=True)
    table.refuse(np.isnan(seconds), "time_of_day", "is not like 14:30:00.")
    if "utc_offset" not in table.columns:
        return seconds
    # +0130 is read as 130.
    offsets = read_numbers(table, "utc_offset")
    table.refuse(np.isnan(offsets), "utc_offset", "is not like +0100.")
    return seconds - 3600 * np.trunc(offsets / 100) - 60 * np.fmod(offsets, 100)


def times_or_nan(table: Table, column: str, day_first: bool | None) -> Array:
    values = table.columns[column]
    if pa.types.is_nested(values.type):
        return np.full(len(values), np.nan)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        return _seconds(
            values.cast(pa.timestamp("us", getattr(values.type, "tz", None)), safe=False)
        )
    if (numbers := plain_numbers(values)) is not None:
        return _from_numbers(numbers)
    if (times := _from_iso(values)) is not None:
        return times
    with suppress(pa.ArrowException):
        pc.strptime(values[:1], _TWITTERS, "us")
        return _seconds(pc.strptime(values, _TWITTERS, "us"))
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(values.cast(TEXT), "NFKC")))
    if (
        where(pc.match_substring_regex(text[:_SAMPLE], r"^[\d ]+([.,]\d+)?(e\+\d+)?$")).mean()
        >= 0.5
    ):
        return _from_numbers(read_numbers(table, column))
    return _from_text(text.combine_chunks(), table, column, day_first)


def _from_iso(values: pa.ChunkedArray) -> Array | None:
    for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        with suppress(pa.ArrowException):
            # A failing cast reads on through its chunk, so the first value is tried alone.
            values[:1].cast(kind)
            return _seconds(values.cast(kind))
    return None


def _seconds(times: pa.ChunkedArray) -> Array:
    return times.cast(pa.int64()).to_numpy() / 1e6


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


def _from_text(text: pa.Array, table: Table, column: str, day_first: bool | None) -> Array:
    if pc.match_substring_regex(text, r" [a-z]+t\b").true_count:
        for zone, hours in _ZONES.items():
            text = pc.replace_substring_regex(text, rf" {zone}\b", f" {hours:+03}00")
    for pattern, replacement in _REWRITES.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    if day_first is None:
        day_first = _is_day_first(text, table, column)
    # Two digits of a year are read as POSIX reads them; pandas' reading moves with today's date.
    if pc.any(pc.match_substring_regex(text, _SHORT_YEAR % r"\d\d")).as_py():
        for century, years in (("19", r"69|[7-9]\d"), ("20", r"\d\d")):
            text = pc.replace_substring_regex(text, _SHORT_YEAR % years, rf"\1{century}\2\3")
    text = pc.replace_substring_regex(text, _DIGITS_ONLY, r"\4-\3-\1" if day_first else r"\4-\1-\3")
    if (exact := _from_iso(pa.chunked_array([text]))) is not None:
        return exact
    text = pc.if_else(pc.match_substring_regex(text, _WHOLE), text, None)
    unread, times = text.to_pandas().dropna().str.upper(), np.full(len(text), np.nan)
    # Each of these is many times quicker than the next.
    for spelling in ("ISO8601", *_USUAL, "mixed"):
        read = pd.to_datetime(unread, format=spelling, utc=True, errors="coerce").dropna()
        times[read.index] = read.dt.as_unit("us").astype(np.int64) / 1e6
        unread = unread.drop(read.index)
    return times


def _is_day_first(text: pa.Array, table: Table, column: str) -> bool:
    """What the dates in digits prove. With points, the day is first unless they prove otherwise."""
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


def on_one_clock(times: Array | None, others: Array | None) -> bool:
    """Whether both have times that compare: dates with dates, or plain numbers with numbers."""
    if times is None or others is None or not len(times) or not len(others):
        return False
    return are_dates(times) == are_dates(others)


def span(times: Array) -> str:
    """From when to when, in words."""
    ends = float(times.min()), float(times.max())
    if not are_dates(times):
        return "times {:g} to {:g}, which are not dates".format(*ends)
    first, last = (datetime.fromtimestamp(0, UTC) + timedelta(seconds=end) for end in ends)
    return f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC"
