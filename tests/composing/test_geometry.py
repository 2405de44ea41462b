import math

import cv2
import numpy as np
import pytest

from pgp.composing.cutouts import Cutout, cut_out, trace_outline
from pgp.composing.layout import Layout
from pgp.composing.outlines import bounds, cover, depth_inside, hull, oval, share_inside, stadium, turn
from pgp.composing.solids import Solid, View, paint, pose
from yolov5.boxes import iou

SEEDS = range(12)


def random_outline(rng, length):
    return hull(stadium(length, length / rng.uniform(1, 3)) @ turn(rng.uniform(0, math.tau)).T)


@pytest.mark.parametrize("seed", SEEDS)
def test_depth_is_opencvs_distance_to_the_outline(seed):
    rng = np.random.default_rng(seed)
    outline = (random_outline(rng, 30) + 20)[:: rng.choice([1, -1])]
    expected = np.array(
        [[cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), True) for x in range(44)] for y in range(40)]
    )
    depth = depth_inside(outline, 44, 40)
    np.testing.assert_allclose(depth[expected > 0], expected[expected > 0], atol=1e-3)
    assert (depth[expected < -0.01] < 0).all()


def test_the_share_that_the_frame_leaves():
    share, part = share_inside(oval(20, 20) + (0, 50), 100, 100)
    assert share == pytest.approx(0.5, abs=0.01)
    np.testing.assert_allclose(bounds(part), [0, 40, 10, 60], atol=0.01)
    assert share_inside(oval(20, 20) - 30, 100, 100)[0] == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_touching_things_touch_and_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    layout, placed = Layout(600, 600, rng), []
    for _ in range(25):
        outline = random_outline(rng, 50)
        outline += layout.touching(outline, np.array([300, 300]), overlap=0)
        if placed:
            taken = cover(placed, 600, 600) > 0.5
            own = cover([outline], 600, 600) > 0.5
            assert (taken & own).sum() < 0.06 * own.sum()
            assert cv2.distanceTransform((~taken).astype(np.uint8), cv2.DIST_L2, 3)[own].min() < 3
        layout.add(outline)
        placed.append(outline)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_painted_solid_fills_exactly_the_box_of_its_silhouette(seed):
    rng = np.random.default_rng(seed)
    white = Cutout(np.full((40, 80, 3), 255, np.uint8), oval(80, 40))
    view, canvas, at = View.random(rng), np.zeros((160, 160, 3), np.float32), rng.uniform(70, 90, 2)
    posed = pose(Solid.of(white, 90, rng), view, rng.uniform(0, math.tau), rng.uniform(0, 1.5))
    paint(canvas, posed, at, view)
    x, y, width, height = cv2.boundingRect((canvas.max(2) > 0.1).astype(np.uint8))
    np.testing.assert_allclose([x, y, x + width, y + height], bounds(posed.silhouette + at), atol=1.5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_two_coloured_capsule_is_cut_out_whole_and_level_from_a_loose_box(seed):
    rng = np.random.default_rng(seed)
    photo = np.full((300, 300, 3), 120.0)
    spin = turn(rng.uniform(0, math.tau)).T
    capsule = stadium(150, 54) @ spin + 150
    photo[cover([capsule], 300, 300) > 0.5] = 230, 40, 40
    photo[cover([stadium(100, 54) @ spin + 150 + 25 * spin[0]], 300, 300) > 0.5] = 235, 230, 220
    photo = rng.normal(photo, 5).clip(0, 255).astype(np.uint8)
    outline = trace_outline(photo, bounds(capsule) + np.array([-8, -8, 8, 8]), least_overlap=0.5)
    assert iou(bounds(outline)[None], bounds(capsule)[None]) > 0.88
    cutout = cut_out(photo, outline)
    assert cutout.elongation == pytest.approx(150 / 54, rel=0.12)
    height, width = cutout.pixels.shape[:2]
    kept = cutout.pixels[cover([cutout.outline + (width / 2, height / 2)], width, height) > 0.9]
    assert (kept[:, 0] > 200).mean() > 0.98  # none of the grey surface


def test_nothing_is_cut_out_of_a_bare_surface():
    photo = np.random.default_rng(0).normal(120, 6, (200, 200, 3)).astype(np.uint8)
    photo[90:110, 50:75] = 255  # a speck at one end of the box
    assert trace_outline(photo, np.array([50.0, 70, 150, 130])) is None
