"""train.py with pgp-yolov5n against YOLOv5n: on cached images, on 12 MP photos, and to the peer's long-run mAP."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import yaml

from pgp import cli

from .side_by_side import Command, absolute, compare, copies, ours, peer, peer_parser

CASES = ("cached", "large", "long")


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--data", type=absolute, required=True, help="a YOLO-format set's folder, such as palms")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        common = ["--weights", args.coco, "--noplots", "--project", scratch, "--exist-ok"]
        our_run = ours("train.py", "--cfg", "pgp-yolov5n.yaml", "--name", "pgpnet", "--noval", *common)
        peer_run = peer(args.peer, scratch, "-m", "yolov5.train", "--name", "YOLOv5n", *common)
        data = writable_copy(args.data, scratch / "data")

        def race(title: str, data: Path, our_flags: dict[str, Command], peer_flags: Command, *shared: object) -> None:
            commands = {name: [*our_run, "--data", data, *flags, *shared] for name, flags in our_flags.items()}
            commands["YOLOv5n"] = [*peer_run, "--data", with_one_validation_photo(data), *peer_flags, *shared]
            compare(title, commands, args.repeats, scratch)

        if "cached" in args.cases:
            flags = ["--img", 416, "--epochs", 20, "--cache", "ram"]
            race("Cached images, 20 epochs at 416 px", data, {"pgpnet": [], "pgpnet --noamp": ["--noamp"]}, [], *flags)

        if "large" in args.cases:
            large = large_photo_set(args.photos, scratch / "large")
            race("12 MP photos, 5 epochs at default flags", large, {"pgpnet": []}, [], "--epochs", 5)

        if "long" in args.cases:
            title = "Our 10 epochs against the peer's 100, at 416 px"
            race(title, data, {"pgpnet": ["--epochs", 10]}, ["--epochs", 100], "--img", 416)
            for name in ("pgpnet", "YOLOv5n"):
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


def with_one_validation_photo(data: Path) -> Path:
    """In place of --noval, with which PyPI's YOLOv5 crashes after its first epoch."""
    root, settings = data.parent, yaml.safe_load(data.read_text())
    (root / "one.txt").write_text(f"{min((root / settings['val']).iterdir())}\n")
    (root / "peer.yaml").write_text(yaml.safe_dump(settings | {"val": "one.txt"}))
    return root / "peer.yaml"


def describe(root: Path, settings: dict[str, object]) -> Path:
    (root / "data.yaml").write_text(yaml.safe_dump(settings | {"path": str(root)}))
    return root / "data.yaml"


if __name__ == "__main__":
    main()
