import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from pgp import UserError, cli
from pgp.files import folder_name
from pgp.inference.outputs import FileNames
from pgp.models.checkpoint import load_checkpoint
from pgp.photos import write_photo

EVERYTHING = {"save_txt": True, "save_conf": True, "save_csv": True, "save_crop": True}


@pytest.fixture
def photos(demo):
    Path("photos").mkdir()
    shutil.copy(demo / "images/val/val000.jpg", "photos/thuốc.jpg")
    write_photo(Path("photos/bare.png"), np.full((288, 384, 3), 90, np.uint8))
    return Path("photos")


@pytest.fixture
def video(demo):
    writer = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (384, 288))
    for index in range(5):
        writer.write(cv2.imread(str(demo / f"images/val/val00{index}.jpg")))
    writer.release()
    return "clip.avi"


def lines(folder="runs/detect/exp"):
    return [json.loads(line) for line in Path(folder, "results.jsonl").read_text(encoding="utf-8").splitlines()]


def test_every_photo_gets_a_line_and_a_failure_sets_the_exit_status(script, weights, photos):
    (photos / "cut.jpg").write_bytes((photos / "thuốc.jpg").read_bytes()[:3000])
    done = script("detect.py", "--weights", weights, "--source", photos)
    bare, cut, good = lines()
    assert done.returncode == 1 and "cut.jpg is damaged" in done.stderr and "Traceback" not in done.stderr
    assert (bare["error"], bare["counts"], bare["pills"]) == (None, {}, [])
    assert "damaged" in cut["error"]
    assert (good["width"], good["height"], sum(good["counts"].values())) == (384, 288, len(good["pills"]))
    assert good["pills"][0].keys() >= {"box", "name", "confidence", "by_appearance"}
    assert {path.name for path in Path("runs/detect/exp").iterdir()} == {"bare.png", "thuốc.jpg", "results.jsonl"}


def test_onnx_needs_nothing_of_the_training_extra(script, weights, photos):
    block = (
        "import sys; from pgp import cli; sys.modules.update(dict.fromkeys(cli._EXTRAS['train'])); sys.exit(cli.main())"
    )
    assert script("-c", block, "detect", "--weights", weights, "--source", photos, "--save-crop").returncode == 0
    done = script("-c", block, "train", "--data", "demo.yaml")
    assert done.returncode == 1 and 'pip install ".[train]"' in done.stderr and "Traceback" not in done.stderr


def test_text_csv_and_crops_agree_and_a_second_run_doubles_nothing(weights, photos):
    for _ in range(2):
        folder = cli.run("detect", weights=weights, source=photos, exist_ok=True, nosave=True, **EVERYTHING).folder
    pills = lines()[1]["pills"]
    label, x, y, w, h, confidence = np.loadtxt(folder / "labels/thuốc.txt")[::-1].T * [[1], *[[384], [288]] * 2, [1]]
    np.testing.assert_allclose(np.c_[x - w / 2, y - h / 2, x + w / 2, y + h / 2], [p["box"] for p in pills], atol=0.01)
    np.testing.assert_allclose(np.c_[label, confidence], [(p["class_id"], p["confidence"]) for p in pills], atol=1e-4)
    assert (folder / "labels/bare.txt").read_text() == ""
    with (folder / "predictions.csv").open(encoding="utf-8-sig") as file:
        assert [row["Prediction"] for row in csv.DictReader(file)] == [pill["name"] for pill in pills]
    assert sorted(path.parent.name for path in folder.glob("crops/*/*.jpg")) == sorted(pill["name"] for pill in pills)


def test_equal_stems_do_not_collide(weights, photos):
    Image.open(photos / "thuốc.jpg").save(photos / "bare.jpg")
    folder = cli.run("detect", weights=weights, source=photos / "bare.*", save_txt=True).folder
    assert [bool((folder / f"labels/{line['saved_as']}.txt").read_text()) for line in lines()] == [True, False]
    names = FileNames()
    assert [names.claim(name) for name in ("a", "a-2", "A", "a", "a-2")] == ["a", "a-2", "A-3", "a-4", "a-2-2"]


def test_names_stay_text_in_paths_and_spreadsheets(trained, photos):
    checkpoint = load_checkpoint(trained / "weights/best.pt")
    replace(checkpoint, card=replace(checkpoint.card, names=[f"=../../{n}mg/5ml" for n in range(6)])).save(
        Path("odd.pt")
    )
    folder = cli.run("detect", weights="odd.pt", source=photos, **EVERYTHING).folder
    assert len(list(folder.glob("crops/*/*.jpg"))) == len(lines()[1]["pills"])
    assert all(",'=" in row for row in (folder / "predictions.csv").read_text(encoding="utf-8").splitlines()[1:])
    assert [folder_name(name) for name in ("..", "NUL", "Hoạt huyết")] == ["_", "_NUL", "Hoạt huyết"]


def test_no_metadata_reaches_a_written_picture(weights, photos):
    tags = Image.Exif()
    tags.get_ifd(0x8825)[2] = (21.0, 1.0, 42.0)
    tags[271] = "secret"
    Image.open(photos / "thuốc.jpg").save("tagged.jpg", exif=tags, comment="secret", xmp=b"secret")
    written = list(cli.run("detect", weights=weights, source="tagged.jpg", save_crop=True).folder.rglob("*.jpg"))
    assert len(written) > 1
    assert not any(b"secret" in path.read_bytes() or Image.open(path).getexif() for path in written)


def test_results_are_never_written_over_the_photos(weights, photos):
    with pytest.raises(UserError, match="holds the photos themselves"):
        cli.run("detect", weights=weights, source=photos, project=".", name="photos", exist_ok=True)


def test_video(weights, video):
    folder = cli.run("detect", weights=weights, source=video, vid_stride=2, save_txt=True).folder
    assert [line["frame"] for line in lines()] == [1, 3, 5] and all(line["pills"] for line in lines())
    assert {path.name for path in (folder / "labels").iterdir()} == {"clip_1.txt", "clip_3.txt", "clip_5.txt"}
    assert cv2.VideoCapture(str(folder / "clip.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 3


def test_a_webcam_run_ends_with_ctrl_c_and_keeps_its_results(weights, demo, monkeypatch):
    class Camera:
        frames = 0

        def __init__(self, index):
            assert index == 0

        def grab(self):
            self.frames += 1
            if self.frames > 30:
                raise KeyboardInterrupt
            return True

        def retrieve(self):
            return True, cv2.imread(str(demo / "images/val/val000.jpg"))

        def get(self, _):
            return 0

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    assert cli.main(["detect", "--weights", str(weights), "--source", "0"]) == 0
    assert len(lines()) > 10 and Path("runs/detect/exp/webcam0.mp4").stat().st_size


def test_a_broken_video_costs_only_itself(weights, photos):
    (photos / "a.mp4").write_text("x")
    assert cli.run("detect", weights=weights, source=photos).failed == 1
    assert [bool(line["error"]) for line in lines()] == [True, False, False]
