"""Read a CSV as spreadsheets save it: with any usual separator, a title above the header, and empty rows."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from .errors import UserError
from .files import read_text

_SEPARATORS = "\t;,|"  # a lone column is split at tabs, which leaves its commas alone


class Row(NamedTuple):
    place: str  # the file and the line, to begin a message
    cells: dict[str, str]  # by the header's names, in lower case


def read_table(path: Path, known: Collection[str]) -> list[Row]:
    """The rows under the header, which is the first to hold the most of the `known` columns."""
    text = read_text(path)
    try:
        tables = [list(_filled_rows(text, separator)) for separator in _SEPARATORS]
    except csv.Error as error:
        raise UserError(f"{path} is no table ({error}). Save it as CSV.") from None
    headers = (
        (len({cell.casefold() for cell in cells}.intersection(known)), table, index)
        for table in tables
        for index, (_, cells) in enumerate(table)
    )
    found, table, start = max(headers, key=lambda header: header[0], default=(0, [], 0))
    if not found:
        raise UserError(f"{path} has no header. Above its rows, add the line {','.join(known)}")
    columns = [cell.casefold() for cell in table[start][1]]
    if repeated := [name for name in known if columns.count(name) > 1]:
        raise UserError(f"{path} has two columns called `{repeated[0]}`. Keep one.")
    rows = []
    for line, cells in table[start + 1 :]:
        if any(cells[len(columns) :]):
            raise UserError(
                f"{path}, line {line}: there are more cells than columns. Put quotes round a value that has a comma."
            )
        rows.append(Row(f"{path}, line {line}", dict(zip(columns, cells + [""] * len(columns), strict=False))))
    return rows


def _filled_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for row in reader if any(cells := [cell.strip() for cell in row]))
