import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from pgp import UserError
from pgp.datasets.demo import draw_scene
from pgp.photos import photo_from_pixels, photo_size, read_photo, write_photo

UPRIGHT = draw_scene(np.arange(6), np.random.default_rng(0))[0]
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).transpose(1, 0, 2),
    8: lambda p: np.rot90(p, -1),
}


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


def assert_reads_as(path, expected=UPRIGHT, tolerance=4):
    photo = read_photo(Path(path))
    assert (photo.width, photo.height) == photo_size(Path(path)) == expected.shape[1::-1]
    assert photo.pixels.dtype == np.uint8
    assert np.abs(photo.pixels.astype(int) - expected).mean() < tolerance


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(orientation, suffix):
    pillow_heif.register_heif_opener()
    Image.fromarray(STORED[orientation](UPRIGHT)).save(f"a{suffix}", exif=exif(orientation).tobytes(), quality=70)
    assert_reads_as(f"a{suffix}")


def test_the_real_sideways_photo_agrees_with_its_label(shared):
    import zipfile

    photo = read_photo(shared / "vaipe/train_VAIPE_P_0_0.jpg")
    with zipfile.ZipFile(shared / "vaipe/public_train_labels.zip") as labels:
        boxes = json.loads(labels.read("public_train/pill/label/VAIPE_P_0_0.json"))
    with Image.open(shared / "vaipe/train_VAIPE_P_0_0.jpg") as stored:
        assert stored.size == (photo.height, photo.width)
        assert np.array_equal(photo.pixels, ImageOps.exif_transpose(stored))
    for box in boxes:  # two near-black tablets on a light ground
        x, y = box["x"] + box["w"] // 2, box["y"] + box["h"] // 2
        assert np.median(photo.pixels[y - 40 : y + 40, x - 40 : x + 40]) < 0.5 * np.median(photo.pixels[::20, ::20])


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_large_photo_is_decoded_small_but_keeps_its_full_size(suffix):
    Image.fromarray(np.rot90(UPRIGHT)).resize((1152, 1536)).save(f"a{suffix}", exif=exif(6))
    photo = read_photo(Path(f"a{suffix}"), long_side=320)
    assert (photo.width, photo.height, photo.pixels.shape) == (1536, 1152, (288, 384, 3))
    assert np.abs(photo.pixels.astype(int) - UPRIGHT).mean() < 4


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", ".jpg"), ("RGBA", ".png"), ("P", ".png"), ("CMYK", ".tif")])
def test_colour_modes(mode, suffix):
    Image.fromarray(UPRIGHT).convert(mode, palette=Image.Palette.ADAPTIVE).save(f"a{suffix}", quality=95)
    assert_reads_as(f"a{suffix}")


@pytest.mark.parametrize(
    ("dtype", "gain", "suffix"),
    [(np.uint8, 1, ".png"), (np.uint16, 257, ".png"), (np.int32, 257, ".tif"), (np.float32, 1 / 255, ".tif")],
)
def test_grey_of_any_depth(dtype, gain, suffix):
    grey = UPRIGHT[..., 1]
    Image.fromarray(grey.astype(dtype) * gain).save(f"a{suffix}")
    assert_reads_as(f"a{suffix}", np.dstack([grey] * 3), tolerance=0.01)


def test_arrays_of_any_layout():
    opaque = np.dstack([UPRIGHT, np.full(UPRIGHT.shape[:2], 255, np.uint8)])
    for array in (opaque, UPRIGHT / 255, UPRIGHT.astype(np.uint16) * 257, np.asfortranarray(UPRIGHT)):
        assert np.array_equal(photo_from_pixels(array).pixels, UPRIGHT)
    assert (photo_from_pixels(np.zeros((4, 4, 4), np.uint8)).pixels == 255).all()
    with pytest.raises(UserError, match=r"\(3, 288, 384\)"):
        photo_from_pixels(UPRIGHT.transpose(2, 0, 1))


def test_content_decides_the_format_and_any_name_works():
    image = Image.fromarray(UPRIGHT)
    image.save("알약 thuốc.jpg", "MPO", save_all=True, append_images=[image.rotate(180)], quality=95)
    image.save("really-png.jpg", "PNG")
    assert_reads_as("알약 thuốc.jpg")
    assert_reads_as("really-png.jpg")


@pytest.mark.parametrize("change", [lambda data: data + b"maker's notes" * 99, lambda data: data[:-2]])
def test_a_whole_jpeg_is_read_whatever_its_last_bytes(change):
    write_photo(Path("a.jpg"), UPRIGHT)
    Path("a.jpg").write_bytes(data := change(Path("a.jpg").read_bytes()))
    assert_reads_as("a.jpg")
    assert Path("a.jpg").read_bytes() == data


@pytest.mark.parametrize(
    ("block", "turned"),
    [
        (b"Exif\0\0garbage", False),
        (exif(0).tobytes(), False),
        # Orientation 6, beside a resolution stored as text, which Pillow cannot write back.
        (b"Exif\0\0II*\0" + struct.pack("<IHHHIIHHI4sI", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72\0\0", 0), True),
    ],
)
def test_damaged_metadata_never_costs_a_photo(block, turned):
    Image.fromarray(np.rot90(UPRIGHT) if turned else UPRIGHT).save("a.jpg", exif=block, quality=95)
    assert_reads_as("a.jpg")


def test_unusable_files_are_named_with_their_fault():
    write_photo(Path("whole.jpg"), UPRIGHT)
    Path("half.jpg").write_bytes(Path("whole.jpg").read_bytes()[:5000])
    Path("empty.jpg").touch()
    Path("postscript.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 15_000, 8, 2, 0, 0, 0)
    chunks = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    Path("huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    faults = {"half.jpg": "damaged", "empty.jpg": "no picture", "postscript.jpg": "no picture", "huge.png": "250 mega"}
    for name, fault in (faults | {"gone.jpg": "No such file", "a.dng": "raw"}).items():
        with pytest.raises(UserError, match=f"{name}.*{fault}"):
            read_photo(Path(name))
