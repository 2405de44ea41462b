"""From what the user names to pictures: files, folders, globs, lists, videos, webcams and arrays."""

import glob
import io
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pgp.errors import UserError
from pgp.files import read_text
from pgp.photos import Photo, Upload, is_photo, photo_from_pixels, read_photo

log = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Upload | int | np.ndarray | Image.Image
Item = Path | Upload | int | np.ndarray | Image.Image  # a file, a webcam or a picture

_VIDEO_SUFFIXES = frozenset(".mp4 .mov .m4v .avi .mkv .webm .mpg .mpeg .wmv .asf .ts .3gp".split())


@dataclass(frozen=True)
class Picture:
    """A photo or frame that is yet to be decoded, so that any thread can do that."""

    source: str
    content: Path | Upload | np.ndarray | Image.Image | UserError
    frame: int | None = None
    frames_per_second: float = 0

    def read(self, long_side: int | None = None) -> Photo:
        if isinstance(self.content, UserError):
            raise self.content
        if isinstance(self.content, Path | Upload):
            return read_photo(self.content, long_side)
        return photo_from_pixels(self.content, long_side)


def list_items(sources: Source | Iterable[Source]) -> list[Item]:
    """Folders, globs and lists are opened out. A file that is missing stays, to get its own error."""
    if isinstance(sources, np.ndarray | Image.Image | Upload | int):
        return list(sources) if isinstance(sources, np.ndarray) and sources.ndim == 4 else [sources]
    if isinstance(sources, str | os.PathLike):
        return list(_open_out(os.fspath(sources)))
    if isinstance(sources, bytes | bytearray | memoryview | io.IOBase) or not isinstance(sources, Iterable):
        raise UserError(f"{type(sources).__name__} is no source. Give a path, an RGB array or a Pillow image.")
    items = [item for source in sources for item in list_items(source)]
    if len(items) > 1 and any(isinstance(item, int) for item in items):
        raise UserError("A number means a webcam, which must be the only source. Give a picture as an array.")
    return items


def is_moving(item: Item) -> bool:
    return isinstance(item, int) or (isinstance(item, Path) and item.suffix.lower() in _VIDEO_SUFFIXES)


def pictures(items: Iterable[Item], frame_stride: int = 1) -> Iterator[Picture]:
    for index, item in enumerate(items):
        if isinstance(item, int) or (isinstance(item, Path) and is_moving(item)):
            yield from _frames(item, frame_stride)
        else:
            yield Picture(str(item) if isinstance(item, Path | Upload) else f"image{index}", item)


def stills(sources: Source | Iterable[Source]) -> list[Picture]:
    items = list_items(sources)
    if moving := [item for item in items if is_moving(item)]:
        raise UserError(f"{moving[0]} is a video or a webcam. Give photos.")
    return list(pictures(items))


def one_picture(source: Source) -> Picture:
    if len(found := stills(source)) != 1:
        raise UserError(f"That is {len(found)} photos. Give one.")
    return found[0]


def _open_out(name: str) -> Iterable[Path | int]:
    path = Path(name).expanduser()
    if not name or "://" in name or (name == "screen" and not path.exists()):
        raise UserError(f"The source is {name!r}. Give files, a folder or a webcam's number; nothing is downloaded.")
    if name.isdecimal() and not path.exists():
        return [int(name)]
    if path.suffix.lower() == ".txt" and path.is_file():
        lines = (line.strip().strip('"') for line in read_text(path).splitlines())
        found = [Path(line) if Path(line).exists() else path.parent / line for line in lines if line and line[0] != "#"]
    elif path.is_dir() or (not path.exists() and glob.has_magic(name)):
        files = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))
        found = sorted(f for f in files if (is_photo(f) or is_moving(f)) and f.name[0] != "." and not f.is_dir())
    else:
        return [path]
    has_deeper_photos = path.is_dir() and any(map(is_photo, path.glob("*/*")))
    deeper = f" Its subfolders are not read; for them, use '{path / '**' / '*'}'." if has_deeper_photos else ""
    if not found:
        raise UserError(f"{name} holds no photos or videos.{deeper}")
    if deeper:
        log.warning(f"{name} holds more photos further down.{deeper}")
    return found


def _frames(video: Path | int, stride: int) -> Iterator[Picture]:
    name = f"webcam{video}" if isinstance(video, int) else str(video)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we say what went wrong ourselves
    capture = cv2.VideoCapture(video if isinstance(video, int) else str(video.absolute()))
    try:
        rate = capture.get(cv2.CAP_PROP_FPS) / stride
        for frame in count(1):
            if not capture.grab():
                break
            if (frame - 1) % stride == 0:
                yield Picture(name, cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB), frame, rate)
        if frame == 1:
            remedy = "Check that it is connected and free" if isinstance(video, int) else "It is missing or damaged"
            yield Picture(name, UserError(f"{name} gives no frames. {remedy}."))
        elif frame < 0.9 * (stated := capture.get(cv2.CAP_PROP_FRAME_COUNT)):  # which is only an estimate
            log.warning(f"{name} ends after {frame - 1} of about {stated:.0f} frames. It may be cut short.")
    finally:
        capture.release()
