import shutil
from pathlib import Path

import pytest
import torch

from pgp import cli
from pgp.configs import find_config, read_extended
from pgp.datasets.config import load_data_config
from pgp.datasets.photo_set import PhotoSet
from pgp.datasets.splits import read_split
from pgp.head.padding import Padding
from pgp.head.pill_head import Nodes
from pgp.models.build import build_model
from pgp.models.checkpoint import load_checkpoint
from pgp.training.calibrate import Candidates, calibrate, find_candidates


@pytest.mark.parametrize("sizes_tell", [True, False])
def test_sizes_are_trusted_only_if_they_tell_look_alikes_apart(sizes_tell):
    """Each photo has drug 0, which is plain to see, and one of the twins 1 and 2, of which 2 is said to be larger."""
    torch.manual_seed(0)
    head, photos = build_model(read_extended(find_config("pgp-yolov5n.yaml")), 3, "test").head, 200
    head.fusion.priors.log_size[2], head.fusion.priors.size_component[:] = 0.5, 0
    truth = torch.stack([torch.zeros(photos), torch.randint(1, 3, (photos,))], 1).flatten().long()
    logits = torch.tensor([[9.0, 0, 0], [0, 9, 9]]).repeat(photos, 1) + 0.1 * torch.randn(2 * photos, 3)
    is_large = truth == 2 if sizes_tell else (truth > 0) & (torch.rand(2 * photos) < 0.5)
    boxes = 30 * (0.5 * is_large + 0.05 * torch.randn(2 * photos)).exp()[:, None] * torch.tensor([0, 0, 1, 1])
    features, sure = torch.zeros(2 * photos, head.config.features), torch.full((2 * photos,), 0.9)
    nodes, padding = Nodes(features, logits, boxes, sure, sure > 0), Padding(torch.arange(2 * photos) // 2, photos)

    calibrate(head, Candidates(nodes, padding, truth))
    _, names, _ = head.calibration(sure, head.reason(nodes, padding)[0], logits)
    belief_in_truth = names[truth > 0].gather(1, truth[truth > 0, None]).mean().item()
    assert belief_in_truth == pytest.approx(1 if sizes_tell else 0.5, abs=0.05)


def test_a_model_that_sees_pills_everywhere_costs_no_more_than_the_labels(demo):
    model = build_model(read_extended(find_config("pgp-yolov5n.yaml")), 6, "test").eval()
    for conv in model.head.m:
        conv.bias.data.zero_()
    photos = PhotoSet(read_split(load_data_config(str(demo)), "val"), "val", 128, "none")
    assert len(find_candidates(model, photos, 8).truth) == 2 * len(photos.box_sizes()) + 8 * len(photos)


def test_a_run_ends_calibrated_without_the_validation_photos_and_alike_after_a_kill(demo, trained, monkeypatch):
    monkeypatch.setattr("pgp.datasets.holdout._MOST_SHARE", 0.2)
    for module in ("pgp.datasets.holdout", "pgp.training.calibrate"):
        monkeypatch.setattr(f"{module}.LEAST_PILLS", 50)
    flags = {"data": shutil.copytree(demo, "demo"), "img": 192, "noplots": True}
    folder = cli.run("train", weights=trained / "weights/best.pt", epochs=1, **flags)
    first = load_checkpoint(folder.last)
    assert first.training["photos"] < 96
    assert first.model().head.calibration.shifts.all()
    torch.testing.assert_close(load_checkpoint(folder.best).weights, first.weights)

    folder.best.with_suffix(".onnx").unlink()  # as if killed just before the export
    for label in Path().glob("demo/labels/val/*1.txt"):
        label.write_text("")
    cli.run("train", resume=folder.last)
    torch.testing.assert_close(load_checkpoint(folder.last).weights, first.weights)
    assert cli.run("val", data=demo, weights=folder.best.with_suffix(".onnx"), noplots=True)["ECE"] < 0.1
