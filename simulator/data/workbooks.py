"""A workbook's table as delimited text, so that its title and header are found in the same way."""

import csv
import io
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from recommenders import InputError


def sheet_as_text(path: Path, content: bytes) -> bytes:
    """The one sheet that holds a table or, as in NodeXL, the one called Edges."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(
            f"{path} is no workbook, a damaged one, or packed twice ({error})."
        ) from None
    names = [name for name, sheet in sheets.items() if sheet.height]
    names = [name for name in names if sheets[name].width > 1] or names
    names = [name for name in names if name.casefold() == "edges"] or names
    if len(names) != 1:
        raise InputError(
            f"{path} has {len(names)} sheets with a table ({', '.join(names[:5])}). "
            "Save the one to read in a file of its own."
        )
    text, rows = io.StringIO(), sheets[names[0]].to_python(skip_empty_area=False)
    margin = (sheets[names[0]].start or (0, 0))[1]
    csv.writer(text, delimiter="\t").writerows(map(_as_text, row[margin:]) for row in rows)
    return text.getvalue().encode()


def _as_text(cell: Any) -> str:
    """A workbook keeps 15 digits, so a longer id shows that it is rounded. A row stays one line."""
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return f"{cell:.15g}"
    return " ".join(str(cell).splitlines())
