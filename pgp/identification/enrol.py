"""`pgpnet enrol`."""

import glob
import logging
from pathlib import Path

from pgp.datasets.epillid import read_epillid
from pgp.errors import UserError
from pgp.files import new_run_folder
from pgp.photos import is_photo

from . import shelves
from .enrolment import Enrolment
from .gallery import Gallery
from .options import EnrolOptions

log = logging.getLogger(__name__)


def run(options: EnrolOptions) -> Enrolment | None:
    gallery = Gallery(options.gallery)
    if options.list:
        _list(gallery)
    elif options.together:
        _learn_sizes(gallery, options.together, options)
    elif options.epillid is not None:
        add_epillid(gallery, options.epillid)
        log.info(f"{gallery.folder} holds {len(gallery.names):,} drugs")
    elif options.name is not None and options.remove:
        log.info(f"Removed {options.name}. Its photos are in {gallery.remove(options.name)}, until you delete that.")
    elif options.name is not None:
        return _add(gallery, options.name, options.photos or [], options.force)
    return None


def add_epillid(gallery: Gallery, folder: str | Path) -> None:
    """Its references are crops already, so they are copied as they are."""
    data = read_epillid(folder)
    if gallery.folder.resolve().is_relative_to(data.root.resolve()):
        raise UserError(f"{gallery.folder} is inside the data set. Give the gallery a folder of its own.")
    names = data.names
    for image in data.references:
        shelves.store_copy(shelves.new_shelf(gallery.folder, names[image.pill_type]), image.path)
    gallery.reload()


def _add(gallery: Gallery, name: str, photos: list[str], force: bool) -> Enrolment:
    if is_photo(Path(name)):
        raise UserError(f"{name} would be the drug's name. The drug's name comes before its photos.")
    # Or "Metformin 500" and "Metformin 850", typed without quotes, would both be enrolled as Metformin.
    if not is_photo(first := Path(photos[0]).expanduser()) and not first.is_dir() and not glob.has_magic(photos[0]):
        raise UserError(f'{first} is no photo. A name with spaces needs quotes: "{name} {photos[0]}"')
    outcome = gallery.enrol(name, photos, force)
    for reason in outcome.failed:
        log.error(reason)
    for warning in outcome.warnings:
        log.warning(warning)
    if outcome.stored:
        log.info(f"{outcome.name}: stored {_photos(len(outcome.stored))} in {outcome.stored[0].parent}")
    return outcome


def _learn_sizes(gallery: Gallery, photo: str, options: EnrolOptions) -> None:
    gallery.refuse_results(options.project)
    lineup = gallery.line_up(photo, options.names)
    drawing = lineup.save(new_run_folder(options.project, "exp", exist_ok=False) / "together.jpg")
    log.info(f"{lineup}\nThe pills are numbered in {drawing}")
    if not (options.yes or options.names or _agrees("Is every name right? [y/n] ")):
        raise UserError("No sizes were stored. Run it again with --yes, or with --names and each pill's drug in turn.")
    log.info(f"Stored how the sizes of {len(gallery.learn_sizes(lineup))} drugs compare")


def _agrees(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _list(gallery: Gallery) -> None:
    catalogue = gallery.require_drugs()
    for drug, name in enumerate(catalogue.names):
        log.info(f"{name}  ({_photos(len(catalogue.photos[catalogue.photos_of(drug)]))})")


def _photos(count: int) -> str:
    return f"{count} photo{'s' * (count != 1)}"
