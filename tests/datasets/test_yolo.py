from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pgp import UserError
from pgp.datasets.config import load_data_config
from pgp.datasets.splits import read_split
from pgp.datasets.yolo import label_path, parse_labels

BOX = [[0.4, 0.2], [0.6, 0.3]]


def read(root, split="train"):
    return read_split(load_data_config(str(root)), split)


@pytest.mark.parametrize(
    "text",
    [
        "1 0.5 0.25 0.2 0.1",
        "\r\n  1\t0.5\t0.25\t0.2\t0.1  \r\n\r\n",
        "1,0.5,0.25,0.2,0.1\n,,,,\n",
        "1, 0.5, 0.25, 0.2, 0.1",
        "1;0,5;0,25;0,2;0,1",
        "1 0,5 0,25 0,2 0,1",
        '"1","0.5","0.25","0.2","0.1"',
        "1.0 5e-1 .25 0.2 0.1 # checked",
        "Labels of photo 7\nclass x y w h\n1 0.5 0.25 0.2 0.1",
        "1 0.5 0.25 0.2 0.1\n1 0.5 0.25 0.2 0.1",
    ],
)
def test_a_row_means_the_same_however_it_is_typed(text):
    [row] = parse_labels(text, Path("a.txt"))
    assert row.class_id == 1
    np.testing.assert_allclose(row.points, BOX)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("1 0.5 0.5 0.2", "4 columns"),
        ("1 0.5 0.5 0.2 0.2 0.9", "confidence"),
        ("1 320 240 50 50", "320 is outside"),
        ("aspirin 0.5 0.5 0.2 0.2", "'aspirin' is not a number"),
        ("1 nan 0.5 0.2 0.2", "'nan' is not a number"),
        ("-1 0.5 0.5 0.2 0.2", "class is -1"),
        ("1 0.5 0.5 0 0.2", "no area"),
        ('{"boxes": []}', "no labels follow"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(row, fault):
    with pytest.raises(UserError, match=rf"a\.txt, line 2: .*{fault}"):
        parse_labels(f"\n{row}", Path("a.txt"))


@pytest.mark.parametrize("seed", range(20))
def test_written_rows_parse_back(seed):
    rng = np.random.default_rng(seed)
    rows = [[int(rng.integers(99)), *rng.uniform(0.01, 1, rng.choice([4, 6, 20])).tolist()] for _ in range(5)]
    separator = rng.choice([" ", "\t", ",", ";", ", "])
    parsed = parse_labels("\n".join(separator.join(map(str, row)) for row in rows), Path("a.txt"))
    for (label, *values), row in zip(rows, parsed, strict=True):
        found = [*row.points.mean(0), *np.ptp(row.points, axis=0)] if len(values) == 4 else row.points.ravel()
        assert row.class_id == label
        np.testing.assert_allclose(found, values)


def test_boxes_and_polygons_share_a_file(tiny_set):
    [photo] = read(tiny_set({"a": "0 0.5 0.5 0.2 0.5\n1 0.1 0.1 0.3 0.1 0.2 0.5\n"})).photos
    np.testing.assert_allclose(photo.boxes, [[40, 20, 60, 60], [10, 8, 30, 40]])
    assert [label for label, _ in photo.outlines] == [1]


def test_labels_are_in_the_upright_frame(tiny_set):
    root = tiny_set({"a": "0 0.5 0.5 1 1"})
    tags = Image.Exif()
    tags[274] = 7
    Image.new("RGB", (100, 80)).save(root / "images/a.jpg", exif=tags)
    assert read(root).photos[0].boxes.tolist() == [[0, 0, 80, 100]]


def test_a_corrected_label_counts_at_once(tiny_set):
    root = tiny_set({"a": "0 0.5 0.5 0.2 0.2"})
    assert read(root).photos[0].classes.tolist() == [0]
    (root / "labels/a.txt").write_text("1 0.5 0.5 0.2 0.2")
    assert read(root).photos[0].classes.tolist() == [1]


def test_a_bad_label_costs_only_its_photo(tiny_set):
    split = read(tiny_set({"good": "0 0.5 0.5 0.2 0.2", "bad": "0 9 9 9 9", "empty": "", "unlabelled": None}))
    assert {photo.path.stem: len(photo.boxes) for photo in split.photos} == {"good": 1, "empty": 0, "unlabelled": 0}
    assert "bad.txt, line 1" in split.left_out[0]


def test_a_class_without_a_name_stops_the_run(tiny_set):
    with pytest.raises(UserError, match=r"a\.txt, line 1: class 2"):
        read(tiny_set({"a": "2 0.5 0.5 0.2 0.2"}))


def test_missing_labels_show_where_they_were_looked_for(tiny_set):
    with pytest.raises(UserError, match=r"images.a\.jpg.*labels.a\.txt"):
        read(tiny_set({"a": None}))


@pytest.mark.parametrize(
    ("photo", "label"),
    [("x/images/y/images/a.b.JPG", "x/images/y/labels/a.b.txt"), ("x/my-images/a.heic", "x/my-images/a.txt")],
)
def test_label_path(photo, label):
    assert label_path(Path(photo)) == Path(label)


def test_a_split_may_mix_lists_and_folders(tiny_set):
    root = tiny_set(dict.fromkeys("abc", "0 0.5 0.5 0.2 0.2"))
    (root / "some.txt").write_text("./images/c.jpg\n\nimages\\a.jpg\n")
    (root / "data.yaml").write_text("train: some.txt\nval: [some.txt, images]\nnames: [a]")
    assert [photo.path.stem for photo in read(root).photos] == ["a", "c"]
    assert [photo.path.stem for photo in read(root, "val").photos] == ["a", "b", "c"]


def test_an_untouched_roboflow_export(shared):
    for name, folder in (("train", "train"), ("val", "valid"), ("test", "test")):
        split = read(shared / "polygons", name)
        assert len(split.photos) == len(list((shared / "polygons" / folder / "images").iterdir()))
        assert any(photo.outlines for photo in split.photos)


def test_splits_may_be_given_from_the_working_folder(tiny_set):
    (tiny_set({"a": "0 0.5 0.5 0.2 0.2"}) / "data.yaml").write_text("train: set/images\nnames: [a]")
    assert len(read("set").photos[0].boxes) == 1


def test_a_label_beside_its_photo_is_found_and_a_missing_one_is_reported(tiny_set, caplog):
    root = tiny_set({"a": None, "b": None})
    (root / "images/a.txt").write_text("0 0.5 0.5 0.2 0.2")
    assert [len(photo.boxes) for photo in read(root).photos] == [1, 0]
    assert "1 train photos have no label file" in caplog.text
