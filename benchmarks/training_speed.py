"""train.py with pgp-yolov5n against YOLOv5n: on cached images, on 12 MP photos, and to the peer's long-run mAP."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import yaml

from pgp import cli

from .side_by_side import absolute, compare, copies, ours, peer, peer_parser

CASES = ("cached", "large", "long")


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--data", type=absolute, required=True, help="a YOLO-format set's folder, such as palms")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        common = ["--weights", args.coco, "--noval", "--noplots", "--project", scratch, "--exist-ok"]
        our_run = ours("train.py", "--cfg", "pgp-yolov5n.yaml", "--name", "pgpnet", *common)
        peer_run = peer(args.peer, scratch, "-m", "yolov5.train", "--name", "YOLOv5n", *common)
        data = writable_copy(args.data, scratch / "data")
        small = ["--data", data, "--img", 416]

        if "cached" in args.cases:
            cached = [*small, "--epochs", 20, "--cache", "ram"]
            commands = {
                "pgpnet": [*our_run, *cached],
                "pgpnet --noamp": [*our_run, *cached, "--noamp"],
                "YOLOv5n": [*peer_run, *cached],
            }
            compare("Cached images, 20 epochs at 416 px", commands, args.repeats, scratch)

        if "large" in args.cases:
            large = ["--data", large_photo_set(args.photos, scratch / "large"), "--epochs", 5]
            commands = {"pgpnet": [*our_run, *large], "YOLOv5n": [*peer_run, *large]}
            compare("12 MP photos, 5 epochs at default flags", commands, args.repeats, scratch)

        if "long" in args.cases:
            commands = {"pgpnet": [*our_run, *small, "--epochs", 30], "YOLOv5n": [*peer_run, *small, "--epochs", 100]}
            compare("Our 30 epochs against the peer's 100, at 416 px", commands, args.repeats, scratch)
            for name in commands:
                with contextlib.redirect_stdout(io.StringIO()):
                    last = scratch / name / "weights/last.pt"
                    figures = cli.run("val", data=data, weights=last, img=416, project=scratch, noplots=True)
                print(f"  {name:24}mAP {100 * figures['mAP']:.1f}")


def writable_copy(data: Path, root: Path) -> Path:
    """The peer writes caches into a data set, and needs an absolute `path`."""
    shutil.copytree(data, root, copy_function=shutil.copyfile)
    for folder in (root, *root.rglob("*/")):
        folder.chmod(0o755)
    return describe(root, yaml.safe_load((root / "data.yaml").read_text()))


def large_photo_set(photos: Path, root: Path) -> Path:
    """Sixteen renamed copies of each photo, with a dummy box each."""
    (root / "labels").mkdir(parents=True)
    for photo in copies(photos, 16, root / "images"):
        (root / "labels" / f"{photo.stem}.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    return describe(root, {"train": "images", "val": "images", "names": ["pill"]})


def describe(root: Path, settings: dict[str, object]) -> Path:
    (root / "data.yaml").write_text(yaml.safe_dump(settings | {"path": str(root)}))
    return root / "data.yaml"


if __name__ == "__main__":
    main()
