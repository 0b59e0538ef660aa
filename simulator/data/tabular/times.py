"""Dates and times as seconds since 1970, UTC."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recommenders.kernels.compiled import Array
from simulator.data.tabular.ids import where
from simulator.data.tabular.numbers import plain_numbers, read_numbers
from simulator.data.tabular.table import TEXT, Table

EARLIEST = 1e8
"""1973. Smaller numbers are steps, years or the like: they give an order, but no date."""
_LATEST = 1e11
_SERIAL_OF_1970, _SERIAL_DAYS = 25_569, (32_874, 54_789)
"""How a spreadsheet counts days: 1 January of 1970, and of 1990 and 2050."""

_MONTHS = pa.array(
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
)
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?"
    r"(?P<second>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?P<third>\d{1,4})"
    r"(?:(?:t|,? +)(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<seconds>[0-6]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<zone_hours>[01]\d):?(?P<zone_minutes>[0-5]\d)?)?)?$"
)
_SAMPLE = 100


def read_times(table: Table, column: str, day_first: bool | None) -> Array:
    times = times_or_nan(table, column, day_first)
    cause = "is not a date. Write it like 2024-01-31 or 2024-01-31T14:30:00Z, or in Unix time."
    table.refuse(~(np.abs(times) < _LATEST), column, cause)
    if len(times) and _SERIAL_DAYS[0] <= times.min() <= times.max() < _SERIAL_DAYS[1]:
        table.note(f"read the {column} as a spreadsheet's day numbers.")
        return np.round((times - _SERIAL_OF_1970) * 86_400)
    return times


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
    for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        with suppress(pa.ArrowException):
            values[:1].cast(kind)
            return _seconds(values.cast(kind))
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(values.cast(TEXT), "NFKC")))
    if where(pc.match_substring_regex(text[:_SAMPLE], r"^[\d ]+([.,]\d+)?$")).mean() >= 0.5:
        return _from_numbers(read_numbers(table, column))
    return _from_text(text.combine_chunks(), table, column, day_first)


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
    # Twitter puts the year last: Wed Oct 10 20:19:24 +0000 2018.
    text = pc.replace_substring_regex(text, r"^(\w+ \w+ +\d+) (\d+:.*) (\d{4})$", r"\1 \3 \2")
    parts = pc.extract_regex(text, _DATE)

    def part(name: str) -> pa.Array:
        return pc.struct_field(parts, name)

    def number(name: str, absent: float = 0) -> Array:
        digits = pc.if_else(
            pc.ascii_is_decimal(pc.utf8_slice_codeunits(part(name), 0, 1)), part(name), None
        )
        return np.asarray(digits.cast(pa.float64()).fill_null(absent))

    def month_name(name: str) -> Array:
        found = pc.index_in(pc.utf8_slice_codeunits(part(name), 0, 3), _MONTHS.cast(TEXT))
        return np.asarray(found.fill_null(-1)) + 1

    first, second, third = (number(name, np.nan) for name in ("first", "second", "third"))
    year_first = first >= 1000
    digits_only = (first < 1000) & ~np.isnan(second)
    if day_first is None and digits_only.any():
        # In 24-01-31, the year is the part that varies less.
        if (first > 12).all() and (third <= 31).all() and len(set(first)) < len(set(third)):
            cause = "may have the year first. Give it four digits, or set data.day_first to true."
            table.refuse(digits_only, column, cause)
        proof = np.flatnonzero(digits_only & ((first > 12) != (second > 12)))
        day_first = not len(proof) or bool(2 * (first[proof] > 12).sum() >= len(proof))
        if not len(proof):
            unclear = digits_only & (first != second) & where(pc.not_equal(part("mark"), "."))
            cause = "may have the day or the month first. Set data.day_first to true or false."
            table.refuse(unclear & (first <= 12), column, cause)
    month_first = np.isnan(first) | (digits_only & (not day_first))
    named = np.maximum(month_name("first"), month_name("second"))
    month = np.where(named > 0, named, np.where(month_first, first, second))
    day = np.where(year_first, third, np.where(month_first, second, first))
    # Two digits of a year are read as POSIX reads them.
    year = np.where(year_first, first, third + np.select([third < 69, third < 100], [2000, 1900]))
    dates = pd.to_datetime({"year": year, "month": month, "day": day}, errors="coerce")
    hour, half = number("hour"), where(pc.not_equal(part("half"), ""))
    valid = (hour <= np.where(half, 12, 23)) & (year >= 1000) & (month <= 12) & (day <= 31)
    hour = np.where(half, hour % 12 + 12 * where(pc.equal(part("half"), "pm")), hour)
    zone = np.where(where(pc.equal(part("sign"), "-")), -1, 1) * (
        60 * number("zone_hours") + number("zone_minutes")
    )
    whole = (dates - pd.Timestamp(0)).dt.total_seconds().to_numpy() + 60 * (
        60 * hour + number("minute") - zone
    )
    # By way of microseconds, so that every spelling of a time gives the same float.
    return np.where(valid, (whole * 1e6 + np.round(number("seconds") * 1e6)) / 1e6, np.nan)


def are_dates(times: Array) -> bool:
    return bool(len(times) and np.abs(times).max() >= EARLIEST)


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
