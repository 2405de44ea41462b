"""What the detector says of a photo."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pgp.errors import UserError
from pgp.photos import Photo, write_photo

from .drawing import Mark, draw_marks
from .sources import Picture

Verdict = Literal["match", "mismatch", "unsure"]

UNKNOWN = "unknown"
CAUTION = (
    "This is an aid, not a medical device. In tests it passed up to 1 in 40 doses with a wrong pill, "
    "and confirmed at best two right doses in three."
)
# Colours that the colour-blind can mostly tell apart.
_STATUS_MARKS = {"match": ("✓", (90, 220, 170)), "mismatch": ("✗", (255, 110, 90)), "unsure": ("?", (255, 225, 70))}
_RUNNERS_UP = 2
_LEAST_RUNNER_UP = 0.01


@dataclass(frozen=True)
class Candidate:
    """A name for a pill. The confidence is that there is a pill, and that it is this drug."""

    class_id: int
    name: str | None  # None for a pill that matches nothing in the gallery
    confidence: float

    @property
    def label(self) -> str:
        return UNKNOWN if self.name is None else self.name

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "confidence": round(self.confidence, 4), "class_id": self.class_id}


def best_candidates(confidences: np.ndarray, names: Sequence[str | None], count: int) -> list[Candidate]:
    best = np.argsort(-confidences, kind="stable")[:count].tolist()
    return [Candidate(index, names[index], float(confidences[index])) for index in best]


@dataclass(frozen=True)
class Pill(Candidate):
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the upright, full-size photo
    by_appearance: Candidate  # the answer before the graphs
    runners_up: tuple[Candidate, ...]

    @classmethod
    def of(cls, box: np.ndarray, confidences: np.ndarray, appearance: np.ndarray, names: Sequence[str | None]) -> Pill:
        best, *others = best_candidates(confidences, names, 1 + _RUNNERS_UP)
        [by_appearance] = best_candidates(appearance, names, 1)
        runners_up = tuple(other for other in others if other.confidence >= _LEAST_RUNNER_UP)
        corners = tuple(box.round().astype(int).tolist())
        return cls(best.class_id, best.name, best.confidence, corners, by_appearance, runners_up)

    def to_dict(self) -> dict[str, Any]:
        return {
            "box": list(self.box),
            **super().to_dict(),
            "by_appearance": self.by_appearance.to_dict(),
            "runners_up": [candidate.to_dict() for candidate in self.runners_up],
        }


@dataclass(frozen=True)
class Finding:
    """What a check makes of one pill."""

    status: Verdict
    taken_for: str | None  # the prescribed drug whose place it has
    reason: str | None  # unless it is confirmed


@dataclass(frozen=True)
class Check:
    """A photo against its prescription. The reasons number the pills from 1, in the order of `Result.pills`."""

    verdict: Verdict
    missing: list[str]  # a name for each prescribed pill that was not seen
    extra: list[str]  # and for each pill that the dose has no place for
    reasons: list[str]  # what is wrong or in doubt, and what to do next
    findings: list[Finding]  # for each pill

    def __str__(self) -> str:
        return "\n  ".join([self.verdict.upper(), *self.reasons])


@dataclass(frozen=True)
class Result:
    """One photo or frame. If it could not be read, `error` says why; no pills and no error means that it has none."""

    source: str
    width: int | None = None
    height: int | None = None
    pills: tuple[Pill, ...] = ()  # most confident first; in a check, those that are most surely pills
    error: str | None = None
    frame: int | None = None  # of a video, from 1
    # A file is read again when it is drawn, so that a list of results does not hold every photo in memory.
    load_pixels: Callable[[], np.ndarray] | None = field(default=None, repr=False, compare=False)
    check: Check | None = None  # if a prescription was given

    @classmethod
    def of(cls, picture: Picture, photo: Photo, pills: tuple[Pill, ...]) -> Result:
        return cls(picture.source, photo.width, photo.height, pills, None, picture.frame, lambda: picture.read().pixels)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(pill.label for pill in self.pills))

    @property
    def xyxy(self) -> np.ndarray:
        """As in YOLOv5, (n, 6): left, top, right, bottom, confidence, class id."""
        return np.array([(*pill.box, pill.confidence, pill.class_id) for pill in self.pills], float).reshape(-1, 6)

    def __str__(self) -> str:
        return self.error or ", ".join(f"{count} {name}" for name, count in self.counts.items()) or "no pills"

    def to_dict(self) -> dict[str, Any]:
        """A line of results.jsonl."""
        return {
            "source": self.source,
            **({} if self.frame is None else {"frame": self.frame}),
            "width": self.width,
            "height": self.height,
            "error": self.error,
            "counts": self.counts,
            "pills": [pill.to_dict() for pill in self.pills],
            **({"check": asdict(self.check)} if self.check else {}),
        }

    def pixels(self) -> np.ndarray:
        """The upright, full-size photo in RGB."""
        if self.load_pixels is None:
            raise UserError(f"There is no picture to show: {self.error}")
        return self.load_pixels()

    def draw(self, line_thickness: int | None = None, labels: bool = True, confidences: bool = True) -> np.ndarray:
        """A copy of the photo with each pill marked."""
        marks = [
            Mark(pill.box, (pill.label + f" {pill.confidence:.2f}" * confidences) * labels, pill.class_id)
            for pill in self.pills
        ]
        for index, finding in enumerate(self.check.findings if self.check else ()):
            symbol, colour = _STATUS_MARKS[finding.status]
            marks[index] = marks[index]._replace(text=f"{symbol} ({index + 1}) {marks[index].text}", colour=colour)
        return draw_marks(self.pixels(), marks, line_thickness)

    def crops(self) -> list[np.ndarray]:
        """Each pill, with YOLOv5's margin: 2% and 10 px over both sides."""
        pixels, crops = self.pixels(), []
        for left, top, right, bottom in (pill.box for pill in self.pills):
            x, y = (round(0.01 * side + 5) for side in (right - left, bottom - top))
            crops.append(pixels[max(top - y, 0) : bottom + y, max(left - x, 0) : right + x].copy())
        return crops

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the drawn photo, with no metadata."""
        return save_drawing(Path(path), self.draw(), [self.source])


def save_drawing(path: Path, drawing: np.ndarray, sources: Sequence[str]) -> Path:
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
        raise UserError(f"{path} is the photo itself. Save the drawing under another name.")
    write_photo(path, drawing)
    return path
