import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import torch

from pgp import UserError
from pgp.configs import BUNDLED
from pgp.head.pill_head import PillHead
from pgp.models import download
from pgp.models.checkpoint import load_checkpoint
from pgp.training.options import TrainOptions
from pgp.training.recipe import load_recipe
from pgp.training.start import starting_model


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A folder that stands in for YOLOv5's release page."""
    (folder := tmp_path / "release").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "RELEASE", f"http://127.0.0.1:{server.server_port}")
        yield folder
        server.shutdown()


def start(**flags):
    return starting_model(TrainOptions(data="unused", **flags), load_recipe("hyp.pills.yaml"), classes=3)[1]


def test_the_matching_checkpoint_is_downloaded_once(release, trained, caplog):
    caplog.set_level("INFO", "pgp")
    shutil.copy(trained / "weights/best.pt", release / "yolov5n.pt")
    expected = load_checkpoint(release / "yolov5n.pt").weights["model.0.conv.weight"]
    for _ in range(2):
        assert torch.equal(start(cfg="pgp-yolov5n.yaml").state_dict()["model.0.conv.weight"], expected)
    assert caplog.text.count("Downloading") == 1


@pytest.mark.parametrize("served", [None, "<html>Please log in</html>"])
def test_a_failed_download_is_said_loudly_and_not_kept(release, served, caplog):
    if served:
        (release / "yolov5s.pt").write_text(served)
    assert isinstance(start().head, PillHead)
    assert "TRAINING FROM SCRATCH" in caplog.text
    assert list(Path("cache").rglob("*.pt")) == []


def test_weights_alone_give_the_architecture(shared):
    model = start(weights=str(shared / "yolov5/yolov5n.pt"))
    assert (model.head.classes, model.head.anchors[0, 0].tolist()) == (3, [10 / 8, 13 / 8])


def test_missing_weights_are_an_error_and_no_silent_start_from_scratch():
    with pytest.raises(UserError, match=r"mine\.pt does not exist"):
        start(weights="mine.pt")


def recipe(text):
    Path("hyp.yaml").write_text(text)
    return load_recipe("hyp.yaml")


def test_a_partial_recipe_changes_only_its_keys():
    assert vars(recipe("LR0: 1e-3\noptimizer: adamw")) == vars(load_recipe("hyp.pills.yaml")) | {"lr0": 0.001}


def test_learning_rates_stay_with_their_optimiser():
    trimmed = recipe((BUNDLED / "hyps/hyp.scratch-low.yaml").read_text().replace("iou_t", "#"))
    for hyp in (load_recipe("hyp.scratch-high.yaml"), trimmed, load_recipe({}, "SGD")):
        assert (hyp.optimizer, hyp.lr0) == ("SGD", 0.01)


@pytest.mark.parametrize(
    ("text", "fault"),
    [("mosiac: 1", "Did you mean mosaic"), ("lr0: 0,01", "must be a number"), ("fliplr: 50", "from 0 to 1")],
)
def test_a_faulty_recipe_is_explained(text, fault):
    with pytest.raises(UserError, match=rf"hyp\.yaml.*{fault}"):
        recipe(text)
