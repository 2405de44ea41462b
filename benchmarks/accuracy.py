"""Train each model with each seed on one data set, and score last.pt on `val`. It can be stopped and run again."""

import argparse
import contextlib
import statistics
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pgp import cli
from pgp.training.options import TrainOptions

Figures = Mapping[str, float]

_PERCENTAGES = ("mAP", "AP50", "mAP_by_appearance", "named_right", "named_right_by_appearance")
HEADER = (
    "| Model | mAP | AP50 | mAP by appearance | Named right | By appearance | Errors removed | ECE | mAP by seed |\n"
    + "|---" * 9
    + "|"
)


@dataclass(frozen=True)
class Protocol:
    data: str
    coco: str
    img: int
    epochs: int
    project: Path
    hyp: str = str(TrainOptions.hyp)

    def train(self, cfg: str, seed: int) -> Path:
        name = f"{Path(cfg).stem}-{Path(self.hyp).stem}-{self.epochs}-epochs-seed-{seed}"
        last = self.project / name / "weights/last.pt"
        flags = {"weights": self.coco, "img": self.img, "epochs": self.epochs, "hyp": self.hyp, "noval": True}
        # No figure here needs the crop opinion. Saying so again would make a finished run calibrate and export anew.
        flags |= {"resume": last} if last.exists() else {"opinion_steps": 0}
        self._run("train", name=name, cfg=cfg, seed=seed, **flags)
        return last

    def score(self, last: Path) -> Figures:
        return self._run("val", name=f"{last.parents[1].name}/val", weights=last, save_txt=True, save_conf=True)

    def _run(self, verb: str, **flags: object) -> Figures:
        with contextlib.redirect_stdout(sys.stderr):  # standard output is for the table
            return cli.run(verb, data=self.data, project=self.project, exist_ok=True, noplots=True, **flags)


def print_row(title: str, runs: Sequence[Figures]) -> None:
    """The means over the runs."""
    mean = {name: statistics.mean(run[name] for run in runs) for name in (*_PERCENTAGES, "ECE")}
    errors, before = 1 - mean["named_right"], 1 - mean["named_right_by_appearance"]
    cells = [
        title,
        *(f"{100 * mean[name]:.1f}" for name in _PERCENTAGES),
        f"{1 - errors / before:.0%}" if before else "",
        f"{mean['ECE']:.3f}",
        ", ".join(f"{100 * run['mAP']:.1f}" for run in runs),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def protocol_parser(description: str | None, seeds: list[int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", required=True)
    parser.add_argument("--coco", required=True, help="YOLOv5's yolov5n.pt, or '' to start from scratch")
    parser.add_argument("--img", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=seeds)
    parser.add_argument("--project", type=Path, required=True, help="where this data set's runs are kept")
    return parser


def main() -> None:
    parser = protocol_parser(__doc__, seeds=[0, 1, 2])
    parser.add_argument("--cfg", nargs="+", default=["pgp-yolov5n.yaml", "yolov5n.yaml"])
    parser.add_argument("--hyp", default=Protocol.hyp)
    args = parser.parse_args()
    protocol = Protocol(args.data, args.coco, args.img, args.epochs, args.project, args.hyp)
    print(HEADER)
    for cfg in args.cfg:
        print_row(cfg, [protocol.score(protocol.train(cfg, seed)) for seed in args.seeds])


if __name__ == "__main__":
    main()
