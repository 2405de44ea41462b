from pathlib import Path

import pytest
import torch

from pgp import cli
from pgp.head.calibration import Calibration
from pgp.models.checkpoint import load_checkpoint


def test_a_known_distortion_is_undone():
    torch.manual_seed(0)
    evidence, honest = 2 * torch.randn(20_000), 2 * torch.randn(20_000, 5)
    truth = torch.multinomial(honest.softmax(1), 1)[:, 0].masked_fill(torch.rand(20_000) > evidence.sigmoid(), -1)
    distorted = (evidence / 2 - 1).sigmoid(), 3 * honest, honest / 2
    calibration = Calibration()
    calibration.fit(*distorted, truth)
    expected = evidence.sigmoid(), honest.softmax(1), honest.softmax(1)
    torch.testing.assert_close(calibration(*distorted), expected, atol=0.03, rtol=0)


def test_photos_without_a_mistake_do_not_give_certainty():
    logits, calibration = torch.tensor([[2.0, 0]] * 300), Calibration()
    calibration.fit(torch.full((300,), 0.8), logits, logits, torch.zeros(300, dtype=torch.long))
    exists, names, _ = calibration(torch.tensor([0.8]), logits[:1], logits[:1])
    assert 0.95 < (exists * names[0, 0]).item() < 0.999


def test_training_calibrates_best_but_not_last_and_only_once(demo, trained, monkeypatch):
    monkeypatch.setattr("pgp.training.calibrate.LEAST_PILLS", 50)
    load_checkpoint(trained / "weights/last.pt").save(last := Path("run/weights/last.pt"))
    scores = []
    for _ in range(2):
        best = cli.run("train", resume=last, noplots=True).best
        scores.append(cli.run("val", data=demo, weights=best.with_suffix(".onnx"), noplots=True)["ECE"])
        best.with_suffix(".onnx").unlink()  # as if killed just before the export
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
    assert scores[0] < cli.run("val", data=demo, weights=last, noplots=True)["ECE"]
