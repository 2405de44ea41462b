import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from pgp import Detector, UserError, cli
from pgp.models import export
from pgp.models.checkpoint import load_checkpoint
from pgp.models.runner import Selection, load_runner
from pgp.photos import read_photo


@pytest.fixture
def best(trained):
    return Path(shutil.copy(trained / "weights/best.pt", "best.pt"))


def assert_same_pills(found, expected):
    assert [pill.name for pill in found.pills] == [pill.name for pill in expected.pills]
    np.testing.assert_allclose(found.xyxy[:, :4], expected.xyxy[:, :4], atol=1)
    np.testing.assert_allclose(found.xyxy[:, 4], expected.xyxy[:, 4], atol=1e-3)


def test_onnx_gives_the_pills_of_the_pt_file_for_any_shape_and_threshold(demo, best, weights):
    photos = [read_photo(path).pixels for path in sorted((demo / "images/val").iterdir())[:6]]
    photos += [np.rot90(photos[0]), photos[1][:150], np.zeros((50, 70, 3), np.uint8)]
    for settings in ({}, {"conf_thres": 0.4, "iou_thres": 0.2, "max_det": 2, "imgsz": 224}):
        results = [Detector(path, device="cpu", **settings)(photos) for path in (weights, best)]
        assert sum(len(result.pills) for result in results[0]) > 6
        for found, expected in zip(*results, strict=True):
            assert_same_pills(found, expected)


def test_300_pills_in_both_formats(demo, best, weights):
    tray = np.tile(read_photo(demo / "images/val/val000.jpg").pixels[::2, ::2], (12, 12, 1))
    found, expected = (Detector(path, device="cpu", imgsz=2304)(tray) for path in (weights, best))
    assert len(found.pills) >= 300
    assert len(found.pills) == pytest.approx(len(expected.pills), abs=3)


@pytest.mark.parametrize("flags", [{"dynamic": True}, {"batch": 2, "simplify": True, "opset": 16}])
def test_batches_give_each_image_its_own_pills(demo, best, flags):
    images = np.stack([read_photo(path).pixels[::2, ::2][:128] for path in sorted((demo / "images/val").iterdir())[:3]])
    images[1] = 90
    runners = load_runner(cli.run("export", weights=best, **flags)), load_runner(best, "cpu")
    for found, expected in zip(*(runner(images, Selection(0.25, 0.45, 100)) for runner in runners), strict=True):
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_allclose(one, other, atol=0.01)


def test_half_the_bytes_give_the_same_pills(demo, best, weights):
    halved, photo = cli.run("export", weights=best, half=True), demo / "images/val/val000.jpg"
    assert onnx.load(halved).graph.ByteSize() < 0.6 * onnx.load(weights).graph.ByteSize()
    np.testing.assert_allclose(*(np.sort(Detector(path)(photo).xyxy, 0) for path in (halved, weights)), atol=1)


def test_the_export_stores_its_size_and_needs_only_images(best):
    path = cli.run("export", weights=best, img=[96, 160])
    onnx.checker.check_model(path)
    assert Detector(path).imgsz == (96, 160)
    outputs = onnxruntime.InferenceSession(path).run(["probabilities"], {"images": np.zeros((1, 3, 96, 160), "f")})
    assert outputs[0].shape[1] == 6


def test_a_plain_export_has_yolov5s_output(quick):
    best = cli.run("train", epochs=1, **quick | {"cfg": "yolov5n.yaml"}).best
    session = onnxruntime.InferenceSession(cli.run("export", weights=best, opset=12))
    assert session.run(None, {"images": np.zeros((1, 3, 640, 640), "f")})[0].shape == (1, 25200, 8)
    assert session.get_modelmeta().custom_metadata_map["names"] == "{0: 'a', 1: 'b', 2: 'c'}"


def test_an_export_that_differs_from_torch_is_not_kept(best, monkeypatch):
    faithful = export._Exported.forward
    monkeypatch.setattr(export._Exported, "forward", lambda self, images, *rest: faithful(self, images.flip(3), *rest))
    with pytest.raises(UserError, match="differs from torch"):
        cli.run("export", weights=best)
    assert list(Path().glob("*.onnx")) == []


def test_unusable_weights_are_explained(best):
    contents = torch.load(best)
    contents["card"]["format_version"] = 99
    torch.save(contents, "newer.pt")
    torch.save({"conv.weight": torch.zeros(1)}, "other.pt")
    replace(load_checkpoint(best), weights={}).save(Path("hollow.pt"))
    Path("half.pt").write_bytes(best.read_bytes()[:9999])
    Path("text.onnx").write_text("hello")
    faults = {"newer.pt": "Upgrade", "other.pt": "no YOLOv5", "half.pt": "part of", "text.onnx": "no ONNX model"}
    for name, fault in (faults | {"hollow.pt": "not loaded", "gone.onnx": "not exist", "a.engine": r"\.onnx"}).items():
        with pytest.raises(UserError, match=f"{name}.*{fault}"):
            Detector(name)
