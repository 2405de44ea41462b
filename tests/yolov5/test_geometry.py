from dataclasses import replace

import numpy as np
import pytest
import torch
from torchvision.ops import box_iou

from pgp.training.recipe import load_recipe
from yolov5.augment import Scene, augmented, copy_paste, jitter_colours
from yolov5.boxes import from_cxcywh, iou, to_cxcywh
from yolov5.letterbox import Letterbox
from yolov5.nms import Thresholds, suppress

STILL = replace(load_recipe("hyp.pills.yaml"), hsv_h=0, hsv_s=0, hsv_v=0)


def painted(rng, label):
    """A black photo with one rectangle, whose red level tells its class."""
    pixels = np.zeros((96, 128, 3), np.uint8)
    (x, y), (w, h) = rng.integers(5, 45, 2), rng.integers(20, 45, 2)
    pixels[y : y + h, x : x + w] = (30 * label + 15, 255, 0)
    return Scene(pixels, np.array([[x, y, x + w, y + h]], float), np.array([label]), np.array([0]))


@pytest.mark.parametrize("seed", range(40))
def test_boxes_follow_their_pixels_and_remember_their_photo(seed):
    rng = np.random.default_rng(seed)
    labels = iter(range(8))
    hyp = replace(STILL, mosaic=0.7, fliplr=0.5, flipud=0.5, scale=0.5)
    scene = augmented(painted(rng, next(labels)), lambda: painted(rng, next(labels)), 128, hyp, rng)
    assert scene.pixels.shape == (128, 128, 3)
    assert len(set(scene.sources)) == len(scene.boxes)
    for box, label in zip(scene.boxes, scene.classes, strict=True):
        rows, columns = np.nonzero((scene.pixels == (30 * label + 15, 255, 0)).all(2))
        assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.3)


@pytest.mark.parametrize("seed", range(10))
def test_any_warp_keeps_an_object_inside_its_box(seed):
    rng = np.random.default_rng(seed)
    hyp = replace(STILL, mosaic=0, degrees=180, shear=10, perspective=0.001, scale=0.1)
    scene = augmented(painted(rng, 0), None, 192, hyp, rng)
    rows, columns = np.nonzero(scene.pixels[..., 1] == 255)
    left, top, right, bottom = scene.boxes[0]
    assert left <= columns.min() + 1 and columns.max() <= right and top <= rows.min() + 1 and rows.max() <= bottom


def test_mixup_keeps_the_sources_of_both_mosaics_apart():
    rng, labels = np.random.default_rng(1), iter(range(8))
    hyp = replace(STILL, mixup=1)
    scene = augmented(painted(rng, next(labels)), lambda: painted(rng, next(labels)), 256, hyp, rng)
    assert len(set(scene.sources)) == len(scene.boxes) > 4


def test_copy_paste_repeats_an_outlined_object_without_touching_the_original():
    pixels = np.zeros((200, 200, 3), np.uint8)
    pixels[10:20, 10:30] = 255
    outline = np.array([[10, 10], [29, 10], [29, 19], [10, 19]])
    scene = Scene(pixels, np.array([[10.0, 10, 30, 20]]), np.array([3]), np.array([0]), [(3, outline)])
    pasted = copy_paste(scene, 1, np.random.default_rng(0))
    left, top, right, bottom = pasted.boxes[1].astype(int)
    assert pasted.classes.tolist() == [3, 3]
    assert pasted.pixels[top:bottom, left:right].all()
    assert pasted.pixels.sum() == 2 * pixels.sum()


def test_the_default_recipe_keeps_colours_and_mirrors_nothing():
    hyp = load_recipe("hyp.pills.yaml")
    assert hyp.fliplr == hyp.flipud == 0
    scene = Scene(np.array([[[200, 30, 30], [30, 30, 200]]], np.uint8), np.empty((0, 4)), np.empty(0), np.empty(0))
    jittered = jitter_colours(scene, np.array([1 + hyp.hsv_h, 1, 1]))
    assert np.abs(jittered.pixels.astype(int) - scene.pixels).max() <= 12


def test_letterbox_matches_yolov5s_geometry():
    assert Letterbox.fit(4032, 3024, (640, 640), 32).shape == (480, 640)
    odd = Letterbox.fit(640, 427, (640, 640), 32).apply(np.zeros((427, 640, 3), np.uint8))
    assert odd.shape == (448, 640, 3)
    assert (odd[:10] == 114).all() and not odd[10:437].any() and (odd[437:] == 114).all()


@pytest.mark.parametrize("seed", range(20))
def test_box_conversions_round_trip(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.integers(1, 5000, 2).tolist()
    boxes = np.sort(rng.random((6, 2, 2)) * (width, height), axis=1).reshape(-1, 4)
    letterbox = Letterbox.fit(width, height, (320, 416), 32)
    assert letterbox.shape[0] % 32 == letterbox.shape[1] % 32 == 0
    np.testing.assert_allclose(letterbox.to_photo(letterbox.to_network(boxes)), boxes, atol=1e-6)
    np.testing.assert_allclose(from_cxcywh(to_cxcywh(boxes)), boxes, atol=1e-6)
    np.testing.assert_allclose(iou(boxes, boxes[:2]), box_iou(torch.tensor(boxes), torch.tensor(boxes[:2])), atol=1e-6)


def test_nms_treats_every_image_of_a_batch_alike():
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 0, 11, 10], [8, 0, 18, 10], [40, 40, 50, 50]]).repeat(64, 1, 1)
    scores = torch.tensor([0.8, 0.9, 0.7, 0.1]).repeat(64, 1)
    image, anchor = suppress(boxes, scores, Thresholds.of(0.25, 0.45, 300))
    assert image.tolist() == sorted([*range(64)] * 2)
    assert anchor.tolist() == [1, 2] * 64
