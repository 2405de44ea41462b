"""What a photo should hold: read from a prescription, and matched with the drugs that can be named."""

import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from pgp.datasets.records import name_key
from pgp.errors import UserError
from pgp.files import read_json
from pgp.tables import read_table

# A file, counts by name, or names without counts.
Prescribed = str | os.PathLike[str] | Mapping[str, float | str | None] | Iterable[str]
Dose = dict[str, Fraction | None]  # each drug, spelled as it is known, and its count if one was given

MOST_PILLS = 500
_MOST_BYTES = 1_000_000
# At most two decimals: 1.000 may be one pill or a thousand.
_COUNT = re.compile(r"(?:(\d{1,6}) )?([1-3])/([2-4])|(\d{0,6}[.,]\d{1,2}|\d{1,6})", re.ASCII)


class _Line(NamedTuple):
    place: str  # to begin a message
    drug: str
    amount: str  # empty if none was given


def read_dose(prescription: Prescribed, names: Sequence[str], owner: str) -> Dose:
    """`names` are the drugs that `owner`, a gallery or a model, knows."""
    known = defaultdict(list)
    for name in names:
        known[name_key(name)].append(name)
    dose: Dose = {}
    for line in _lines(prescription):
        if not (key := name_key(line.drug)):
            raise UserError(f"{line.place}: the drug's name is empty. Fill it in, or delete the row.")
        if key not in known:
            nearest = ", ".join(known[near][0] for near in get_close_matches(key, known, cutoff=0))
            raise UserError(f'{line.place}: {owner} has no drug "{line.drug}". The nearest names are: {nearest}.')
        drug, *namesakes = known[key]
        if namesakes:
            raise UserError(f'{line.place}: several classes of {owner} are called "{line.drug}". Name them apart.')
        count = _count(line)
        if drug in dose and (count, dose[drug]) != (None, None):
            raise UserError(f'{line.place}: "{line.drug}" is listed twice. Give it one row, with its whole count.')
        dose[drug] = count
    dose = {drug: count for drug, count in dose.items() if count != 0}
    source = prescription if isinstance(prescription, str | os.PathLike) else "The prescription"
    if not dose:
        raise UserError(f"{source} lists no pills. Give it a row for each drug, such as: Metformin 500,1")
    if (total := sum(math.ceil(count or 1) for count in dose.values())) > MOST_PILLS:
        raise UserError(f"{source} lists {total:,} pills, and the limit is {MOST_PILLS}. List one dose.")
    return dose


def _count(line: _Line) -> Fraction | None:
    if not line.amount:
        return None
    spaced = re.sub("(?=[¼½¾])", " ", line.amount)  # or 1½ would become 11/2
    plain = " ".join(unicodedata.normalize("NFKC", spaced).replace("\N{FRACTION SLASH}", "/").split())
    if not (parts := _COUNT.fullmatch(plain)):
        raise UserError(f'{line.place}: the count is "{line.amount}". Give a number of pills, such as 2 or 0.5.')
    whole, above, below, decimal = parts.groups()
    return Fraction(decimal.replace(",", ".")) if decimal else int(whole or 0) + Fraction(int(above), int(below))


def _lines(prescription: Prescribed) -> Iterator[_Line]:
    if not isinstance(prescription, str | os.PathLike):
        counts = prescription if isinstance(prescription, Mapping) else dict.fromkeys(prescription)
        return (_Line("The prescription", str(d), "" if n is None else str(n)) for d, n in counts.items())
    path = Path(prescription).expanduser()
    if not path.is_file():
        raise UserError(f'The prescription "{prescription}" is no file. Give a CSV with the columns drug,count.')
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UserError(f"{path} is a spreadsheet's own file. Save it as CSV, in UTF-8.")
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path} is over the limit of 1 MB for a prescription. List one dose.")
    return _vaipe_lines(path) if path.suffix.lower() == ".json" else _table_lines(path)


def _table_lines(path: Path) -> Iterator[_Line]:
    for place, cells in read_table(path, ("drug", "count")):
        if "drug" not in cells:
            raise UserError(f"{path} has no column `drug`. Its header should be: drug,count")
        yield _Line(place, cells["drug"], cells.get("count", ""))


def _vaipe_lines(path: Path) -> Iterator[_Line]:
    """Its quantities are of a whole course, and not of a dose. A `mapping` is surer than the printed name."""
    from pgp.configs import BUNDLED, read_yaml  # only this format should wait for YAML

    names = read_yaml(BUNDLED / "vaipe.yaml")["names"]
    try:
        lines = [line for line in read_json(path) if line["label"] == "drugname"]
        drugs = [
            re.sub(r"^\s*\d+\)", "", line["text"]) if line.get("mapping") is None else names[int(line["mapping"])]
            for line in lines
        ]
    except TypeError, KeyError, ValueError:
        raise UserError(
            f"{path} is not one of VAIPE's prescriptions: a list of lines with `text`, `label` and a `mapping` from "
            f"0 to {len(names) - 1}. Give your own as a CSV with the columns drug,count."
        ) from None
    return (_Line(str(path), drug, "") for drug in drugs)
