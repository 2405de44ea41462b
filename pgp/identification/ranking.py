"""What a gallery says of one pill."""

import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pgp.inference.drawing import FONT
from pgp.inference.results import Candidate, save_drawing

from .observer import Sighting

_CELL, _GAP, _TEXT_WIDTH = 224, 12, 460
_FILL = 0.85


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Sequence[Candidate]):
    """Every drug of the gallery, the likeliest first. With `unknown`, their confidences add up to 1."""

    unknown: float  # the probability that the pill is none of them
    confidences: np.ndarray  # by class id
    _names: list[str]
    _order: np.ndarray
    _sides: list[Sighting]
    _likest: Callable[[int], list[Sighting]]  # a drug's photos that are most like the sides

    def __len__(self) -> int:
        return len(self._order)

    @overload
    def __getitem__(self, place: int) -> Candidate: ...
    @overload
    def __getitem__(self, place: slice) -> list[Candidate]: ...
    def __getitem__(self, place: int | slice) -> Candidate | list[Candidate]:
        if isinstance(place, slice):
            return [self[index] for index in range(len(self))[place]]
        drug = int(self._order[place])
        return Candidate(drug, self._names[drug], float(self.confidences[drug]))

    def __repr__(self) -> str:
        return self.table()

    def table(self, top: int = 5) -> str:
        rows = [(candidate.confidence, candidate.label) for candidate in self[:top]]
        rows = sorted([*rows, (self.unknown, "(no drug of this gallery)")], key=lambda row: -row[0])
        return "\n".join(f"{_percentage(confidence):>6}  {name}" for confidence, name in rows)

    def to_dict(self, top: int = 5) -> dict[str, Any]:
        return {
            "sources": [side.picture.source for side in self._sides],
            "unknown": round(self.unknown, 4),
            "candidates": [candidate.to_dict() for candidate in self[:top]],
        }

    def draw(self, top: int = 5) -> np.ndarray:
        """The pill, and under it each candidate's photos."""
        rows = [("This pill", f"{_percentage(self.unknown)} that it is no drug of this gallery", self._sides)]
        rows += [(_percentage(c.confidence), c.label, self._likest(c.class_id)) for c in self[:top]]
        step, text_left = _CELL + _GAP, _GAP + 2 * (_CELL + _GAP)
        sheet = Image.new("RGB", (text_left + _TEXT_WIDTH, _GAP + len(rows) * step), "white")
        pen, large, small = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 40), ImageFont.truetype(FONT, 24)
        pen.rectangle((0, 0, sheet.width, step + _GAP // 2), "#dde6f2")
        for row, (title, text, sightings) in enumerate(rows):
            for column, sighting in enumerate(sightings):
                sheet.paste(Image.fromarray(sighting.crop(_CELL, _FILL)), (_GAP + column * step, _GAP + row * step))
            pen.text((text_left, _GAP + row * step + 10), title, "black", large)
            lines = textwrap.fill(unicodedata.normalize("NFC", text), 30, max_lines=5)
            pen.text((text_left, _GAP + row * step + 70), lines, "black", small)
        return np.asarray(sheet)

    def save(self, path: str | PathLike[str], top: int = 5) -> Path:
        return save_drawing(Path(path), self.draw(top), [side.picture.source for side in self._sides])


def _percentage(probability: float) -> str:
    """Never 0% or 100%, which no photo can show."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"
