import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parents[1]


def test_the_wheel_is_one_whole_package_that_another_yolov5_does_not_disturb():
    with zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory="dist", versions=["standard"]))) as wheel:
        wheel.extractall("site")
    assert [path.name for path in Path("site").iterdir() if path.suffix != ".dist-info"] == ["pgp"]
    for part in ("weights/embedder.onnx", "data/models/yolov5s.yaml", "web/page/index.html"):
        assert Path("site/pgp", part).is_file()
    Path("site/yolov5.py").write_text("raise ImportError('the other yolov5')")
    code = "from pgp import cli, __file__; import pgp.training.command; print(__file__); exit(cli.main(['demo']))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": "site"}, capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.startswith(str(Path("site").resolve())), done.stderr
