"""detect.py against YOLOv5n and Ultralytics' YOLO26n, on 12 MP photos at 640 px."""

import tempfile
from pathlib import Path

from .side_by_side import absolute, compare, copies, ours, peer, peer_parser


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--trained", type=absolute, nargs=2, help="also time two .onnx files: a plain and a PGP model")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        photos, many = copies(args.photos, 10, scratch / "photos"), copies(args.photos, 100, scratch / "many")

        def flags(source: Path, save: bool = False) -> list[object]:
            return ["--source", source, "--img", 640, "--save-txt", "--project", scratch, *["--nosave"] * (not save)]

        cases = {
            f"{len(photos)} photos": (photos[0].parent, False),
            "One photo": (photos[0], False),
            f"{len(photos)} photos, drawn and saved": (photos[0].parent, True),
        }
        for title, (source, save) in cases.items():
            yolov5 = ["-m", "yolov5.detect", "--weights", args.coco, *flags(source, save)]
            yolo26 = (
                "from ultralytics import YOLO\n"
                f"for _ in YOLO('yolo26n.yaml').predict({str(source)!r}, imgsz=640, save={save}, save_txt=True, "
                f"stream=True, project={folder!r}): pass"
            )
            commands = {
                "pgpnet": ours("detect.py", *flags(source, save)),
                "YOLOv5n": peer(args.peer, scratch, *yolov5),
                "YOLO26n": peer(args.peer, scratch, "-c", yolo26),
            }
            compare(title, commands, args.repeats, scratch)
        batches = {f"{len(batch)} photos": ours("detect.py", *flags(batch[0].parent)) for batch in (photos, many)}
        compare("Ten times the photos", batches, 1, scratch)
        if args.trained:
            plain, graphs = (ours("detect.py", "--weights", file, *flags(photos[0].parent)) for file in args.trained)
            compare("Trained models", {"plain": plain, "PGP": graphs}, 3 * args.repeats, scratch)


if __name__ == "__main__":
    main()
