"""train.py with pgp-yolov5n against YOLOv5n: on cached images, and on 12 MP photos at default flags."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import yaml

from pgp import cli

from .side_by_side import absolute, compare, copies, ours, peer, peer_parser


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--data", type=absolute, required=True, help="a YOLO-format set's folder, such as palms")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        common = ["--weights", args.coco, "--noplots", "--project", scratch, "--exist-ok"]
        our_run = ours("train.py", "--cfg", "pgp-yolov5n.yaml", "--noval", "--opinion-steps", 0, *common)
        peer_run = peer(args.peer, scratch, "-m", "yolov5.train", *common)

        data, cached = writable_copy(args.data, scratch / "cached"), ["--img", 416, "--epochs", 20, "--cache", "ram"]
        commands = {
            "pgpnet": [*our_run, "--data", data, *cached],
            "pgpnet --noamp": [*our_run, "--data", data, *cached, "--noamp"],
            "pgpnet, 5 epochs": [*our_run, "--data", data, "--img", 416, "--epochs", 5, "--name", "short"],
            "YOLOv5n": [*peer_run, "--data", with_one_validation_photo(data), *cached],
        }
        compare("Cached images, 20 epochs at 416 px", commands, args.repeats, scratch)
        with contextlib.redirect_stdout(io.StringIO()):
            short = cli.run("val", data=data, weights=scratch / "short/weights/last.pt", project=scratch, noplots=True)
        print(f"  The 5 epochs reach mAP {100 * short['mAP']:.1f}", flush=True)

        data = large_photo_set(args.photos, scratch / "large")
        commands = {
            "pgpnet": [*our_run, "--data", data, "--epochs", 5],
            "YOLOv5n": [*peer_run, "--data", with_one_validation_photo(data), "--epochs", 5],
        }
        compare("12 MP photos, 5 epochs at default flags", commands, args.repeats, scratch)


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
