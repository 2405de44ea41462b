import json
import re
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from pgp import Detector, cli
from pgp.composing.plan import Plan
from pgp.composing.scene import compose_scene
from pgp.composing.stock import Stock
from pgp.datasets.config import load_data_config
from pgp.datasets.splits import read_split
from pgp.inference.locating import FINDER
from pgp.models.onnx_runner import OnnxRunner
from pgp.photos import write_photo
from yolov5.boxes import iou


@pytest.fixture(scope="module")
def finder():
    return Detector()


@pytest.fixture(scope="module")
def scene():
    return compose_scene(Stock(), np.random.default_rng(12), 1008, 756, Plan(9, 95, 0.5, 0))


@pytest.fixture
def looks(monkeypatch):
    """The shape of each image that the network is given."""
    shapes, run = [], OnnxRunner.__call__

    def counted(self, images, selection):
        shapes.append(images.shape)
        return run(self, images, selection)

    monkeypatch.setattr(OnnxRunner, "__call__", counted)
    return shapes


def assert_finds(result, boxes, overlap=0.7):
    assert result.counts == {"pill": len(boxes)}, result.source
    assert iou(result.xyxy[:, :4], boxes).max(0).min() > overlap, result.source


def test_the_demo_and_detect_work_with_no_weights_and_no_training_extra(script):
    bare = (
        "import sys; from pgp import cli; sys.modules.update(dict.fromkeys(cli._EXTRAS['train'])); sys.exit(cli.main())"
    )
    done = script("-c", bare, "demo")
    drawn, found, picture = re.search(r"(\d+) pills, and found (\d+)\. The picture is (.*)", done.stdout).groups()
    assert done.returncode == 0 and drawn == found and Path(picture).is_file()
    assert script("-c", bare, "detect", "--source", "runs/demo/exp/scene.jpg").returncode == 0
    assert json.loads(Path("runs/detect/exp/results.jsonl").read_text())["counts"] == {"pill": int(drawn)}
    assert FINDER.stat().st_size <= 10**7


def test_every_way_of_storing_a_photo_gives_the_same_pills(finder, scene):
    pillow_heif.register_heif_opener()
    image, turns = Image.fromarray(scene.pixels), Image.Transpose
    stored = (turns.FLIP_LEFT_RIGHT, turns.ROTATE_180, turns.FLIP_TOP_BOTTOM, turns.TRANSPOSE)
    for orientation, turn in enumerate((None, *stored, turns.ROTATE_90, turns.TRANSVERSE, turns.ROTATE_270), 1):
        tags = Image.Exif()
        tags[274] = orientation
        (image if turn is None else image.transpose(turn)).save(f"turned{orientation}.jpg", exif=tags, quality=90)
    for name in ("a.heic", "a.png", "a.webp"):
        image.save(name, quality=70)
    image.convert("L").save("grey.jpg")
    image.convert("CMYK").save("cmyk.jpg")
    cv2.imwrite("deep.png", scene.pixels[..., ::-1].astype(np.uint16) * 257)
    results = finder(".")
    assert len(results) == 14
    for result in results:
        assert_finds(result, scene.boxes)


def test_an_ordinary_photo_is_looked_at_once(finder, scene, looks):
    assert_finds(finder(cv2.resize(scene.pixels, None, fx=4, fy=4)), 4 * scene.boxes)
    assert len(looks) == 1


def test_pills_far_away_in_a_12_megapixel_photo(finder, scene, looks):
    half = cv2.resize(scene.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    table = np.full((3024, 4032, 3), np.median(half, (0, 1)), np.uint8)
    table[2000 : 2000 + 378, 700 : 700 + 504] = half
    write_photo(Path("far.jpg"), table)
    assert_finds(finder("far.jpg"), scene.boxes / 2 + (700, 2000, 700, 2000), overlap=0.6)
    assert len(looks) > 1


def test_a_200_megapixel_photo(finder, scene):
    cv2.imwrite("huge.jpg", cv2.resize(scene.pixels[..., ::-1], (16320, 12240)))
    assert_finds(finder("huge.jpg"), scene.boxes * 16320 / 1008)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (480, 640)])
def test_a_blank_picture_of_any_shape_has_no_pills(finder, shape):
    assert not any(finder(np.full((*shape, 3), level, np.uint8)).pills for level in (0, 128, 255))


def test_the_threshold_is_the_models_own_unless_given(scene):
    assert cli.COMMANDS["detect"].options.of({"source": "x"}).conf_thres is None
    assert not Detector(conf_thres=0.999)(scene.pixels).pills
    assert len(Detector(max_det=4)(scene.pixels).pills) == 4


def test_real_photos_that_it_was_not_trained_on(finder, shared):
    photos = [
        p for name in ("pouches", "surfaces") for p in read_split(load_data_config(str(shared / name)), "val").photos
    ]
    exact = [
        len(result.pills) == len(p.boxes) for p, result in zip(photos, finder([p.path for p in photos]), strict=True)
    ]
    assert np.mean(exact) > 0.85
