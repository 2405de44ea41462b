"""The one photo reader and writer. Everything else sees upright, 8-bit RGB, and no metadata."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from .errors import UserError
from .files import write_bytes

MOST_PIXELS = 250_000_000
MOST_BYTES = 2**30
WRITABLE_SUFFIXES = frozenset(".jpg .jpeg .png .webp .bmp .tif .tiff".split())
_RAW_SUFFIXES = frozenset(".dng .cr2 .cr3 .nef .arw .pfm".split())  # listed, so that none is skipped without a word
PHOTO_SUFFIXES = WRITABLE_SUFFIXES | _RAW_SUFFIXES | frozenset(".jfif .mpo .heic .heif .avif .gif".split())

_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_ORIENTATION = 274

Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MOST_PIXELS)  # Pillow's own is below a 200 MP phone's
warnings.filterwarnings("error", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # damaged metadata, which we do not use


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray  # (rows, columns, 3), perhaps at a reduced scale
    width: int  # of the upright photo at full size, which is the frame of every box
    height: int


@dataclass(frozen=True)
class Upload:
    """A photo's file, in memory."""

    name: str
    contents: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


def is_photo(path: Path) -> bool:
    """By its name. Hidden files are not, such as the `._` twins that macOS leaves."""
    return path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")


def photo_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header."""
    with _opened(path, header_only=True) as image:
        return _upright_size(image, _orientation(image))


def read_photo(path: Path | Upload, long_side: int | None = None) -> Photo:
    """Decode a photo, halving it as often as leaves at least `long_side` pixels: JPEG does that almost for free."""
    with _opened(path) as image:
        orientation = _orientation(image)
        width, height = _upright_size(image, orientation)
        if long_side and image.format in ("JPEG", "MPO"):
            factor = _halvings(image, long_side)
            image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
        pixels = _reduced_rgb(image, long_side)
        image.close()  # a full-size copy fewer while the photo is turned
    return Photo(_upright(pixels, orientation), width, height)


def photo_from_pixels(picture: np.ndarray | Image.Image, long_side: int | None = None) -> Photo:
    """The same for a picture in memory. Arrays are grey, RGB or RGBA; 8-bit, 16-bit, or floats from 0 to 1."""
    if isinstance(picture, Image.Image):
        orientation = _orientation(picture)
        size = _upright_size(picture, orientation)
        return Photo(_upright(_reduced_rgb(picture, long_side), orientation), *size)
    if not picture.size or (picture.ndim != 2 and (picture.ndim != 3 or picture.shape[2] not in (1, 3, 4))):
        raise UserError(f"An array of shape {picture.shape} is no picture: give (height, width, 3), in RGB order.")
    pixels = _eight_bit(picture)
    return photo_from_pixels(Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels), long_side)


def write_photo(path: Path, pixels: np.ndarray, quality: int = 90) -> None:
    """From bare pixels, so that no metadata, such as where a photo was taken, can come along."""
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        raise UserError(f"{path}: pictures are saved as {', '.join(sorted(WRITABLE_SUFFIXES))}.")
    write_bytes(path, encoded(pixels, path.suffix.lower(), quality))


def encoded(pixels: np.ndarray, suffix: str = ".jpg", quality: int = 90) -> bytes:
    chroma = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444 if quality > 90 else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, chroma]
    settings = {".jpg": jpeg, ".jpeg": jpeg, ".webp": [cv2.IMWRITE_WEBP_QUALITY, quality]}.get(suffix, [])
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), settings)[1].tobytes()


@contextmanager
def _opened(path: Path | Upload, header_only: bool = False) -> Iterator[Image.Image]:
    """Open by content, and turn whatever goes wrong while decoding into a UserError."""
    if Path(path.name).suffix.lower() in _RAW_SUFFIXES:
        raise UserError(f"{path} is a raw camera file. Export it as JPEG.")
    too_large = f"{path} is over the limit of {MOST_PIXELS // 10**6} megapixels or 1 GiB. Save a smaller copy."
    try:
        with io.BytesIO(path.contents) if isinstance(path, Upload) else path.open("rb") as file:
            formats, length = _formats_for(file.read(12)), file.seek(0, io.SEEK_END)
            image = Image.open(file, formats=formats)
            if image.width * image.height > MOST_PIXELS or length > MOST_BYTES:
                raise UserError(too_large)
            if not header_only and image.format == "JPEG":
                # libjpeg reads ahead, so a whole picture that lacks only its end marker needs some slack.
                file.seek(0)
                image = Image.open(io.BytesIO(file.read() + bytes(16)), formats=formats)
            yield image
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise UserError(too_large) from None
    except UnidentifiedImageError:
        raise UserError(f"{path} is empty or no picture. Use JPEG, HEIC, PNG, WebP, AVIF, TIFF or BMP.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        if cause := getattr(error, "strerror", None):
            raise UserError(f"{path} cannot be read: {cause}.") from None
        raise UserError(f"{path} is damaged: {str(error).strip()}. Copy or take the photo again.") from None


def _formats_for(start: bytes) -> list[str]:
    """Only photo formats: Pillow would hand some others to outside programs."""
    if start[4:8] == b"ftyp" and start[8:12] in _HEIF_BRANDS:
        import pillow_heif  # slow to import, and most runs never need it

        pillow_heif.register_heif_opener(thumbnails=False)
        return ["HEIF", "AVIF"]
    return ["JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "AVIF"]


def _orientation(image: Image.Image) -> int:
    """The EXIF turn that is still to be made. Damaged metadata never costs a photo."""
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    try:
        orientation = image.getexif().get(_ORIENTATION, 1)
    except ValueError, SyntaxError, TypeError, struct.error:
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _upright_size(image: Image.Image, orientation: int) -> tuple[int, int]:
    return (image.height, image.width) if orientation > 4 else image.size


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    flip = (None, 1, -1, 0)[(orientation - 1) % 4]
    return pixels if flip is None else cv2.flip(pixels, flip, pixels if orientation > 4 else None)


def _halvings(image: Image.Image, long_side: int) -> int:
    return 1 << max((max(image.size) // long_side).bit_length() - 1, 0)


def _reduced_rgb(image: Image.Image, long_side: int | None) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these to white
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if long_side and (factor := _halvings(image, long_side)) > 1:
        image = image.reduce(factor)
    return np.asarray(image)


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    """Wider types do not say their range, so white is the first usual one that holds the brightest value."""
    if pixels.dtype == np.uint8:
        return pixels
    brightest = float(np.nanmax(pixels))
    white = next((top for top in (1, 255, 65535) if brightest <= top), brightest)
    return (np.nan_to_num(pixels.astype(np.float32)) * (255 / white)).round().clip(0, 255).astype(np.uint8)
