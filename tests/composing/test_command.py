from pathlib import Path

import numpy as np
import pytest

from pgp import UserError, cli
from pgp.composing.cutouts import Cutout
from pgp.composing.outlines import stadium
from pgp.composing.solids import Solid, View, cast_shadows, paint, pose
from pgp.datasets.config import load_data_config
from pgp.datasets.splits import read_split
from pgp.photos import read_photo, write_photo

DRUGS = {"007": (0.85, 0.15, 0.15), "Hoạt huyết: 50% #2": (0.15, 0.3, 0.85)}
SMALL = {"scenes": 20, "imgsz": 160}


@pytest.fixture
def drugs():
    """A folder for each drug, with two photos of one capsule on paper."""
    rng = np.random.default_rng(0)
    view = View(0.1, np.array([0.0, -1]), np.array([0.3, -0.3, 0.9]), contrast=0.4, softness=0.08, murk=0.5)
    for name, colour in DRUGS.items():
        capsule = Cutout(np.full((40, 100, 3), 255 * np.array(colour), np.uint8), stadium(100, 40))
        for side in ("front", "back"):
            canvas = np.full((480, 640, 3), 0.8, np.float32)
            pill = pose(Solid.of(capsule, 170, rng), view, rng.uniform(0, 3)), np.array([300.0, 250])
            cast_shadows(canvas, [pill], view, rng)
            paint(canvas, *pill, view)
            write_photo(Path("drugs", name, f"{side}.jpg"), rng.normal(255 * canvas, 2).clip(0, 255).astype(np.uint8))
    return Path("drugs")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_few_photos_of_each_drug_become_a_set_that_trains(drugs, capsys):
    (drugs / "007/broken.jpg").write_text("x")
    before = files(drugs)
    folder = cli.run("compose", source=drugs, **SMALL)
    assert "broken.jpg" in capsys.readouterr().err and files(drugs) == before
    data = load_data_config(str(folder))
    train, val = (read_split(data, name) for name in ("train", "val"))
    assert (data.names, len(train.photos), len(val.photos), train.left_out) == (list(DRUGS), 20, 1, [])
    redness = [[], []]
    for photo in train.photos:
        pixels = read_photo(photo.path).pixels.astype(int)
        for (x, y), label in zip(
            ((photo.boxes[:, :2] + photo.boxes[:, 2:]) / 2).astype(int), photo.classes, strict=True
        ):
            redness[label].append(pixels[y, x, 0] - pixels[y, x, 2])
    assert np.quantile(redness[0], 0.1) > 40 and np.quantile(redness[1], 0.9) < -40
    assert read_photo(folder / "cutouts.jpg").height == 2 * 128
    quick = {"cfg": "pgp-yolov5n.yaml", "weights": "", "imgsz": 64, "epochs": 1, "noplots": True}
    assert cli.run("train", data=folder, **quick).best.is_file()


def test_a_labelled_set_is_a_source_and_the_seed_decides_every_byte(demo):
    Path("few.txt").write_text("\n".join(map(str, sorted((demo / "images/train").iterdir())[:8])))
    Path("few.yaml").write_text("train: few.txt\nnames: [a, b, c, d, e, f]")
    demo = "few.yaml"
    first, again, other = (cli.run("compose", source=demo, single_cls=True, seed=seed, **SMALL) for seed in (0, 0, 1))
    assert load_data_config(str(first)).names == ["pill"]
    assert files(first) == files(again) != files(other)
    with pytest.raises(UserError, match="already holds a data set"):
        cli.run("compose", source=demo, single_cls=True, exist_ok=True, **SMALL)


def test_one_drug_under_two_spellings_is_one_class(drugs):
    Path("more").mkdir()
    (drugs / "007").rename("more/Aspirin  81")
    (drugs / list(DRUGS)[1]).rename(drugs / "ASPIRIN 81")
    assert load_data_config(str(cli.run("compose", source=["more", drugs], **SMALL))).names == ["Aspirin 81"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"source": "nowhere"}, "nowhere does not exist"),
        ({"source": "drugs/007"}, "no folders of photos"),
        ({"source": "drugs/007/front.jpg"}, "is one photo"),
        ({"source": "drugs", "surfaces": "nowhere"}, "--surfaces"),
        ({"source": "drugs"}, "No pill could be cut out for Empty"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing_behind(drugs, flags, message):
    write_photo(drugs / "Empty/table.jpg", np.full((200, 200, 3), 200, np.uint8))
    with pytest.raises(UserError, match=message):
        cli.run("compose", **flags, **SMALL)
    assert not Path("runs").exists()
