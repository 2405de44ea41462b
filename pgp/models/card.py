"""What a checkpoint, an export or a gallery says of itself."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from pgp.errors import UserError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Versioned:
    KIND: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "kind": self.KIND, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], file: Path) -> Self:
        if (version := stored["format_version"]) > FORMAT_VERSION:
            raise UserError(f"{file} has format {version}, and this pgpnet reads up to {FORMAT_VERSION}. Upgrade it.")
        if (kind := stored.get("kind", ModelCard.KIND)) != cls.KIND:
            raise UserError(f"{file} holds the wrong kind of model: {kind}, where {cls.KIND} is needed.")
        return cls(**{key: value for key, value in stored.items() if key not in ("format_version", "kind")})


@dataclass(frozen=True)
class ModelCard(Versioned):
    KIND = "a detector"

    names: list[str]
    imgsz: list[int]  # the height and width that photos are fitted into
    stride: int
    per_class_nms: bool = False  # only for files trained by YOLOv5, which keep its behaviour
    conf_thres: float = 0.25  # the least confidence of a pill, unless the user gives another
    looks_closer: bool = False  # at small pills, and further at large ones: for a model trained on every size


@dataclass(frozen=True)
class GalleryCard(Versioned):
    KIND = "a gallery"


@dataclass(frozen=True)
class DoseCard(Versioned):
    KIND = "a saved dose"

    name: str
    counts: dict[str, float]


@dataclass(frozen=True)
class EmbedderCard(Versioned):
    KIND = "an embedder"

    imgsz: int  # the side of a crop
    calibration: dict[str, float] | None = None  # the fields of a Calibration, once it is exported
    architecture: dict[str, Any] | None = None  # and those of its Architecture


@dataclass(frozen=True)
class OpinionCard(Versioned):
    KIND = "a detector's opinion of single pills"

    imgsz: int
    bar: float  # the logit at which a pill with no rival is confirmed
    most_blur: float
    log_size: list[float]  # these three are the fields of KnownSizes
    size_component: list[int]
    size_spread: float
