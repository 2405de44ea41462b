"""The flags of `pgpnet compose` and `pgpnet demo`."""

from dataclasses import dataclass

from pgp.flags import REQUIRED, SEEDS, SIZE_ALIASES, FolderOptions, flag


@dataclass(frozen=True, kw_only=True)
class ComposeOptions(FolderOptions):
    """Turn a few photos of each drug into a training set."""

    source: list[str] = flag(REQUIRED, "folders that hold a folder of photos for each drug, or data YAMLs", nargs="+")
    surfaces: list[str] | None = flag(None, "folders of photos without pills, to lay the pills on", nargs="+")
    scenes: int = flag(2000, "how many to train on; a twentieth as many are made to validate on", within=(1, 10**6))
    imgsz: int = flag(640, "the side of a scene", *SIZE_ALIASES, within=(64, 4096))
    single_cls: bool = flag(False, "one class, `pill`, for a finder: pills are also recoloured and invented")
    seed: int = flag(0, "of every random choice", within=SEEDS)
    project: str = flag("runs/compose", "the folder of run folders")


@dataclass(frozen=True, kw_only=True)
class DemoOptions(FolderOptions):
    """Draw a scene, and find its pills."""

    seed: int = flag(12, "another gives another scene", within=SEEDS)
    project: str = flag("runs/demo", "the folder of run folders")
