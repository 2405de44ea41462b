"""The ePillID benchmark, as it is downloaded."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pgp.errors import UserError
from pgp.tables import read_table

HOLDOUT = 4  # the fold that is never trained or validated on
_LABELS = "all_labels.csv"
_COLUMNS = ("label", "image_path", "is_ref", "is_front")


class PillImage(NamedTuple):
    path: Path
    pill_type: int
    is_front: bool

    @property
    def side_class(self) -> int:
        """What the paper's models classify. It is also the place of that side's reference."""
        return 2 * self.pill_type + (not self.is_front)


@dataclass(frozen=True)
class EPillID:
    root: Path
    types: list[str]
    references: list[PillImage]  # each type's front, and then its back
    folds: list[list[PillImage]]  # of consumer images

    def training_photos(self, validation_fold: int) -> list[PillImage]:
        return [image for fold in range(HOLDOUT) if fold != validation_fold for image in self.folds[fold]]

    @property
    def names(self) -> list[str]:
        """Each type's US National Drug Code, which its pictures are named by, and the end of its id."""
        codes = (image.path.name.partition("_")[0] for image in self.references[::2])
        return [f"NDC {code} ({label[-8:]})" for code, label in zip(codes, self.types, strict=True)]

    @property
    def challenge_types(self) -> list[int]:
        """The 1,000 of the NIH's challenge. Every query is one of them, and only their references lie on grey."""
        return [image.pill_type for image in self.references[::2] if image.path.parent.name == "dr_224"]


def read_epillid(folder: str | Path) -> EPillID:
    """`folder` may also be the one that the archive was unpacked into."""
    folder = Path(folder).expanduser()
    labels = next((path for pattern in (_LABELS, f"*/{_LABELS}") for path in folder.glob(pattern)), None)
    if labels is None:
        raise UserError(f"{folder} holds no {_LABELS}. Give the folder that ePillID_data.zip was unpacked into.")
    root, rows = labels.parent, _rows(labels)
    types = sorted({row["label"] for row in rows})
    ids = {label: index for index, label in enumerate(types)}
    images = {
        row["image_path"]: PillImage(
            root / "classification_data" / row["image_path"], ids[row["label"]], _is_true(row["is_front"])
        )
        for row in rows
    }
    references = sorted((images[r["image_path"]] for r in rows if _is_true(r["is_ref"])), key=lambda i: i.side_class)
    if not references or [image.side_class for image in references] != list(range(2 * len(types))):
        raise UserError(f"{labels} must list one front and one back reference of each pill type. Download it again.")
    return EPillID(root, types, references, [_fold(root, number, images) for number in range(HOLDOUT + 1)])


def both_sides(images: list[PillImage]) -> list[tuple[int, int]]:
    """The places of every front and back of one type."""
    backs = defaultdict(list)
    for index, image in enumerate(images):
        if not image.is_front:
            backs[image.pill_type].append(index)
    return [(index, back) for index, image in enumerate(images) if image.is_front for back in backs[image.pill_type]]


def _fold(root: Path, number: int, images: dict[str, PillImage]) -> list[PillImage]:
    pattern = f"folds/*/base/*_5folds_{number}.csv"
    if (table := min(root.glob(pattern), default=None)) is None:
        raise UserError(f"{root / pattern} is missing. Unpack the whole of ePillID_data.zip.")
    listed = [row["image_path"] for row in _rows(table, ["image_path"])]
    if not listed or not images.keys() >= set(listed):
        raise UserError(f"{table} is empty, or lists images that {_LABELS} does not. Download both again.")
    return [images[name] for name in listed]


def _rows(table: Path, columns: Collection[str] = _COLUMNS) -> list[dict[str, str]]:
    rows = [row.cells for row in read_table(table, columns)]
    if rows and (missing := [column for column in columns if column not in rows[0]]):
        raise UserError(f"{table} has no column `{missing[0]}`. Use the file as it was downloaded.")
    return rows


def _is_true(cell: str) -> bool:
    return cell.lower() == "true"
