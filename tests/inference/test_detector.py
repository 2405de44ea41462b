import io
import shutil
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from pgp import Detector, Result, UserError
from pgp.inference.drawing import Mark, draw_marks
from pgp.inference.sources import list_items
from pgp.photos import read_photo
from yolov5.boxes import from_cxcywh, iou


@pytest.fixture(scope="module")
def detector(weights):
    return Detector(weights)


@pytest.fixture
def photo(demo):
    return Path(shutil.copy(demo / "images/val/val000.jpg", "dose.jpg"))


def test_pills_are_found_and_named_at_the_training_size(detector, demo, photo):
    result, truth = detector(photo), np.loadtxt(demo / "labels/val/val000.txt")
    overlaps = iou(result.xyxy[:, :4], from_cxcywh(truth[:, 1:]) * (384, 288, 384, 288))
    assert detector.imgsz == (192, 192)
    assert sorted(overlaps.argmax(1)) == list(range(len(truth))) and overlaps.max(1).min() > 0.6
    assert [pill.class_id for pill in result.pills] == truth[overlaps.argmax(1), 0].tolist()
    assert sum(result.counts.values()) == len(result.crops()) == len(truth)


def test_a_path_an_array_and_an_image_give_the_same(detector, photo):
    expected = detector(str(photo))
    assert isinstance(expected, Result)
    from_array = detector(read_photo(photo).pixels)
    assert detector(Image.open(photo)).pills == from_array.pills
    assert from_array.counts == expected.counts  # a JPEG file is halved by its decoder, which differs a little
    assert iou(from_array.xyxy[:, :4], expected.xyxy[:, :4]).max(1).min() > 0.8
    assert detector([photo]) == detector("*.jpg") == detector(".") == [expected]


@pytest.mark.parametrize("name", ["sideways.jpg", "phone.heic"])
def test_boxes_are_in_the_upright_full_size_photo(detector, photo, name):
    pillow_heif.register_heif_opener()
    tags = Image.Exif()
    tags[274] = 6
    Image.open(photo).resize((1536, 1152)).rotate(90, expand=True).save(name, exif=tags.tobytes(), quality=80)
    large, small = detector(name), detector(photo)
    assert (large.width, large.height, large.counts) == (1536, 1152, small.counts)
    assert iou(large.xyxy[:, :4], 4 * small.xyxy[:, :4]).max(1).min() > 0.8


def test_no_pills_differs_from_failure(detector, photo):
    Path("broken.jpg").write_text("x")
    bare, broken, good = detector([np.full((288, 384, 3), 90, np.uint8), "broken.jpg", photo])
    assert (bare.pills, bare.error, bare.counts) == ((), None, {})
    assert "broken.jpg" in broken.error and good.pills
    with pytest.raises(UserError, match=r"broken\.jpg"):
        detector("broken.jpg")


def test_each_pill_has_one_box_and_its_runners_up_are_data(weights, demo):
    for result in Detector(weights, conf_thres=0.1)(demo / "images/val"):
        sure = result.xyxy[result.xyxy[:, 4] > 0.25, :4]
        assert np.triu(iou(sure, sure), 1).max() < 0.6
        for pill in result.pills:
            assert all(other.confidence <= pill.confidence and other.name != pill.name for other in pill.runners_up)


def test_touching_pills_are_counted_apart(detector, demo):
    errors = []
    for result in detector(demo / "images/val"):
        boxes = from_cxcywh(np.loadtxt(demo / f"labels/val/{Path(result.source).stem}.txt")[:, 1:])
        if np.triu(iou(boxes + np.array([0, 0, 1e-3, 1e-3]), boxes), 1).any():
            errors.append(len(result.pills) - len(boxes))
    assert len(errors) > 10 and np.less(errors, 0).mean() < 0.15
    assert np.abs(errors).mean() < 0.5  # so short a training leaves a few spare boxes, and each CPU different ones


def test_filters_hide_pills_but_rename_none(detector, weights, photo):
    pills = detector(photo).pills
    wanted, threshold = pills[0].class_id, (pills[0].confidence + pills[1].confidence) / 2
    assert Detector(weights, classes=[wanted])(photo).pills == tuple(p for p in pills if p.class_id == wanted)
    assert Detector(weights, conf_thres=threshold)(photo).pills == pills[:1]
    with pytest.raises(UserError, match="0 to 5"):
        Detector(weights, classes=[6])


def test_a_result_never_saves_over_its_photo(detector, photo):
    result = detector(photo)
    assert read_photo(result.save("out/marked.png")).pixels.tolist() == result.draw().tolist()
    with pytest.raises(UserError, match="the photo itself"):
        result.save(photo)


def test_every_vietnamese_letter_has_a_glyph_of_its_own():
    letters = "ạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹđơư"
    blank = np.zeros((60, 1800, 3), np.uint8)
    drawn = {draw_marks(blank, [Mark((0, 50, 9, 59), text, 0)]).tobytes() for text in (*letters, *letters.upper())}
    assert len(drawn) == 2 * len(letters)


@pytest.mark.parametrize("source", [None, b"\xff\xd8\x00", io.BytesIO(b"\x00"), [[255, 0], [0, 255]]])
def test_bytes_and_numbers_are_not_taken_for_webcams(source):
    with pytest.raises(UserError, match="array"):
        list_items(source)


def test_setting_a_threshold_as_in_yolov5_fails_loudly(detector):
    with pytest.raises(AttributeError):
        detector.conf = 0.9
