"""The frame that every report shares: one HTML file that opens offline."""

import base64
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from simulator.data.writing import atomically
from simulator.reports.style import as_svg


def number(value: Any, signed: bool = False) -> str:
    """A value for people: counts whole, the rest to four figures, nothing as a dash."""
    if not isinstance(value, int | float):
        return str(value)
    if math.isnan(value):
        return "–"
    sign = "+" if signed and value else ""
    is_count = math.isfinite(value) and (value % 1 == 0 or abs(value) >= 1000)
    return format(value, f"{sign},.0f" if is_count else f"{sign}#.4g").replace("-", "−")


def _image(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(figure)).decode()


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None and value != []:
            yield f"{prefix}{key}", str(value).lower() if isinstance(value, bool) else value


def write_page(template: str, path: Path, **values: Any) -> None:
    """Fill one of `templates`. Every value is escaped. Call it inside `style.styled`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("simulator.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "image": _image, "flattened": _flattened}
    with atomically(path) as unfinished:
        unfinished.write_text(environment.get_template(template).render(values), encoding="utf-8")
