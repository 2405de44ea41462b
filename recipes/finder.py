"""Make weights/finder.onnx: compose scenes, train on them in stages, and export. Run it again to resume."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from pgp.configs import BUNDLED
from pgp.files import write_text

from .finder_sources import prepare, prepare_held_out


class Stage(NamedTuple):
    """Each has new scenes, and goes on from the weights of the one before."""

    cfg: str
    imgsz: int
    scenes: int
    epochs: int
    batch_size: int
    first_rate: float
    last_rate: float


STAGES = (
    Stage("finder-proposer.yaml", imgsz=320, scenes=30_000, epochs=4, batch_size=16, first_rate=12e-4, last_rate=8e-4),
    Stage("finder.yaml", imgsz=512, scenes=12_000, epochs=2, batch_size=8, first_rate=7e-4, last_rate=4e-4),
    Stage("finder.yaml", imgsz=448, scenes=14_000, epochs=4, batch_size=8, first_rate=6e-4, last_rate=1e-5),
)
EXPORT = ("--img", 640, "--conf-thres", 0.45, "--look-closer", "--half")


def pgpnet(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pgp", *map(str, arguments)], check=True)


def train(number: int, stage: Stage, sources: list[Path], work: Path, start: Path | None) -> Path:
    name = f"stage{number}"
    scenes, run, hyp = work / "scenes" / name, work / "runs" / name, work / f"hyp.{name}.yaml"
    if (run / "weights/best.onnx").exists():
        return run / "weights/best.pt"
    if not (scenes / "data.yaml").exists():
        shutil.rmtree(scenes, ignore_errors=True)
        flags = ("--scenes", stage.scenes, "--img", stage.imgsz, "--seed", number)
        pgpnet("compose", "--source", *sources, "--single-cls", *flags, "--project", scenes.parent, "--name", name)
    if (run / "weights/last.pt").exists():
        pgpnet("train", "--resume", run / "weights/last.pt")
        return run / "weights/best.pt"
    rates = f"lr0: {stage.first_rate:f}\nlrf: {stage.last_rate / stage.first_rate:f}\n"
    write_text(hyp, f"extends: {BUNDLED / 'hyps/hyp.finder.yaml'}\n{rates}")
    pgpnet(
        *("train", "--data", scenes, "--hyp", hyp, "--cfg", stage.cfg, *(("--weights", start) if start else ())),
        *("--img", stage.imgsz, "--epochs", stage.epochs, "--batch-size", stage.batch_size, "--seed", number),
        *(
            "--freeze",
            1,
            "--noautoanchor",
            "--noval",
            "--noplots",
            "--project",
            run.parent,
            "--name",
            name,
            "--exist-ok",
        ),
    )
    return run / "weights/best.pt"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the sets that the model card lists")
    parser.add_argument("--work", type=Path, required=True, help="where scenes, runs and finder.onnx are written")
    args = parser.parse_args()
    sources, weights = prepare(args.data, args.work / "sources"), None
    prepare_held_out(args.data, args.work / "sources")
    for number, stage in enumerate(STAGES, 1):
        weights = train(number, stage, sources, args.work, weights)
    assert weights is not None
    pgpnet("export", "--weights", shutil.copyfile(weights, args.work / "finder.pt"), *EXPORT)


if __name__ == "__main__":
    main()
