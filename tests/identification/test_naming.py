import json
from pathlib import Path

import numpy as np
import pytest

from pgp import Detector, Gallery, UserError, cli
from pgp.datasets.epillid import both_sides, read_epillid
from pgp.identification.crops import square
from pgp.identification.embedder import EMBEDDER
from pgp.identification.evidence import probabilities
from pgp.identification.shelves import store_copy
from pgp.photos import write_photo
from yolov5.boxes import iou

CAPSULE, GREEN, VITAMIN = NAMES = ["Amoxicillin 500", "Hoạt huyết", "Vitamin B1/B6 250mg"]


def names_at(boxes, result):
    assert len(result.pills) == len(boxes)
    return [result.pills[index].name for index in iou(boxes, result.xyxy[:, :4]).argmax(1)]


@pytest.mark.parametrize(("size", "length"), [((800, 600), 110), ((4032, 3024), 260)])
def test_pills_are_named_and_a_stranger_is_not(gallery, scene, size, length):
    pixels, boxes = scene([*NAMES, "stranger"], 7, size, length)
    result = Detector(gallery=gallery)(pixels)
    assert names_at(boxes, result) == [*NAMES, None]
    assert result.counts == dict.fromkeys([*NAMES, "unknown"], 1)


def test_a_gallery_of_one_drug_does_not_claim_every_pill(gallery, scene):
    detector, (pixels, boxes) = Detector(gallery=gallery), scene(NAMES, 8)
    gallery.remove(CAPSULE)
    gallery.remove(VITAMIN)
    assert names_at(boxes, detector(pixels)) == [None, GREEN, None]
    assert detector(scene([])[0]).pills == ()


def test_twins_share_the_confidence(gallery, scene):
    gallery.enrol("Twin", [scene([GREEN], seed)[0] for seed in (1, 2)])
    [pill] = Detector(gallery=gallery)(scene([GREEN], 9)[0]).pills
    assert {pill.name, pill.runners_up[0].name} == {GREEN, "Twin"}
    assert pill.confidence == pytest.approx(0.5, abs=0.02)


def test_a_gallery_filled_by_hand_takes_central_pills_and_crops(scene, shoot):
    shoot(f"mine/{GREEN}/photo.JPG", GREEN, CAPSULE, VITAMIN)
    shoot(f"mine/{CAPSULE}/crop.png", CAPSULE, size=(180, 180))
    shoot(f"mine/{CAPSULE.upper()}/large crop.png", CAPSULE, size=(1000, 1000), length=900)
    shoot("mine/Nothing/empty.jpg")
    pixels, boxes = scene(NAMES, 3)
    assert names_at(boxes, Detector(gallery="mine")(pixels)) == [CAPSULE.upper(), GREEN, None]


def test_the_commands_need_no_training_extra(gallery, shoot, script):
    bare = (
        "import sys; from pgp import cli; sys.modules.update(dict.fromkeys(cli._EXTRAS['train'])); sys.exit(cli.main())"
    )
    shoot("dose.jpg", VITAMIN, "stranger")
    flags = ["--save-txt", "--save-csv", "--save-crop"]
    assert script("-c", bare, "detect", "--source", "dose.jpg", "--gallery", "pills", *flags).returncode == 0
    pills = json.loads(Path("runs/detect/exp/results.jsonl").read_text())["pills"]
    assert {(pill["name"], pill["class_id"]) for pill in pills} == {(VITAMIN, 2), (None, 3)}
    assert {path.name for path in Path("runs/detect/exp/crops").iterdir()} == {"Vitamin B1_B6 250mg", "unknown"}

    done = script("-c", bare, "identify", "dose.jpg", "--gallery", "pills", shoot("back.jpg", VITAMIN, seed=4))
    assert done.stdout.splitlines()[0].endswith(f"%  {VITAMIN}")
    assert json.loads(Path("runs/identify/exp/candidates.json").read_text())["candidates"][0]["name"] == VITAMIN
    assert Path("runs/identify/exp/candidates.jpg").is_file()
    assert EMBEDDER.stat().st_size <= 25 * 10**6


def test_identify_ranks_every_drug_whichever_side_comes_first(gallery, scene):
    front, back = (scene([CAPSULE], seed)[0] for seed in (5, 6))
    ranking = gallery.identify(front, back)
    assert ranking[0].name == CAPSULE and ranking[0].confidence > 0.9 and len(ranking) == 3
    assert sum(candidate.confidence for candidate in ranking) + ranking.unknown == pytest.approx(1)
    assert list(gallery.identify(back, front)) == list(ranking)
    assert gallery.identify(scene(["stranger"])[0]).unknown > 0.9
    with pytest.raises(UserError, match="shows no pill"):
        gallery.identify(front, scene([])[0])


def test_a_crop_that_shows_no_pill_names_nothing(gallery, scene, caplog):
    front, blank = scene([CAPSULE], 5)[0], scene([], size=(224, 224))[0]
    assert gallery.identify(blank).unknown > 0.9 and "seems to show no pill" in caplog.text
    assert gallery.identify(blank, front).confidences == pytest.approx(gallery.identify(front).confidences, abs=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("identify a.jpg", "--gallery is needed"),
        ("identify --gallery pills", "FRONT is needed"),
        ("identify a.jpg --gallery nowhere", "nowhere does not exist"),
        ("identify . --gallery pills", "Give one photo"),
        ("identify a.jpg --gallery pills --project pills", "inside the gallery"),
        ("detect --source a.jpg --gallery pills --project pills", "inside the gallery"),
        ("detect --source a.jpg --gallery=", "name is empty"),
        ("detect --source a.jpg --gallery pills --classes 4", "the ids of pills are 0 to 3"),
    ],
)
def test_mistakes_get_a_message(gallery, scene, line, message, capsys):
    for name in ("a.jpg", "b.jpg"):
        write_photo(Path(name), scene([])[0])
    assert cli.main(line.split()) == 1
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()


def test_probabilities_by_hand():
    # Priors of 0.4, 0.4 and 0.2 for none, times ratios of 3, 1.5 and 1.
    assert probabilities(np.log([[3, 1.5]]), unknown=0.2)[0] == pytest.approx([0.6, 0.3, 0.1])


@pytest.mark.parametrize("seed", range(20))
def test_a_square_is_centred_on_its_box_and_black_beyond_the_photo(seed):
    rng = np.random.default_rng(seed)
    pixels, near = np.full((90, 120, 3), 100, np.uint8), rng.integers(0, (80, 50))
    far = near + rng.integers(20, 41, 2)
    pixels[near[1] : far[1], near[0] : far[0]] = 250
    crop = square(pixels, np.concatenate([near, far]), 100, fill=0.5)[..., 0]
    rows, columns = np.nonzero(crop > 175)
    assert (rows.mean(), columns.mean()) == pytest.approx((49.5, 49.5), abs=2)
    assert max(np.ptp(rows), np.ptp(columns)) == pytest.approx(50, abs=2)
    assert crop.min() == 0 or (near + far >= 2 * (far - near).max() - 1).all()


def test_real_photos_are_named_from_one_reference(shared):
    data = read_epillid(shared / "epillid")
    photos = data.folds[3]
    pairs = {photos[front].pill_type: (photos[front], photos[back]) for front, back in both_sides(photos)[:150]}
    for image in data.references:
        if image.pill_type in pairs:
            store_copy(Path("nih", str(image.pill_type)), image.path)
    gallery = Gallery("nih")
    right = [gallery.identify(front.path, back.path)[0].name == str(kind) for kind, (front, back) in pairs.items()]
    assert len(right) > 20 and np.mean(right) >= 0.9


def test_counts_and_codes_reach_a_spreadsheet_as_text(gallery, shoot):
    shoot("a.jpg", GREEN, CAPSULE, GREEN), shoot("b.jpg")
    Path("codes.csv").write_text(f"Drug;Code\n{GREEN.upper()};=007\nOther;1", encoding="utf-8")
    flags = {"gallery": "pills", "save_csv": True, "codes": "codes.csv"}
    folder = cli.run("detect", source=["a.jpg", "b.jpg", "c.jpg"], **flags).folder
    _, *rows = (folder / "counts.csv").read_text("utf-8-sig").splitlines()
    assert sorted(rows) == [f"a.jpg,{CAPSULE},,1", f"a.jpg,{GREEN},'=007,2", "b.jpg,,,0", "c.jpg,,,"]
    pills = json.loads((folder / "results.jsonl").read_text("utf-8").splitlines()[0])["pills"]
    assert {(pill["class_id"], pill["name"], pill["code"]) for pill in pills} == {
        (0, CAPSULE, None),
        (1, GREEN, "=007"),
    }
