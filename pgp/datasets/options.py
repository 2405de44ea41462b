"""The flags of `pgpnet convert`."""

from dataclasses import dataclass

from pgp.flags import REQUIRED, FolderOptions, flag


@dataclass(frozen=True, kw_only=True)
class ConvertOptions(FolderOptions):
    """Copy a set with COCO or Pascal VOC labels into YOLO's format."""

    labels: str = flag(REQUIRED, "a COCO .json file, or a folder of VOC .xml files")
    photos: str = flag(REQUIRED, "the folder of the photos")
    val_fraction: float = flag(0.1, "the share of them to validate on", within=(0.01, 0.99))
    project: str = flag("runs/convert", "the folder of run folders")
