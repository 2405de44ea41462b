import os
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import timm
import torch
import yaml

from pgp import cli
from pgp.datasets.config import load_data_config
from pgp.datasets.demo import draw_demo_set
from pgp.photos import write_photo

pytest_plugins = ["tests.drawn_pills"]

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("PGP_SHARED", ROOT.parent / "shared")).resolve()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder and cache, and may connect to nothing but loopback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **keywords):
        assert host in ("127.0.0.1", "localhost"), f"tried to reach {host}"
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real photos and annotations: set PGP_SHARED")
    return SHARED / "data"


@pytest.fixture(scope="session")
def script():
    """Run Python in a process of its own, as a user would. A first argument such as `train.py` is the project's."""

    def run(first, *arguments, wait=True):
        command = [sys.executable, str(ROOT / first) if (ROOT / first).is_file() else first, *map(str, arguments)]
        options = {"text": True, "encoding": "utf-8", "env": os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}}
        if wait:
            return subprocess.run(command, capture_output=True, timeout=300, **options)
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of the drawn data set."""
    root, config = tmp_path_factory.mktemp("data") / "demo", load_data_config("demo.yaml")
    draw_demo_set(root, config.names)
    settings = {"train": "images/train", "val": "images/val", "prescriptions": "prescriptions.json"}
    (root / "data.yaml").write_text(yaml.safe_dump(settings | {"names": config.names}))
    return root


@pytest.fixture(scope="session")
def trained(demo, tmp_path_factory):
    """The folder of one real training run, good enough to find and name the demo's pills."""
    project = tmp_path_factory.mktemp("runs")
    options = {"cfg": "pgp-yolov5n.yaml", "weights": "", "imgsz": 192, "epochs": 40, "batch_size": 8, "noval": True}
    return cli.run("train", data=demo, project=project, device="cpu", **options).path


@pytest.fixture(scope="session")
def weights(trained):
    return trained / "weights/best.onnx"


@pytest.fixture
def tiny_set(tmp_path):
    """Make a YOLO-format set of noise from {stem: label text}, with one folder for both splits."""

    def make(labels, names=("a", "b")):
        root, rng = tmp_path / "set", np.random.default_rng(0)
        (root / "labels").mkdir(parents=True)
        for stem, text in labels.items():
            write_photo(root / f"images/{stem}.jpg", rng.integers(0, 255, (80, 100, 3), np.uint8))
            if text is not None:
                (root / f"labels/{stem}.txt").write_text(text)
        (root / "data.yaml").write_text(yaml.safe_dump({"train": "images", "val": "images", "names": list(names)}))
        return root

    return make


@pytest.fixture
def quick(tiny_set):
    """Flags for a training run of a second or two."""
    rows = "0 0.3 0.3 0.2 0.25\n1 0.7 0.6 0.3 0.3\n2 0.2 0.8 0.2 0.2\n"
    data = tiny_set({f"photo{index}": rows for index in range(7)} | {"empty": ""}, names=("a", "b", "c"))
    model = {"cfg": "pgp-yolov5n.yaml", "weights": "", "imgsz": 64}
    return {"data": data, **model, "batch_size": 4, "noplots": True, "opinion_steps": 0}


@pytest.fixture(scope="session")
def epillid(tmp_path_factory):
    """A drawn set in ePillID's layout: 14 types, of which ten have consumer images, two in each fold."""
    root, rows, folds = tmp_path_factory.mktemp("download") / "ePillID_data", [], [[] for _ in range(5)]
    for number in range(14):
        rng = np.random.default_rng(number)
        colour, references = rng.integers(40, 255, 3), "fcn_mix_weight/dr_224" if number < 11 else "segmented"
        for index in range(5 if number < 10 else 2):
            is_front, pixels = index % 2 == 0, np.zeros((224, 224, 3), np.uint8)
            cv2.ellipse(pixels, (112, 112), (105, 40 + 5 * number), 0, 0, 360, (colour - 3 * index).tolist(), -1)
            cv2.putText(pixels, str(number) * is_front, (85, 130), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (20, 20, 20), 3)
            path = f"{references if index < 2 else 'fcn_mix_weight/dc_224'}/{number:05}-01_{index}.jpg"
            write_photo(root / "classification_data" / path, pixels)
            rows.append(f"{index < 2},{is_front},{path},type{number:02}\n")
            folds[number % 5] += rows[-1:] * (index >= 2)
    (root / "folds/a/base").mkdir(parents=True)
    tables = {"all_labels.csv": rows} | {f"folds/a/base/a_5folds_{n}.csv": fold for n, fold in enumerate(folds)}
    for name, lines in tables.items():
        (root / name).write_text("is_ref,is_front,image_path,label\n" + "".join(lines))
    return root


@pytest.fixture
def no_hub(monkeypatch):
    """timm's `pretrained` weights are those of seed 7."""
    create = timm.create_model

    def seeded(name, pretrained=False, **options):
        with torch.random.fork_rng():
            torch.manual_seed(7 if pretrained else 8)
            return create(name, **options)

    monkeypatch.setattr(timm, "create_model", seeded)
