import cv2
import numpy as np
import pytest

from pgp.inference.second_looks import SecondLooks
from pgp.models.runner import Found
from pgp.photos import Photo
from yolov5.boxes import from_cxcywh, iou

WIDTH, HEIGHT, SCALE = 2400, 1800, 640 / 2400


def found(boxes, confidence):
    ones = np.ones((len(boxes), 1))
    return Found(np.array(boxes, float).reshape(-1, 4), confidence * ones[:, 0], ones, ones)


def look(first, squares, how=SecondLooks.closer):
    """With a perfect finder of white squares, which also reports those that its window cuts."""
    pixels, windows = np.zeros((HEIGHT, WIDTH, 3), np.uint8), []
    for left, top, right, bottom in np.array(squares, int).reshape(-1, 4):
        pixels[top:bottom, left:right] = 255

    def find(window, scale):
        windows.append(np.array(window.shape[:2]) * scale)
        blobs = cv2.connectedComponentsWithStats(np.ascontiguousarray(window[..., 0]))[2][1:, :4]
        return found(np.hstack([blobs[:, :2], blobs[:, :2] + blobs[:, 2:]]), 0.9)

    small = Photo(pixels[::4, ::4], WIDTH, HEIGHT)
    return how(SecondLooks(small, SCALE, lambda _: Photo(pixels, WIDTH, HEIGHT), find, 0.45), first), windows


@pytest.mark.parametrize("seed", range(8))
def test_every_small_pill_is_counted_once_wherever_the_tiles_meet(seed):
    rng = np.random.default_rng(seed)
    centres = rng.permutation(np.mgrid[30 : WIDTH - 25 : 52, 30 : HEIGHT - 25 : 52].reshape(2, -1).T)[:300]
    truth = from_cxcywh(np.hstack([centres + rng.integers(-4, 5, (300, 2)), np.full((300, 2), 36)]))
    blurred_view = found(truth[::2] + rng.uniform(-6, 6, (150, 4)), 0.4)
    closer, windows = look(found(np.vstack([blurred_view.boxes, truth[1::2]]), np.repeat([0.4, 0.05], 150)), truth)
    assert len(closer.boxes) == 300 and iou(closer.boxes, truth).max(0).min() > 0.99
    assert len(windows) > 4 and np.max(windows) < 700


def test_a_large_photo_in_which_nothing_was_seen_is_swept_to_its_corners():
    truth = [[0, 0, 20, 20], [1190, 890, 1210, 910], [WIDTH - 20, HEIGHT - 20, WIDTH, HEIGHT]]
    assert sorted(look(found([], 0), truth)[0].boxes.tolist()) == truth


def test_large_pills_need_no_second_look():
    first = found([[100, 100, 300, 300]], 0.9)
    closer, windows = look(first, first.boxes)
    assert closer is first and not windows


def test_a_speck_is_dismissed_from_one_small_window_and_large_pills_stay():
    pill, speck = [100, 100, 400, 400], [2000, 1500, 2030, 1530]
    closer, windows = look(found([pill, speck], np.array([0.9, 0.6])), [pill])
    assert closer.boxes.tolist() == [pill] and len(windows) == 1 and windows[0].max() < 400


def test_a_mark_on_a_large_pill_is_no_pill():
    pill, mark = [100, 100, 500, 500], [280, 280, 320, 320]
    assert look(found([pill, mark], np.array([0.9, 0.3])), [mark])[0].boxes.tolist() == [pill]


def test_a_pill_that_fills_the_frame_is_found_from_further_off_and_its_imprint_dropped():
    pill, letter = [300, 100, 2100, 1700], [1000, 800, 1200, 1000]
    further, windows = look(found([letter], 0.6), [pill], SecondLooks.further)
    np.testing.assert_allclose(further.boxes, [pill], atol=12)
    assert len(windows) == 1 and windows[0].max() == 224


def test_sure_pills_need_no_step_back():
    first = found([[100, 100, 900, 900]], 0.9)
    assert not look(first, first.boxes, SecondLooks.further)[1]
