"""Saved doses, such as "Morning": a file for each, so that two people saving at once lose nothing."""

import hashlib
import json
import logging
from pathlib import Path

from pgp.datasets.records import name_key
from pgp.errors import UserError
from pgp.files import read_json, write_text
from pgp.models.card import DoseCard

log = logging.getLogger(__name__)


class SavedDoses:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> list[DoseCard]:
        doses = []
        for path in self._folder.glob("[!.]*.json"):
            try:
                doses.append(self._read(path))
            except UserError as error:
                log.warning(error)
        return sorted(doses, key=lambda dose: name_key(dose.name))

    def get(self, name: str) -> DoseCard:
        if not (path := self._path(name)).exists():
            raise UserError(f'There is no saved dose "{name}".')
        return self._read(path)

    def save(self, dose: DoseCard) -> None:
        write_text(self._path(dose.name), json.dumps(dose.to_dict(), ensure_ascii=False))

    def remove(self, name: str) -> None:
        self._path(self.get(name).name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name_key(name).encode(errors='replace')).hexdigest()[:16]}.json"

    @staticmethod
    def _read(path: Path) -> DoseCard:
        try:
            return DoseCard.from_dict(read_json(path), path)
        except TypeError, KeyError:
            raise UserError(f"{path} is damaged. Save that dose again.") from None
