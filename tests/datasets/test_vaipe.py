import csv
import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from pgp import UserError, cli
from pgp.configs import BUNDLED
from pgp.datasets.config import load_data_config
from pgp.datasets.diagnoses import diagnosis_codes
from pgp.datasets.records import UNNAMED, Prescription
from pgp.datasets.splits import read_split
from pgp.evaluation.command import scored_photos
from pgp.files import write_text
from pgp.photos import write_photo

BLACK = np.zeros((80, 100, 3), np.uint8)
TRUTH = "image_name,class_id,confidence_score,x_min,y_min,x_max,y_max,image_width,image_height\n"


def write_json(path, contents):
    write_text(path, json.dumps(contents))


def box(label):
    return {"x": 10, "y": 20, "w": 30, "h": 40, "label": label}


def read(root, split):
    return read_split(load_data_config(str(root)), split)


@pytest.fixture
def challenge():
    """Ten prescriptions of three photos each, with labels for training only. Every third photo has a class 107."""
    train = Path("vaipe/public_train")
    for number in range(10):
        lines = [
            {"text": "Dr Somebody", "label": "other"},
            {"text": "Chẩn đoán: 110 - Tăng huyết áp", "label": "diagnose"},
            {"text": "1) A drug", "label": "drugname", "mapping": number},
        ]
        write_json(train / f"prescription/label/T_{number}.json", lines)
        for shot in range(3):
            write_photo(train / f"pill/image/P_{number}_{shot}.jpg", BLACK + 8 * (3 * number + shot))
            write_json(train / f"pill/label/P_{number}_{shot}.json", [box(number), *[box(107)] * (shot == 2)])
    listing = [{"pres": f"T_{n}.json", "pill": [f"P_{n}_{shot}.json" for shot in range(3)]} for n in range(10)]
    write_json(train / "pill_pres_map.json", listing)
    write_photo(Path("vaipe/public_val/pill/image/P_0_0.jpg"), BLACK)
    return train.parent


@pytest.mark.parametrize("as_dict", [False, True])
def test_without_validation_labels_whole_prescriptions_are_held_out(challenge, as_dict):
    if as_dict:
        listing = {f"T_{n}.png": [f"P_{n}_{shot}" for shot in range(3)] for n in range(10)}
        write_json(challenge / "public_train/pill_pres_map.json", listing)
    train, val = read(challenge, "train"), read(challenge, "val")
    [held] = {int(photo.classes[0]) for photo in val.photos}
    assert (len(train.photos), len(val.photos)) == (27, 3)
    assert train.prescriptions == [Prescription(frozenset({n}), frozenset({"I10"})) for n in range(10) if n != held]


def test_the_papers_split_by_photo(challenge):
    text = (BUNDLED / "vaipe.yaml").read_text().replace("split_by: prescription", "split_by: photo")
    Path("mine.yaml").write_text(text.replace("../datasets/vaipe", "vaipe"))
    train, val = read("mine.yaml", "train"), read("mine.yaml", "val")
    assert not {photo.path for photo in train.photos} & {photo.path for photo in val.photos}
    assert {photo.prescription for photo in train.photos} & {photo.prescription for photo in val.photos}


@pytest.mark.parametrize("separator", [",", ";"])
def test_validation_truth_from_the_table(challenge, separator):
    table = "Truth\n\n" + TRUTH + "P_0_0.jpg,5,1,1,2,30,40,80,100\n,,,,,,,,\nP_0_0.jpg,107,1,5,6,50,60,80,100\n"
    (challenge / "public_val/groundtruth.csv").write_text(table.replace(",", separator))
    [photo] = read(challenge, "val").photos
    assert photo.path == (challenge / "public_val/pill/image/P_0_0.jpg").resolve()
    assert (photo.boxes.tolist(), photo.classes.tolist()) == ([[1, 2, 30, 40], [5, 6, 50, 60]], [5, UNNAMED])
    assert len(read(challenge, "train").photos) == 30


def test_an_ambiguous_number_in_the_table_is_refused(challenge):
    (challenge / "public_val/groundtruth.csv").write_text(TRUTH + 'P_0_0.jpg,5,1,943,"2,345",999,999,3024,4032')
    with pytest.raises(UserError, match=r"groundtruth\.csv, line 2.*thousands"):
        read(challenge, "val")


def test_off_prescription_pills_train_but_are_not_scored(challenge):
    assert len(scored_photos(read_split(load_data_config(str(challenge)), "val"), "val", 64, "auto")) == 2
    flags = {"cfg": "pgp-yolov5n.yaml", "weights": "", "imgsz": 64, "epochs": 1, "noplots": True, "opinion_steps": 0}
    folder = cli.run("train", data=challenge, **flags)
    assert len(folder.blank.card.names) == 107
    assert not any(b"Somebody" in path.read_bytes() for path in folder.path.rglob("*.*"))

    assert 0 <= cli.run("val", data=challenge, weights=folder.best, noplots=True)["wmAP"] <= 11 / 117
    shutil.copytree(challenge / "public_train", challenge / "public_test", ignore=shutil.ignore_patterns("P_*.json"))
    assert cli.run("val", data=challenge, weights=folder.best, task="test", name="test", conf_thres=0, max_det=1) == {}
    header, *rows = Path("runs/val/test/results.csv").read_text().splitlines()
    assert header == "image_name,class_id,confidence_score,x_min,y_min,x_max,y_max"
    assert len({row.split(",")[0] for row in rows}) == 30


def test_the_papers_release():
    root = Path("vaipe")
    for number in range(10):
        write_photo(root / f"pills/images/{number}.JPG", BLACK)
        write_json(root / f"pills/labels/{number}.json", {"path": f"{number}.jpg", "boxes": [box("Aspirin-81mg")]})
    write_json(root / "prescriptions.json", [{"pills": [{"name": "aspirin-81mg"}], "diagnose": ["M06", "(E78.1)"]}])
    train = read(root, "train")
    assert (len(train.photos), len(read(root, "val").photos)) == (9, 1)
    assert all(photo.path.is_file() for photo in train.photos)
    assert (train.photos[0].boxes.tolist(), train.photos[0].classes.tolist()) == ([[10, 20, 40, 60]], [11])
    assert train.prescriptions == [Prescription(frozenset({11}), frozenset({"M06", "E78"}))]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Chấn đoán: T10 - Tăng huyết áp; (LO8.0) Viêm da; (G46?) Hội chứng mạch máu (160-167f)", "I10 L08 G46"),
        ("Chẩn đoán: Ell - Bệnh đái tháo đường; (RO7.3) Đau ngực; (110) Tăng huyết áp (nguyên phát)", "E11 R07 I10"),
        ("Chẩn đoán: [10 - Tăng huyết áp; (R10,4) Đau bụng (I60-1677)", "I10 R10"),
        ("Chẩn đoán: j42 - Viêm phế quản", "J42"),
        ("Chẩn đoán: T10 - Gãy chi trên", "T10"),
        ("Chẩn đoán: Viêm họng", ""),
    ],
)
def test_diagnosis_codes_survive_ocr(text, codes):
    assert diagnosis_codes(text) == set(codes.split())


def test_every_real_training_label_and_prescription_is_read(shared):
    zipfile.ZipFile(shared / "vaipe/public_train_labels.zip").extractall("vaipe")
    write_text(Path("vaipe/public_val/groundtruth.csv"), TRUTH)  # so that nothing is held out
    train = read("vaipe", "train")
    with (shared / "vaipe/boxes_train.csv").open() as file:
        rows = list(csv.DictReader(file))
    expected = Counter((r["photo"], r["prescription"], *(int(r[key]) for key in ("x", "y", "class_id"))) for r in rows)
    found = Counter(
        (photo.path.stem, photo.prescription, *corners[:2], 107 if label == UNNAMED else label)
        for photo in train.photos
        for corners, label in zip(photo.boxes, photo.classes, strict=True)
    )
    assert (len(train.photos), train.left_out, found) == (9502, [], expected)

    parsed = json.loads((shared / "vaipe/prescriptions_parsed.json").read_text(encoding="utf-8"))
    parsed.sort(key=lambda entry: entry["id"] + ".json")
    assert [set(p.drugs) for p in train.prescriptions] == [{pill["class_id"] for pill in p["pills"]} for p in parsed]
    assert sum(bool(p.diagnoses) for p in train.prescriptions) > 0.99 * 1173


def test_the_names_and_the_papers_prescriptions_are_vaipes(shared):
    write_json(Path("vaipe/pills/labels/0.json"), {"path": "0.jpg", "boxes": []})
    shutil.copy(shared / "vaipe/paper_prescriptions.json", "vaipe")
    with (shared / "vaipe/classes.csv").open(encoding="utf-8") as file:
        assert load_data_config("vaipe").names == [row["name"] for row in csv.DictReader(file)][:107]
    assert len(read("vaipe", "train").prescriptions) == 1527
