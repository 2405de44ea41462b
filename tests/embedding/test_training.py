import shutil
from functools import partial
from pathlib import Path

import pytest
import torch

from pgp import Detector, UserError, cli
from pgp.embedding.network import Architecture, load_embedder_checkpoint


@pytest.fixture
def flags(epillid):
    return {"data": epillid, "backbone": "test_resnet", "weights": "", "imgsz": 32, "batch_size": 8, "device": "cpu"}


@pytest.mark.parametrize(
    ("loss", "pooling"), [("plain", "average"), ("metric", "average"), ("metric", "cbp"), ("metric", "bcnn")]
)
def test_each_of_the_papers_models_learns(flags, loss, pooling, monkeypatch):
    monkeypatch.setattr("pgp.embedding.training.Architecture", partial(Architecture, channels=32, hidden=64, width=64))
    folder = cli.run("train-embedder", epochs=16, lr0=0.005, loss=loss, pooling=pooling, noval=True, **flags)
    first, *_, last = (row["train/softmax_loss"] for row in folder.trainer.history)
    scores = cli.run("val-embedder", data=flags["data"], weights=folder.best, fold=0)
    assert last < 0.85 * first
    assert scores["both sides, 14 types"].map >= 0.5  # chance is 0.23


def test_resuming_is_exact_and_refuses_another_model(flags):
    unbroken = cli.run("train-embedder", epochs=2, save_period=1, **flags)
    shutil.copytree(unbroken.path, "copy")
    resumed = cli.run("train-embedder", resume="copy/weights/epoch0.pt")
    one, other = (load_embedder_checkpoint(folder.last).weights for folder in (unbroken, resumed))
    torch.testing.assert_close(one, other, rtol=0, atol=0)
    assert torch.serialization.get_unsafe_globals_in_checkpoint(resumed.last) == []
    with pytest.raises(UserError, match="--pooling cbp cannot change a run"):
        cli.run("train-embedder", resume="copy", pooling="cbp")
    with pytest.raises(UserError, match="an embedder, where a detector is needed"):
        Detector(resumed.best)


def test_two_processes_train_with_equal_weights(flags, script):
    Path("ranks.py").write_text(
        "import os, torch; from pgp import cli\n"
        f"trainer = cli.run('train-embedder', **{flags | {'data': str(flags['data']), 'epochs': 1}}).trainer\n"
        "torch.save([p.data for p in trainer.objective.parameters()], f'rank{os.environ[\"RANK\"]}.pt')\n"
    )
    done = script("-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", "ranks.py")
    assert done.returncode == 0, done.stderr
    torch.testing.assert_close(torch.load("rank0.pt"), torch.load("rank1.pt"), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"backbone": "resnet19"}, "timm has no model resnet19"),
        ({"backbone": "hf-hub:someone/model"}, "timm has no model"),
        ({"backbone": "vit_tiny_patch16_224"}, "cannot take --imgsz 32"),
        ({"fold": 4}, "--fold is 4"),
        ({"data": "nowhere"}, "holds no all_labels.csv"),
    ],
)
def test_mistakes_get_a_message(flags, mistake, message):
    with pytest.raises(UserError, match=message):
        cli.run("train-embedder", **flags | mistake)
    assert not Path("runs").exists()
