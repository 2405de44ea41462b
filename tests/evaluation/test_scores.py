import json
import math
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from pgp import UserError, cli
from pgp.datasets.photo_set import Example
from pgp.datasets.records import LabelledPhoto
from pgp.evaluation.naming import judge_naming
from pgp.evaluation.predictions import to_prediction
from pgp.evaluation.scores import occluded, score
from pgp.models.runner import Found, Selection

A, B, C = [0, 0, 50, 50], [100, 0, 150, 50], [200, 0, 250, 50]


def prediction(truth, found, classes=2):
    """From [(box, class)] and [(box, class, confidence)]."""
    boxes, found_boxes = (np.array([row[0] for row in rows], float).reshape(-1, 4) for rows in (truth, found))
    photo = LabelledPhoto(Path(), boxes, np.array([row[1] for row in truth], int))
    named = np.eye(classes)[[row[1] for row in found]]
    outputs = Found(found_boxes, np.array([row[2] for row in found], float), named, named)
    return to_prediction(Example(photo, 999, 999, None, 0), outputs, Selection(0.001, 0.6, 300))


def pycocotools_stats(truth, found, images, classes):
    """From COCO-style rows."""
    coco = COCO()
    rows = [row | {"id": n, "iscrowd": 0, "area": row["bbox"][2] * row["bbox"][3]} for n, row in enumerate(truth, 1)]
    coco.dataset = {"info": {}, "annotations": rows, "images": [{"id": image} for image in images]}
    coco.dataset["categories"] = [{"id": label} for label in range(classes)]
    coco.createIndex()
    evaluation = COCOeval(coco, coco.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return [math.nan if value < 0 else value for value in evaluation.stats[:6]]


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_pycocotools(seed):
    rng = np.random.default_rng(seed)
    predictions, truth_rows, found_rows = [], [], []
    for image in range(12):
        truth, found = [], []
        for _ in range(rng.integers(6)):
            left_top_size, label = np.r_[rng.uniform(0, 500, 2), rng.uniform(15, 150, 2)], int(rng.integers(3))
            truth_rows.append({"image_id": image, "category_id": label, "bbox": left_top_size.tolist()})
            truth.append((np.r_[left_top_size[:2], left_top_size[:2] + left_top_size[2:]], label))
            for _ in range(rng.integers(3)):
                guess, named = (
                    left_top_size + rng.normal(0, 3, 4),
                    label if rng.random() < 0.8 else int(rng.integers(4)),
                )
                found.append((np.r_[guess[:2], guess[:2] + guess[2:]], named, confidence := rng.uniform(0.01, 1)))
                found_rows.append(
                    {"image_id": image, "category_id": named, "bbox": guess.tolist(), "score": confidence}
                )
        predictions.append(prediction(truth, found, classes=4))
    scores = score(predictions, 4)
    ours = [scores.overall.ap, scores.overall.ap50, scores.overall.ap75, *scores.ap_by_area.values()]
    np.testing.assert_allclose(ours, pycocotools_stats(truth_rows, found_rows, range(12), 4), atol=1e-6)


@pytest.mark.parametrize(
    ("found", "ap"), [([], 0), ([(A, 0, 0.9)], 51 / 101), ([(A, 0, 0.9), (B, 0, 0.8)], 1), ([(A, 1, 0.9)], 0)]
)
def test_the_curve_is_not_drawn_past_the_last_recall(found, ap):
    assert score([prediction([(A, 0), (B, 0)], found), prediction([], [])], 2).overall.ap == pytest.approx(ap)


def test_a_tray_of_more_than_100_pills_can_score_full_marks():
    boxes = [[60 * index, 0, 60 * index + 50, 50] for index in range(150)]
    assert score([prediction([(box, 0) for box in boxes], [(box, 0, 0.9) for box in boxes])], 2).overall.ap == 1


def test_precision_and_recall_are_read_where_f1_is_best():
    scores = score([prediction([(A, 0), (B, 0)], [(A, 0, 0.9), (B, 0, 0.6), (C, 0, 0.3)])], 2)
    assert (scores.overall.precision, scores.overall.recall) == (1, 1)
    assert 0.3 < scores.best_threshold <= 0.6


def test_confusion_has_predicted_rows_true_columns_and_background_last():
    photos = [
        prediction([(A, 0), (B, 0)], [(A, 1, 0.9), (B, 0, 0.1), (C, 1, 0.8)]),
        prediction([(A, 1)], [(A, 1, 0.9)]),
    ]
    naming = judge_naming(photos, 2)
    assert naming.confusion.tolist() == [[0, 0, 0], [1, 1, 1], [1, 0, 0]]
    assert (naming.found, naming.right, naming.most_confused(5)) == (2, 1, [(0, 1, 1)])


def test_saved_detections_score_the_same_in_pycocotools(demo, trained):
    figures = cli.run("val", data=demo, weights=trained / "weights/best.pt", save_json=True, noplots=True)
    truth, labels = [], sorted((demo / "labels/val").iterdir())
    for path in labels:
        for label, x, y, w, h in np.loadtxt(path, ndmin=2) * (1, 384, 288, 384, 288):
            truth.append({"image_id": path.stem, "category_id": int(label), "bbox": [x - w / 2, y - h / 2, w, h]})
    found = json.loads(Path("runs/val/exp/best_predictions.json").read_text())
    expected = pycocotools_stats(truth, found, [path.stem for path in labels], 6)
    assert [figures["mAP"], figures["AP50"], figures["AP75"]] == pytest.approx(expected[:3], abs=1e-4)


def test_neither_the_format_nor_the_batch_size_changes_a_score(demo, trained, weights):
    expected = cli.run("val", data=demo, weights=trained / "weights/best.pt", batch=1, noplots=True)
    assert cli.run("val", data=demo, weights=weights, noplots=True) == pytest.approx(expected, abs=2e-3, nan_ok=True)


def test_classes_are_matched_by_id(demo, weights, caplog):
    Path("renamed.yaml").write_text(f"path: {demo}\nval: images/val\nnames: [f, e, d, c, b, a]")
    assert cli.run("val", data="renamed.yaml", weights=weights, noplots=True)["AP50"] > 0.9
    assert "matched by id" in caplog.text
    Path("fewer.yaml").write_text(f"path: {demo}\nval: images/val\nnames: [a]")
    with pytest.raises(UserError, match="knows 6 classes"):
        cli.run("val", data="fewer.yaml", weights=weights)


def test_calibration_error_matches_an_example_worked_by_hand():
    # Three at 0.95 with two right, and one at 0.55 that is right.
    photos = [
        prediction([(A, 0), (B, 0)], [(A, 0, 0.95), (B, 0, 0.55), (C, 0, 0.95)]),
        prediction([(A, 1)], [(A, 1, 0.95)]),
    ]
    assert judge_naming(photos, 2).calibration_error == pytest.approx((3 * (0.95 - 2 / 3) + 0.45) / 4)


def test_the_occlusion_subset():
    overlapping, touching = (prediction([(A, 0), ([x, 0, x + 50, 50], 1)], []) for x in (25, 30))  # IoU 1/3 and 1/4
    assert [photo is overlapping for photo in occluded([touching, overlapping, prediction([], [])])] == [True]
