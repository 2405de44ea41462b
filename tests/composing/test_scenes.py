import numpy as np
import pytest

from pgp.composing.cutouts import Cutout
from pgp.composing.outlines import cover, oval
from pgp.composing.plan import Plan
from pgp.composing.scene import compose_scene
from pgp.composing.stock import Backdrop, Stock
from yolov5.boxes import sizes

RED, BLUE = (230, 30, 30), (30, 30, 230)


def tablet(colour):
    return Cutout(np.full((60, 60, 3), colour, np.uint8), oval(60, 60))


@pytest.fixture(scope="module")
def two_drugs():
    """And an oblong photo of a blue one, off its centre."""
    photo, outline = np.full((200, 300, 3), 150, np.uint8), oval(50, 50) + (110, 80)
    bare = photo.copy()
    photo[cover([outline], 300, 200) > 0.5] = BLUE
    return Stock(False, {0: [tablet(RED)], 1: [tablet(BLUE)]}, {0: [Backdrop(photo, [outline], [1])]}, {0: [bare] * 10})


def test_every_box_holds_the_drug_that_its_label_says(two_drugs):
    right = []
    for seed in range(120):
        pixels, boxes, classes = compose_scene(two_drugs, np.random.default_rng(seed), 256, 192)
        for (x, y), label in zip(((boxes[:, :2] + boxes[:, 2:]) / 2).astype(int), classes, strict=True):
            red, _, blue = pixels[y, x].astype(int)
            right.append((red - blue) * (1 - 2 * label) > 15)
    assert len(right) > 400 and np.mean(right) > 0.97  # the rest lie under another pill, or under a glint


def test_scenes_of_any_shape_range_from_empty_to_crowded_with_boxes_in_the_frame():
    counts = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        width, height = rng.integers(64, 330, 2).tolist()
        pixels, boxes, classes = compose_scene(Stock(), rng, width, height)
        assert (pixels.shape, pixels.dtype, len(boxes), classes.any()) == (
            (height, width, 3),
            np.uint8,
            len(classes),
            0,
        )
        assert (
            (boxes > -0.01).all() and (boxes[:, 2:] < (width + 0.01, height + 0.01)).all() and (sizes(boxes) > 0).all()
        )
        counts.append(len(boxes))
    assert {0, 1} <= set(counts) and max(counts) > 30


def test_a_tray_of_two_hundred():
    assert len(compose_scene(Stock(), np.random.default_rng(0), 640, 640, Plan(200, 18, 1, 0)).boxes) > 190


def test_a_seed_gives_its_scene_again_and_the_stock_is_not_written_into(two_drugs):
    for seed in range(20):
        first, second = (compose_scene(two_drugs, np.random.default_rng(seed), 96, 96) for _ in range(2))
        assert all(map(np.array_equal, first, second, strict=True))
