"""What every data set's reader gives."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

UNNAMED = -1  # the class of a pill whose drug is not known: it teaches finding, but not naming


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    boxes: np.ndarray  # (n, 4) pixel corners in the upright, full-size photo
    classes: np.ndarray  # (n,)
    outlines: Sequence[tuple[int, np.ndarray]] = ()  # class and polygon, where the labels have one
    prescription: str | None = None


@dataclass(frozen=True)
class Prescription:
    """Drugs and diagnosis codes only: nothing that could name a person is kept."""

    drugs: frozenset[int]
    diagnoses: frozenset[str] = frozenset()
    name: str | None = field(default=None, compare=False)  # as its photos' `prescription`


@dataclass
class Split:
    photos: list[LabelledPhoto] = field(default_factory=list)
    prescriptions: list[Prescription] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # why, for each photo that cannot be used
    has_labels: bool = True  # the test split of VAIPE's challenge has none


def name_key(name: str) -> str:
    """Equal for two spellings of a drug's name that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
