"""What is known of each gallery photo, kept under the hash of its bytes and of the models. It can be deleted."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pgp.errors import UserError
from pgp.files import cache_folder
from pgp.inference.sources import Picture
from pgp.parallel import in_parallel

from .description import Description
from .observer import Observer

log = logging.getLogger(__name__)

TURNS = 4  # a gallery photo is described only once, so it can be done well
_NOTICEABLE = 500  # photos


def describe_photos(observer: Observer, photos: list[Path]) -> tuple[list[Path], Description]:
    """Those that can be used, and their central pills. Each of the others gets a warning."""
    digests = {photo: digest for photo in photos if (digest := _digest(photo))}

    def describe(photo: Path) -> bytes | UserError:
        try:
            sighting = observer.central_pill(Picture(str(photo), photo), trust_crops=True)
            return observer.embedder.packed(observer.describe_one(sighting, TURNS))
        except UserError as error:
            return error

    with _table(cache_folder() / f"descriptions-{observer.fingerprint}.sqlite") as table:
        query = "SELECT row FROM photos WHERE digest = ?"
        rows = {photo: row[0] for photo, digest in digests.items() for row in table.execute(query, [digest])}
        new = [photo for photo in digests if photo not in rows]
        for done, (photo, row) in enumerate(zip(new, in_parallel(describe, new), strict=True)):
            if done % _NOTICEABLE == 0 and len(new) > _NOTICEABLE / 5:
                log.info(f"Looking at the gallery's new photos, which is done only once: {done:,} of {len(new):,}")
            if isinstance(row, UserError):
                log.warning(f"{row} It is left out of the gallery.")
            else:
                rows[photo] = row
                table.execute("INSERT OR REPLACE INTO photos VALUES (?, ?)", [digests[photo], row])
    usable = [photo for photo in photos if photo in rows]
    return usable, observer.embedder.unpacked(b"".join(rows[photo] for photo in usable))


def _digest(photo: Path) -> bytes | None:
    try:
        with photo.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        log.warning(f"{photo} cannot be read: {error.strerror}. It is left out of the gallery.")
        return None


@contextmanager
def _table(path: Path) -> Iterator[sqlite3.Connection]:
    """Each row is committed as it is written, so a run that is cut short keeps its work."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        connection = _connected(path)
    except (OSError, sqlite3.Error) as error:
        log.warning(f"{path} cannot be used ({error}), so the gallery opens slowly. Delete it, or set XDG_CACHE_HOME.")
        connection = _connected(":memory:")
    with closing(connection):
        try:
            yield connection
        except sqlite3.Error as error:
            raise UserError(f"The cache {path} failed: {error}. Delete it, and it will be made again.") from None


def _connected(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=60, isolation_level=None)
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute("CREATE TABLE IF NOT EXISTS photos (digest BLOB PRIMARY KEY, row BLOB)")
    return connection
