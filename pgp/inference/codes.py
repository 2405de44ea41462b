"""Drug codes, such as the NDC. They are kept apart from names: two makers' pills may share a code and look unlike."""

from collections.abc import Iterable
from pathlib import Path

from pgp.datasets.records import name_key
from pgp.errors import UserError
from pgp.tables import read_table


def read_codes(path: Path, names: Iterable[str]) -> dict[str, str]:
    """By name. The table may list other drugs too, as a pharmacy's would."""
    codes: dict[str, str] = {}
    for place, cells in read_table(path, ("drug", "code")):
        if not {"drug", "code"} <= cells.keys():
            raise UserError(f"{path} needs the columns drug,code.")
        drug, code = cells["drug"], cells["code"]
        if drug and code and codes.setdefault(name_key(drug), code) != code:
            raise UserError(f'{place}: "{drug}" already has another code. Keep one.')
    return {name: codes[name_key(name)] for name in names if name_key(name) in codes}
