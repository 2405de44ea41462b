"""These run only where there is a GPU."""

import numpy as np
import pytest
import torch

from pgp import Detector, cli

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
mps = pytest.mark.skipif(not torch.backends.mps.is_available(), reason="needs MPS")
GPUS = [pytest.param("0", marks=cuda), pytest.param("mps", marks=mps)]


@pytest.mark.parametrize("device", GPUS)
def test_training_learns_and_the_result_runs_on_a_cpu(demo, device):
    flags = {"cfg": "pgp-yolov5n.yaml", "weights": "", "imgsz": 192, "epochs": 40, "batch": 8, "noval": True}
    best = cli.run("train", data=demo, device=device, noplots=True, **flags).best
    assert cli.run("val", data=demo, weights=best, device="cpu", noplots=True)["AP50"] > 0.9


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_finds_the_pills_that_a_cpu_does(demo, trained, device, half):
    photo, best = demo / "images/val/val000.jpg", trained / "weights/best.pt"
    expected, found = Detector(best, device="cpu")(photo), Detector(best, device=device, half=half)(photo)
    assert found.counts == expected.counts
    np.testing.assert_allclose(np.sort(found.xyxy[:, :4], 0), np.sort(expected.xyxy[:, :4], 0), atol=3)


@cuda
def test_fp16_with_loss_scaling_resumes(quick, monkeypatch):
    monkeypatch.setattr("pgp.training.command.half_precision", lambda *_, **__: torch.float16)
    assert cli.run("train", device=0, epochs=2, **quick).trainer.scaler.is_enabled()
    assert len(cli.run("train", resume=True, epochs=3).trainer.history) == 3


@cuda
def test_the_batch_size_is_fitted(quick, demo):
    assert (
        cli.run("train", device=0, epochs=1, **quick | {"data": demo, "batch_size": -1}).trainer.options.batch_size
        == 24
    )


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA devices")
def test_two_gpus(demo, script):
    launch = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", "-m", "pgp", "train"]
    done = script(*launch, "--data", demo, "--cfg=pgp-yolov5n.yaml", "--weights=", "--epochs=2", "--device=0,1")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("device", GPUS)
def test_an_embedder_trains_and_scores_as_on_a_cpu(epillid, device):
    flags = {"backbone": "test_resnet", "weights": "", "imgsz": 32, "batch_size": 8, "epochs": 3, "pooling": "cbp"}
    best = cli.run("train-embedder", data=epillid, device=device, **flags).best
    on_cpu, on_gpu = (cli.run("val-embedder", data=epillid, weights=best, device=name) for name in ("cpu", device))
    assert on_gpu["one side, 14 types"].map == pytest.approx(on_cpu["one side, 14 types"].map, abs=0.2)
