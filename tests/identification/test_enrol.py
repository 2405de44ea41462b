import os
import shutil
import unicodedata
from itertools import count
from pathlib import Path

import cv2
import onnx
import pytest
from PIL import Image

from pgp import Gallery, UserError, cli
from pgp.identification import shelves
from pgp.identification.embedder import EMBEDDER, Embedder

CAPSULE, GREEN, VITAMIN = NAMES = ["Amoxicillin 500", "Hoạt huyết", "Vitamin B1/B6 250mg"]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def described(monkeypatch):
    """An entry for each crop that the embedder is given."""
    crops, call = [], Embedder.__call__
    monkeypatch.setattr(
        Embedder, "__call__", lambda self, given, turns: crops.extend(given) or call(self, given, turns)
    )
    return crops


def test_enrol_list_and_remove(shoot, capsys):
    assert cli.main(["enrol", "new", VITAMIN, shoot("a.jpg", VITAMIN), shoot("b.jpg", VITAMIN, seed=1)]) == 0
    assert cli.main(["enrol", "new", " vitamin b1/b6  250MG", shoot("c.jpg", VITAMIN, seed=2), "a.jpg"]) == 0
    assert cli.main(["enrol", "new", "--force", GREEN, shoot("d.jpg", GREEN)]) == 0
    assert capsys.readouterr().err == ""
    assert cli.main(["enrol", "new", "--list"]) == 0
    assert capsys.readouterr().out == f"{GREEN}  (1 photo)\n{VITAMIN}  (3 photos)\n"
    assert cli.main(["enrol", "new", "--remove", unicodedata.normalize("NFD", GREEN)]) == 0
    assert Gallery("new").names == [VITAMIN]
    assert len(list(Path("new/.removed").rglob("*.png"))) == 1


def test_only_the_crop_is_stored(scene):
    exif = Image.Exif()
    exif[274], exif[315] = 6, "a private note"
    Image.fromarray(scene([GREEN])[0]).save("sideways.jpg", exif=exif)
    [stored] = Gallery("new").enrol(GREEN, "sideways.jpg").stored
    with Image.open(stored) as crop:
        assert not crop.info and crop.width == crop.height < 320
    assert b"private" not in stored.read_bytes()


@pytest.mark.parametrize(
    "names",
    [
        ["a/b", "a_b", "a:b", "../a", "..", ".hidden", "NUL", "=1+1", "__MACOSX", "name.txt"],
        ["Đ" * 300, "Đ" * 299, unicodedata.normalize("NFD", GREEN), "two  spaces", "dot."],
    ],
)
def test_names_stay_as_typed_and_inside_the_gallery(names, scene):
    for name in names:
        shelves.store_crop(shelves.new_shelf(Path("new"), name), scene([], size=(8, 8))[0])
    assert sorted(drug.name for drug in shelves.read_drugs(Path("new")).values()) == sorted(names)
    assert [path.name for path in Path().iterdir()] == ["new"]


def test_a_folder_that_is_renamed_by_hand_has_its_new_name(gallery):
    next(gallery.folder.glob("Vitamin*")).rename("pills/Vitamin B12")
    assert gallery.names == [CAPSULE, GREEN, "Vitamin B12"]


def test_a_photo_that_cannot_be_trusted_costs_only_itself(gallery, shoot):
    Path("broken.jpg").write_text("no picture")
    bad = {
        "broken.jpg": "is empty or no picture",
        "missing.jpg": "cannot be read",
        shoot("empty.jpg"): "shows no pill",
        shoot("small.jpg", size=(200, 200)): "shows no pill",
        shoot("mixed.jpg", GREEN, CAPSULE): "shows different pills",
        shoot("wrong.jpg", CAPSULE): f"does not look like the other photos of {GREEN}",
    }
    outcome = gallery.enrol(GREEN, [*bad, shoot("copies.jpg", GREEN, GREEN)])
    assert len(outcome.stored) == 1
    for reason, (photo, fault) in zip(outcome.failed, bad.items(), strict=True):
        assert reason.startswith(f"{photo} {fault}")
    assert len(gallery.enrol(GREEN, ["mixed.jpg", "wrong.jpg", "empty.jpg"], force=True).stored) == 2


def test_two_photos_that_disagree_start_no_drug(shoot, capsys):
    assert cli.main(["enrol", "new", GREEN, shoot("a.jpg", GREEN), shoot("b.jpg", CAPSULE)]) == 1
    assert capsys.readouterr().err.count("does not look like") == 2
    assert not Path("new").exists()


def test_blur_and_look_alikes_are_reported(gallery, scene):
    [warning] = gallery.enrol("stranger", cv2.GaussianBlur(scene(["stranger"])[0], (0, 0), 5)).warnings
    assert "is blurred" in warning
    [warning] = gallery.enrol("Another brand", scene([VITAMIN], 5)[0]).warnings
    assert f"Another brand looks too much like {VITAMIN}" in warning


def test_a_photo_is_described_again_only_when_it_or_the_model_changes(gallery, shoot, described):
    photo = Path(shoot(f"pills/{GREEN}/by-hand.bmp", GREEN))
    assert len(gallery.catalogue.photos) == len(described) == 7
    assert Gallery(shutil.move("pills", "moved")).names == NAMES and len(described) == 7

    photo = Path("moved", *photo.parts[1:])
    before = photo.stat()
    shoot(photo, "stranger")  # of the same size, and given the same time
    os.utime(photo, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Gallery("moved").names == NAMES and len(described) == 8

    model = onnx.load(EMBEDDER)
    model.doc_string = "a later one"
    onnx.save(model, "later.onnx")
    assert Gallery("moved", embedder="later.onnx").names == NAMES and len(described) == 15


def test_a_damaged_cache_or_photo_does_not_close_a_gallery(gallery, caplog):
    assert gallery.names == NAMES
    next(Path("cache").rglob("*.sqlite")).write_text("damaged" * 100)
    Path("pills", GREEN, "cut.jpg").write_bytes(b"\xff\xd8\xff")
    before = contents("pills")
    assert Gallery("pills").names == NAMES
    assert "cut.jpg" in caplog.text and "opens slowly" in caplog.text
    assert contents("pills") == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_change_of_a_file_loses_nothing(gallery, enrolled, shoot, script):
    """The process dies just before its nth change to the disk, for each n, and no clean-up runs."""
    name, before = "Stranger 5mg/ml", contents("pills")
    program = (
        "import os, sys; from pgp import cli; left = [int(sys.argv.pop(1))]\n"
        "def die(event, details):\n"
        "    changes = event in ('os.rename', 'os.mkdir') or event == 'open' and 'w' in str(details[1])\n"
        "    left[0] -= changes and 'pills' in str(details[0])\n"
        "    left[0] or os._exit(9)\n"
        "sys.addaudithook(die); sys.exit(cli.main())"
    )
    photos = [shoot(f"{seed}.jpg", "stranger", seed=seed) for seed in (0, 1)]
    for changes in count(1):
        shutil.rmtree("pills")
        shutil.copytree(enrolled, "pills")
        status = script("-c", program, changes, "enrol", "pills", name, *photos).returncode
        assert before.items() <= contents("pills").items()
        assert set(Gallery("pills").names) - {name} == set(NAMES)
        if status != 9:
            break
    assert status == 0 and changes > 6 and name in Gallery("pills").names


def test_epillids_references_become_a_gallery(epillid):
    assert cli.main(["enrol", "nih", "--epillid", str(epillid)]) == 0
    drugs = list(shelves.read_drugs(Path("nih")).values())
    assert [len(drug.photos) for drug in drugs] == [2] * 14 and drugs[3].name == "NDC 00003-01 (type03)"
    with pytest.raises(UserError, match="inside the data set"):
        cli.run("enrol", gallery=epillid / "nih", epillid=epillid)


def test_a_gallery_of_a_later_format_is_refused(gallery):
    card = Path("pills/.gallery.json")
    card.write_text(card.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(UserError, match="has format 2"):
        gallery.reload()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "GALLERY is needed"),
        (["pills"], "give a drug's name and its photos"),
        (["pills", "a.jpg"], "give a drug's name and its photos"),
        (["pills", "a.jpg", "a.jpg"], "The drug's name comes before its photos"),
        (["pills", "Metformin", "500", "a.jpg"], "needs quotes"),
        (["pills", "Vitamin", "C", "a.jpg"], "needs quotes"),
        (["pills", " ", "a.jpg"], "cannot be a drug's name"),
        (["pills", "Unknown", "a.jpg"], "cannot be a drug's name"),
        (["pills", "x" * 301, "a.jpg"], "the limit is 300"),
        (["pills", "Amoxicillin 250", "--remove"], "Did you mean Amoxicillin 500"),
        (["a.jpg", "name", "a.jpg"], "is a file"),
        (["nowhere", "--list"], "does not exist"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(gallery, shoot, arguments, message, capsys):
    shoot("a.jpg", GREEN)
    before = contents("pills")
    assert cli.main(["enrol", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert contents("pills") == before
