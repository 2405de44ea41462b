"""Train each model with each seed on one data set, with the default recipe, and score last.pt on `val`.

Run it again to go on where it stopped.
"""

import argparse
import contextlib
import io
import statistics
from pathlib import Path

from pgp import cli

FIGURES = ("mAP", "AP50", "named_right", "named_right_by_appearance")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--coco", required=True, help="YOLOv5's yolov5n.pt, or '' to start from scratch")
    parser.add_argument("--img", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--cfg", nargs="+", default=["pgp-yolov5n.yaml", "yolov5n.yaml"])
    parser.add_argument("--hyp", default="hyp.pills.yaml")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--project", type=Path, required=True, help="where this data set's runs are kept")
    args = parser.parse_args()
    for cfg in args.cfg:
        with contextlib.redirect_stdout(io.StringIO()):
            runs = [train_and_score(args, cfg, seed) for seed in args.seeds]
        means = "  ".join(f"{name} {100 * statistics.mean(run[name] for run in runs):.1f}" for name in FIGURES)
        by_seed = ", ".join(f"{100 * run['mAP']:.1f}" for run in runs)
        print(f"{args.data}  {cfg}  {args.epochs} epochs  {means}  (mAP by seed: {by_seed})", flush=True)


def train_and_score(args: argparse.Namespace, cfg: str, seed: int) -> dict[str, float]:
    name = f"{Path(cfg).stem}-{Path(args.hyp).stem}-{args.epochs}-epochs-seed-{seed}"
    last = args.project / name / "weights/last.pt"
    flags = {"data": args.data, "project": args.project, "exist_ok": True, "noplots": True}
    recipe = {"cfg": cfg, "hyp": args.hyp, "weights": args.coco, "img": args.img, "epochs": args.epochs, "seed": seed}
    cli.run("train", name=name, noval=True, resume=last if last.exists() else None, **recipe, **flags)
    return cli.run("val", name=f"{name}/val", weights=last, save_txt=True, save_conf=True, **flags)


if __name__ == "__main__":
    main()
