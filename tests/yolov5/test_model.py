import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from pgp import UserError, cli
from pgp.configs import find_config, read_extended
from pgp.models.build import build_model
from pgp.models.checkpoint import load_checkpoint
from yolov5.head import prediction_table


def build(name, classes=80, **changes):
    return build_model(read_extended(find_config(name)) | changes, classes, name)


def parameters(model):
    return sum(parameter.numel() for parameter in model.parameters())


def test_yolov5s_has_the_official_shape():
    model = build("yolov5s.yaml")
    assert (len(model.state_dict()), parameters(model)) == (349, 7_235_389)
    assert parameters(model.fold()) == 7_225_885


@pytest.mark.parametrize(("size", "millions"), [("n", 1.9), ("m", 21.2), ("l", 46.5), ("x", 86.7)])
def test_other_sizes_have_the_published_parameter_counts(size, millions):
    with torch.device("meta"):
        assert parameters(build(f"yolov5{size}.yaml")) / 1e6 == pytest.approx(millions, abs=0.07)


def test_imported_checkpoint_computes_what_yolov5_does(shared):
    parity = np.load(shared / "yolov5/parity.npz")
    model = load_checkpoint(shared / "yolov5/yolov5n.pt").model().fold()
    image = torch.from_numpy(parity["image"]).permute(2, 0, 1)[None] / 255
    np.testing.assert_allclose(prediction_table(model(image))[0], parity["output"], rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize("exported", [False, True])
def test_detect_gives_yolov5s_boxes(shared, exported):
    weights = Path("yolov5n.pt")
    weights.write_bytes((shared / "yolov5/yolov5n.pt").read_bytes())
    if exported:
        weights = cli.run("export", weights=weights)
    flags = {"save_txt": True, "save_conf": True, "nosave": True}
    folder = cli.run("detect", weights=weights, source=shared / "pouches/images/val", **flags).folder
    ours = {path.name: path.read_text().split() for path in (folder / "labels").iterdir() if path.read_text()}
    theirs = {path.name: path.read_text().split() for path in (shared / "yolov5/parity_detections").iterdir()}
    assert ours.keys() == theirs.keys()
    for name in theirs:
        np.testing.assert_allclose(np.array(ours[name], float), np.array(theirs[name], float), atol=1e-4)


def test_box_and_objectness_rows_carry_over_to_other_classes():
    source, target = build("yolov5n.yaml", 80), build("pgp-yolov5n.yaml", 3)
    target.transfer(source.state_dict())
    images = torch.rand(1, 3, 64, 64)
    before, after = source.eval()(images), target.eval()(images)
    torch.testing.assert_close((after.boxes, after.objectness), (before.boxes, before.objectness))


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"model": Trap()}, "zipped.pt")
    Path("plain.pt").write_bytes(pickle.dumps(Trap()))
    for name in ("zipped.pt", "plain.pt"):
        with pytest.raises(UserError, match=name):
            load_checkpoint(Path(name))
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([-1, 1, "__import__('os')", [8]], "not one of"),
        ([7, 1, "Conv", [8]], "no earlier layer"),
        ([-1, 1, "Conv"], "layer 0"),
    ],
)
def test_a_faulty_layer_is_named(row, message):
    with pytest.raises(UserError, match=message):
        build("yolov5n.yaml", backbone=[row])


def test_the_plain_detector_never_imports_pgp():
    sources = list(Path(sys.modules["yolov5"].__file__).parent.glob("*.py"))
    assert sources
    assert not [path for path in sources if "from pgp" in path.read_text() or "import pgp" in path.read_text()]
