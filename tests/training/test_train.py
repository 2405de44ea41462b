import csv
import re
import shutil
from pathlib import Path

import pytest
import torch
import yaml

from pgp import UserError, cli
from pgp.models.checkpoint import load_checkpoint
from pgp.training.objective import DetectionObjective

YOLOV5_COLUMNS = (
    "epoch train/box_loss train/obj_loss train/cls_loss metrics/precision metrics/recall metrics/mAP_0.5 "
    "metrics/mAP_0.5:0.95 val/box_loss val/obj_loss val/cls_loss x/lr0 x/lr1 x/lr2"
).split()


def as_arguments(flags):
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in flags.items()]


def history(folder):
    with Path(folder, "results.csv").open() as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def assert_same_ending(first, second):
    one, other = (load_checkpoint(Path(folder, "weights/last.pt")) for folder in (first, second))
    torch.testing.assert_close(one.weights, other.weights, rtol=0, atol=0)
    torch.testing.assert_close(one.training["live_weights"], other.training["live_weights"], rtol=0, atol=0)
    assert history(first) == history(second)


def test_a_run_learns_and_leaves_yolov5s_files(trained):
    rows = history(trained)
    assert list(rows[0])[:15] == [*YOLOV5_COLUMNS, "train/aux_loss"]
    assert float(rows[-1]["metrics/mAP_0.5"]) > 0.9
    assert float(rows[-1]["train/aux_loss"]) < 0
    expected = """weights/best.pt weights/last.pt weights/best.onnx opt.yaml hyp.yaml results.png labels.jpg
        train_batch2.jpg val_batch0_labels.jpg val_batch0_pred.jpg confusion_matrix.png PR_curve.png F1_curve.png"""
    assert [name for name in expected.split() if not (trained / name).is_file()] == []


@pytest.mark.parametrize("name", ["best.pt", "last.pt"])
def test_checkpoints_hold_only_tensors_and_plain_values(trained, name):
    assert torch.serialization.get_unsafe_globals_in_checkpoint(trained / "weights" / name) == []
    assert torch.load(trained / "weights" / name, weights_only=True)["card"]["format_version"] == 1


def test_a_killed_and_resumed_run_ends_where_an_unbroken_one_does(quick, script):
    flags = quick | {"epochs": 12, "device": "cpu"}
    process = script("train.py", *as_arguments(flags), "--name", "killed", wait=False)
    next(line for line in process.stdout if line.startswith("Epoch 2/"))
    process.kill()
    process.communicate()
    assert 1 < len(history("runs/train/killed")) < 12
    cli.run("train", resume=True)
    assert_same_ending("runs/train/killed", cli.run("train", **flags).path)


def test_resume_is_exact_with_sgd_and_accumulation(quick):
    Path("hyp.yaml").write_text("extends: hyp.scratch-med.yaml\nwarmup_steps: 1\nwarmup_epochs: 0")
    flags = quick | {"epochs": 3, "hyp": "hyp.yaml", "batch_size": 3, "device": "cpu", "save_period": 1}
    unbroken = cli.run("train", **flags).path
    shutil.copytree(unbroken, "copy")
    cli.run("train", resume="copy/weights/epoch0.pt")
    assert_same_ending("copy", unbroken)


def test_resume_honours_or_refuses_each_flag(quick):
    folder = cli.run("train", epochs=1, **quick).path
    with pytest.raises(UserError, match="--imgsz 96 cannot change a run that began with 64"):
        cli.run("train", resume=True, img=96)
    with pytest.raises(UserError, match=r"Resume from last\.pt"):
        cli.run("train", resume=folder / "weights/best.pt")
    with pytest.raises(UserError, match="its own folder"):
        cli.run("train", resume=folder, name="other")
    own_export = cli.run("export", weights=folder / "weights/best.pt", dynamic=True).read_bytes()
    cli.run("train", resume=True)
    assert (folder / "weights/best.onnx").read_bytes() == own_export
    (folder / "weights/best.onnx").unlink()
    cli.run("train", resume=True, **quick)
    assert len(history(folder)) == 1 and (folder / "weights/best.onnx").is_file()
    cli.run("train", resume=True, epochs=3)
    assert [row["epoch"] for row in history(folder)] == ["0", "1", "2"]


def test_early_stopping_keeps_the_best_and_can_be_resumed(quick, monkeypatch):
    scores = iter([0.1, 0.5, 0.4, 0.3, 0.2])
    monkeypatch.setattr("pgp.training.command.validate", lambda *_: {"fitness": next(scores)})
    folder = cli.run("train", epochs=9, patience=2, save_period=1, **quick)
    assert len(history(folder.path)) == 4
    best, second = (load_checkpoint(folder.best.with_name(name)).weights for name in ("best.pt", "epoch1.pt"))
    torch.testing.assert_close(best, second)
    assert len(history(cli.run("train", resume=True, patience=3).path)) == 5


def test_a_loss_that_is_not_finite_stops_the_run_and_is_named(quick, monkeypatch):
    losses = DetectionObjective.losses
    monkeypatch.setattr(DetectionObjective, "losses", lambda *a: (found := losses(*a)) | {"obj": found["obj"] / 0})
    with pytest.raises(UserError, match=r"the obj loss is no longer finite.*--noamp"):
        cli.run("train", epochs=1, **quick)


def test_a_gradient_that_is_not_finite_never_reaches_a_checkpoint(quick, monkeypatch):
    losses = DetectionObjective.losses
    monkeypatch.setattr(DetectionObjective, "losses", lambda *a: {"obj": (0 * losses(*a)["obj"]).sqrt()})
    with pytest.raises(UserError, match="the gradient is no longer finite"):
        cli.run("train", epochs=1, **quick | {"batch_size": 8})
    assert not list(Path().rglob("*.pt"))


def test_frozen_layers_keep_their_weights(quick):
    start = cli.run("train", epochs=1, **quick).best
    tuned = cli.run("train", epochs=2, freeze=10, noamp=True, **quick | {"cfg": "", "weights": start})
    before, after = load_checkpoint(start).weights, load_checkpoint(tuned.best).weights
    assert torch.equal(before["model.9.cv1.conv.weight"], after["model.9.cv1.conv.weight"])
    assert not torch.equal(before["model.10.conv.weight"], after["model.10.conv.weight"])
    assert tuned.trainer.objective.dtype is None


@pytest.mark.parametrize("cfg", ["yolov5n.yaml", "pgp-yolov5n.yaml"])
def test_one_class_trains_and_overlapping_splits_are_reported(tiny_set, cfg, caplog):
    data = tiny_set(dict.fromkeys("abc", "0 0.5 0.5 0.3 0.3"), names=["$pill_{"])
    folder = cli.run("train", data=data, cfg=cfg, weights="", imgsz=60, epochs=1, batch=-1)
    assert folder.blank.card.imgsz == [64, 64]
    assert yaml.safe_load((folder.path / "opt.yaml").read_text())["batch_size"] == 16
    assert "3 validation photos are training photos too" in caplog.text


def test_two_processes_train_with_equal_weights(quick, script):
    Path("ranks.py").write_text(
        "import os, torch, train\n"
        f"trainer = train.run(**{quick | {'data': str(quick['data']), 'epochs': 2, 'device': 'cpu'}}).trainer\n"
        "torch.save([p.data for p in trainer.objective.parameters()], f'rank{os.environ[\"RANK\"]}.pt')\n"
    )
    done = script("-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", "ranks.py")
    assert done.returncode == 0, done.stderr
    torch.testing.assert_close(torch.load("rank0.pt"), torch.load("rank1.pt"), rtol=0, atol=0)
    assert [path.name for path in Path("runs/train").iterdir()] == ["exp"]
    assert len(re.findall("^Epoch", done.stdout, re.MULTILINE)) == len(history("runs/train/exp")) == 2


def test_one_failing_process_ends_the_others(quick, script):
    (quick["data"] / "data.yaml").write_text("train: images\nval: nowhere\nnames: [a, b, c]")  # only rank 0 reads val
    launch = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", "-m", "pgp", "train"]
    done = script(*launch, *as_arguments(quick | {"device": "cpu"}))
    assert done.returncode != 0 and "nowhere" in done.stderr
