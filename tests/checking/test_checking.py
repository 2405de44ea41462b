import io
import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from pgp import Detector, Gallery, UserError, cli
from pgp.checking.appearance import in_words
from pgp.checking.inspection import Flaw, inspect
from pgp.datasets.config import load_data_config
from pgp.datasets.splits import read_split
from pgp.identification.shelves import read_measurements
from pgp.inference.results import Finding
from pgp.inference.sources import one_picture
from pgp.models.checkpoint import load_checkpoint

CAPSULE, GREEN, VITAMIN = NAMES = ["Amoxicillin 500", "Hoạt huyết", "Vitamin B1/B6 250mg"]
DOSE = {CAPSULE: 1, GREEN: 1}


def detect(*flags, rows=f"{CAPSULE},1\n{GREEN},1"):
    Path("dose.csv").write_text(f"drug,count\n{rows}", encoding="utf-8")
    return cli.main(["detect", "--gallery", "pills", "--prescription", "dose.csv", "--exist-ok", "--source", *flags])


def test_the_exit_status_tells_verdicts_and_failure_apart(gallery, shoot, capsys):
    shoot("right.jpg", CAPSULE, GREEN), shoot("wrong.jpg", CAPSULE, "stranger"), shoot("empty.jpg")
    Path("broken.jpg").write_text("no photo")
    assert [detect(f"{name}.jpg") for name in ("right", "wrong", "empty", "broken")] == [0, 3, 4, 1]
    capsys.readouterr()
    assert detect("right.jpg", "empty.jpg", "wrong.jpg", "--save-crop", "--save-txt") == 3
    assert capsys.readouterr().out.count("not a medical device") == 1
    right, _, wrong = map(json.loads, Path("runs/detect/exp/results.jsonl").read_text("utf-8").splitlines())
    assert right["check"].items() >= {"verdict": "match", "missing": [], "extra": [], "reasons": []}.items()
    assert (wrong["check"]["missing"], wrong["check"]["extra"]) == ([GREEN], ["unknown"])
    assert "blue oval pill" in wrong["check"]["reasons"][0]


def test_flags_cannot_hide_a_pill(gallery, shoot, capsys):
    shoot("three.jpg", *NAMES)
    assert detect("three.jpg", "--classes", "0", "1", "--max-det", "2", "--conf", "0.999") == 3
    assert "a check ignores them" in capsys.readouterr().err


def test_mistakes_get_a_message(gallery, shoot, capsys):
    assert detect(shoot("a.jpg", GREEN), rows="Amoxicillin 250,1") == 1
    assert f"The nearest names are: {CAPSULE}" in capsys.readouterr().err and not Path("runs").exists()
    with pytest.raises(UserError, match="Give --gallery"):
        Detector(prescription=DOSE)
    detector = Detector(gallery=gallery, prescription=DOSE)
    gallery.remove(GREEN)
    with pytest.raises(UserError, match="no longer has"):
        detector("a.jpg")


@pytest.mark.parametrize("flaw", ["blur", "glare", "cut", "covered", "finger", "halved"])
def test_a_spoilt_photo_of_the_right_dose_is_unsure(gallery, scene, flaw):
    detector, (pixels, boxes) = Detector(gallery=gallery, prescription=DOSE), scene(DOSE, 3)
    assert detector(pixels).check.verdict == "match"
    left, top, right, bottom = boxes[1].astype(int)
    x, y = (left + right) // 2, (top + bottom) // 2
    if flaw == "blur":
        pixels = cv2.GaussianBlur(pixels, (0, 0), 5)
    elif flaw == "glare":
        glare = cv2.GaussianBlur(cv2.circle(np.zeros(pixels.shape), (x, y), 55, (300,) * 3, -1), (0, 0), 8)
        pixels = (pixels + glare).clip(0, 255).astype(np.uint8)
    elif flaw == "cut":
        pixels = pixels[:, : right - 30]
    elif flaw == "finger":
        cv2.circle(pixels, (right, bottom), 115, (200, 150, 125), -1)
    elif flaw == "halved":
        pixels[y:, left - 20 :] = pixels[0, left - 20 :]  # the ground
    else:
        pixels[y + 25 :, left - 20 :] = (120, 90, 70)
    assert detector(pixels).check.verdict == "unsure"


def test_a_mere_hint_raises_a_doubt_only_if_it_is_plainly_a_pill(gallery, scene):
    pixels, boxes = scene([GREEN, CAPSULE])
    picture, boxes = one_picture(pixels), np.vstack([boxes, [20, 20, 190, 190]])
    opinion = Detector(gallery=gallery).checker.opinion()
    assert inspect(opinion, picture, picture.read(), boxes, np.array([0.9, 0.05, 0.05])).flaws == [None, Flaw.FAINT]


def test_each_pill_is_marked_by_a_symbol_as_well_as_a_colour(gallery, scene):
    result = Detector(gallery=gallery).check(scene([GREEN])[0], {GREEN: 1})
    findings = (Finding(status, None, None) for status in ("match", "mismatch", "unsure"))
    drawn = (replace(result, check=replace(result.check, findings=[finding])) for finding in findings)
    assert len({(each.draw(labels=False).max(2) < 20).tobytes() for each in drawn}) == 3


def test_a_neighbour_does_not_alter_the_evidence(gallery, scene):
    checker = Detector(gallery=gallery).checker
    inspections = [checker.inspect(one_picture(scene([GREEN, other], 5)[0]))[0] for other in (CAPSULE, "stranger")]
    first, second = ((each.by_crop + each.by_size)[each.boxes[:, 0].argmin(), 1] for each in inspections)
    assert first == pytest.approx(second, abs=0.5)


def test_twins_are_told_apart_once_their_sizes_are_taught(gallery, scene, shoot, monkeypatch):
    gallery.enrol("Small twin", [scene([GREEN], seed)[0] for seed in (3, 4)])
    pixels, dose = scene([CAPSULE, GREEN], 6, scales=(1, 0.7))[0], {CAPSULE: 1, "Small twin": 1}
    assert Detector(gallery=gallery).check(pixels, dose).check.verdict == "unsure"

    together = ["enrol", "pills", "--together", shoot("all.jpg", CAPSULE, GREEN, GREEN, scales=(1, 0.7, 1))]
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert cli.main(together) == 1 and Path("runs/enrol/exp/together.jpg").exists()
    assert cli.main([*together, "--names", GREEN, CAPSULE]) == 1
    assert not list(Path("pills").glob("*/sizes-*"))
    assert cli.main([*together, "--names", "small twin", CAPSULE, GREEN]) == 0  # the wrong way round
    assert cli.main([*together, "--names", GREEN, CAPSULE, "small twin"]) == 0
    detector = Detector(gallery="pills")
    assert detector.check(pixels, dose).check.verdict == "match"
    assert detector.check(pixels, DOSE).check.verdict == "mismatch"
    Gallery("pills").remove("Small twin")
    assert [len(photo.boxes) for photo in read_measurements(Gallery("pills").catalogue.drugs)] == [2]


def test_a_trained_detector_checks_by_crops_alone(trained, demo):
    data = load_data_config(str(demo))
    photos, detector = read_split(data, "val").photos, Detector(trained / "weights/best.onnx")
    verdicts, confirmed = Counter(), Counter()
    for photo in photos:
        for kind, drugs in {"right": photo.classes, "wrong": [(photo.classes[0] + 1) % 6, *photo.classes[1:]]}.items():
            result = detector.check(photo.path, Counter(data.names[drug] for drug in drugs))
            verdicts[kind] += result.check.verdict == "match"
            confirmed[kind] += sum(finding.status == "match" for finding in result.check.findings)
    # Most photos hold one of two white tablets that differ only in size.
    assert verdicts["right"] >= 2 and confirmed["right"] > sum(len(photo.classes) for photo in photos) / 3
    assert verdicts["wrong"] == 0

    checkpoint = load_checkpoint(trained / "weights/best.pt")
    is_graph = ("priors.cooccurrence", "priors.together")
    weights = {key: torch.rand_like(w) if key.endswith(is_graph) else w for key, w in checkpoint.weights.items()}
    replace(checkpoint, weights=weights).save(Path("other graphs.pt"))
    shutil.copy(trained / "weights/best.pt", "same.pt")
    same, other = (
        Detector(name).checker.inspect(one_picture(photos[0].path))[0] for name in ("same.pt", "other graphs.pt")
    )
    assert other.probabilities == pytest.approx(same.probabilities, abs=1e-6)

    replace(checkpoint, opinion=None).save(Path("bare.pt"))
    with pytest.raises(UserError, match="holds no opinion"):
        Detector("bare.pt", prescription=data.names)


@pytest.mark.parametrize(
    ("colour", "elongation", "words"),
    [
        ((200, 198, 185), 1, "white round pill"),
        ((240, 170, 180), 1.6, "pink oval pill"),
        ((190, 30, 30), 2.8, "red long pill"),
    ],
)
def test_pills_in_words(colour, elongation, words):
    assert in_words(np.full((40, 40, 3), colour, np.uint8), elongation) == words
