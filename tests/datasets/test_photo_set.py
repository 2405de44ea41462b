from pathlib import Path

import numpy as np
import pytest
import torch

from pgp import machine
from pgp.datasets.batches import TrainingBatches
from pgp.datasets.config import load_data_config
from pgp.datasets.photo_set import PhotoSet
from pgp.datasets.splits import read_split
from pgp.photos import write_photo
from pgp.training.recipe import load_recipe

ROW = "0 0.5 0.5 0.2 0.2"


def photo_set(root, cache="auto"):
    return PhotoSet(read_split(load_data_config(str(root)), "train"), "train", 64, cache)


def test_slight_overshoot_is_clipped_and_gross_errors_are_listed(tiny_set, caplog):
    root = tiny_set({"slight": "0 0.91 0.5 0.2 0.2", "gross": "0 1 1 0.5 0.5", "cut": ROW})
    (root / "images/cut.jpg").write_bytes((root / "images/cut.jpg").read_bytes()[:2000])
    caplog.set_level("INFO", "pgp")
    photos = photo_set(root)
    photos.list_left_out(Path())
    np.testing.assert_allclose([example.photo.boxes for example in photos.examples], [[[81, 32, 100, 48]]])
    assert "1 boxes clipped" in caplog.text
    assert [line.split(".jpg")[0][-3:] for line in Path("left_out_train.txt").read_text().splitlines()] == [
        "cut",
        "oss",
    ]


@pytest.mark.parametrize("cache", ["ram", "disk"])
def test_a_cache_changes_nothing_and_never_touches_the_data_set(tiny_set, cache):
    root = tiny_set({"a": ROW})
    before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    assert np.array_equal(photo_set(root, cache).pixels(0), photo_set(root, "none").pixels(0))
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before
    write_photo(root / "images/a.jpg", np.zeros((80, 100, 3), np.uint8))
    assert not photo_set(root, cache).pixels(0).any()


def test_the_cache_takes_half_of_the_free_memory_at_most(tiny_set, monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: 4 * 64 * 64 * 3)
    photos = photo_set(tiny_set(dict.fromkeys("abcde", ROW)))
    assert sum(example.cached is not None for example in photos.examples) == 2
    assert photos.pixels(4).shape == (51, 64, 3)


def test_container_limits_are_respected(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    (tmp_path / "cpu.max").write_text("100000 100000\n")
    (tmp_path / "memory.max").write_text("5000000000\n")
    assert machine.cores() == 1
    assert machine.free_memory() < 5e9
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert machine.cores() == 3


def test_processes_of_torchrun_share_the_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    assert machine.cores() == 4


def test_batches_do_not_depend_on_who_makes_them(tiny_set):
    photos, hyp = photo_set(tiny_set(dict.fromkeys("abcde", ROW))), load_recipe("hyp.pills.yaml")
    alone = list(TrainingBatches(photos, hyp, 4, seed=1).epoch(3))
    forked = list(TrainingBatches(photos, hyp, 4, seed=1, workers=2, on_gpu=True).epoch(3))
    torch.testing.assert_close(alone, forked, rtol=0, atol=0)
    assert [len(batch.images) for batch in alone] == [3, 2]
    for batch in alone:  # one pill a photo, so no two may share a source
        assert len(batch.targets.source.unique()) == len(batch.targets.source)
