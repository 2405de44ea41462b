"""The flags of `pgpnet enrol` and `pgpnet identify`."""

from dataclasses import dataclass

from pgp.errors import UserError
from pgp.flags import REQUIRED, FolderOptions, Options, flag, operand


@dataclass(frozen=True, kw_only=True)
class EnrolOptions(Options):
    """Add a drug to a gallery from a photo of each side, teach it sizes, or list or remove drugs."""

    gallery: str = operand(REQUIRED, "the gallery's folder, which is made if need be", "GALLERY")
    name: str | None = operand(None, "the drug's name, in quotes if it has spaces", "NAME")
    photos: list[str] | None = operand(None, "photos of it, or folders of them", "PHOTO", nargs="*")
    force: bool = flag(False, "keep a photo even if it shows other pills too, or disagrees with the rest")
    remove: bool = flag(False, "take the drug NAME out of the gallery")
    epillid: str | None = flag(None, "add the 4,902 pills of ePillID, from the folder it was unpacked into")
    together: str | None = flag(None, "learn how sizes compare, from this photo of several enrolled drugs")
    names: list[str] | None = flag(None, "with --together: each numbered pill's drug, or unknown", nargs="+")
    yes: bool = flag(False, "with --together: take the names that it shows, without asking")
    project: str = flag("runs/enrol", "with --together: the folder of run folders")
    list: bool = flag(False, "show the gallery's drugs")

    def __post_init__(self) -> None:
        super().__post_init__()
        given = (self.name is not None, bool(self.photos), self.remove, self.list, self.epillid is not None)
        allowed = (
            [(0, 0, 0, 0, 0)] if self.together else [(1, 1, 0, 0, 0), (1, 0, 1, 0, 0), (0, 0, 0, 1, 0), (0, 0, 0, 0, 1)]
        )
        if given not in allowed or ((self.names or self.yes) and not self.together):
            raise UserError(
                "After the gallery, give a drug's name and its photos, a name and --remove, --list, --together or "
                '--epillid. For example: pgpnet enrol my-pills "Metformin 500" front.jpg back.jpg'
            )


@dataclass(frozen=True, kw_only=True)
class IdentifyOptions(FolderOptions):
    """Rank a gallery's drugs for one pill, and draw the best beside it."""

    front: str = operand(REQUIRED, "a photo of the pill", "FRONT")
    back: str | None = operand(None, "a photo of its other side, which helps a great deal", "BACK")
    gallery: str = flag(REQUIRED, "a folder of drugs, which `pgpnet enrol` fills")
    top: int = flag(5, "how many candidates to show", within=(1, 50))
    project: str = flag("runs/identify", "the folder of run folders")
