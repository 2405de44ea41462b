"""The flags of `pgpnet explain`."""

from dataclasses import dataclass

from pgp.flags import REQUIRED, FolderOptions, flag


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(FolderOptions):
    """Show and say why each pill of a photo got its name."""

    weights: str = flag(REQUIRED, "a .pt file with the PGP head, such as runs/train/exp/weights/best.pt")
    source: list[str] = flag(REQUIRED, "photos, folders or globs", nargs="+")
    max_pills: int = flag(12, "the most pills to explain in a photo: renamed ones, then the least sure", within=(1, 50))
    project: str = flag("runs/explain", "the folder of run folders")
