"""Read the prescriptions that the co-occurrence graphs are built from."""

import logging
from collections.abc import Sequence
from pathlib import Path

from pgp.errors import UserError, did_you_mean
from pgp.files import read_json

from .diagnoses import diagnosis_codes
from .records import Prescription, name_key

log = logging.getLogger(__name__)


def read_scanned_prescription(path: Path, classes: int) -> Prescription:
    """One prescription of VAIPE's challenge release: OCR lines, in which `mapping` gives a drug's class."""
    try:
        lines = read_json(path)
        drugs = {int(line["mapping"]) for line in lines if line.get("mapping") is not None}
        diagnosis = " ".join(line["text"] for line in lines if line["label"] == "diagnose")
    except TypeError, KeyError, ValueError, AttributeError:
        raise UserError(f"{path} is not a list of lines with `text`, `label` and `mapping`.") from None
    return Prescription(frozenset(drug for drug in drugs if 0 <= drug < classes), diagnosis_codes(diagnosis), path.stem)


def read_prescription_list(path: Path, names: Sequence[str]) -> list[Prescription]:
    """A file in the format of the paper's release: [{"pills": [{"name": ...}], "diagnose": [...]}]."""
    try:
        entries = [
            ([name_key(pill["name"]) for pill in entry["pills"]], entry.get("diagnose") or [])
            for entry in read_json(path)
        ]
        ids = {name_key(name): index for index, name in enumerate(names)}
        prescriptions = [
            Prescription(frozenset(ids[drug] for drug in drugs if drug in ids), _diagnoses(diagnoses))
            for drugs, diagnoses in entries
        ]
    except TypeError, KeyError, AttributeError:
        raise UserError(f'{path} should be a list of {{"pills": [{{"name": "..."}}], "diagnose": ["..."]}}.') from None
    if unknown := sorted({drug for drugs, _ in entries for drug in drugs} - ids.keys()):
        log.warning(
            f"{path}: {len(unknown)} drugs are not among the classes and are passed over, such as "
            f"{unknown[0]!r}.{did_you_mean(unknown[0], ids)}"
        )
    return prescriptions


def _diagnoses(entries: str | list[str]) -> frozenset[str]:
    """ICD-10 codes where there are any, and otherwise the words themselves."""
    entries = [entries] if isinstance(entries, str) else entries
    return frozenset(code for entry in entries for code in diagnosis_codes(entry) or [name_key(entry)] if code)
