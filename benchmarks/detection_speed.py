"""detect.py against YOLOv5n and Ultralytics' YOLO26n, on 12 MP photos at 640 px."""

import tempfile
from pathlib import Path

from .side_by_side import absolute, compare, copies, ours, peer, peer_parser


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--weights", type=absolute, required=True, help="our trained best.onnx")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        photos = copies(args.photos, 10, scratch / "photos")
        cases = {
            f"{len(photos)} photos": (photos[0].parent, False),
            "One photo": (photos[0], False),
            f"{len(photos)} photos, drawn and saved": (photos[0].parent, True),
        }
        for title, (source, save) in cases.items():
            flags = ["--source", source, "--img", 640, "--save-txt", "--project", scratch, *["--nosave"] * (not save)]
            yolo26 = (
                "from ultralytics import YOLO\n"
                f"for _ in YOLO('yolo26n.yaml').predict({str(source)!r}, imgsz=640, save={save}, save_txt=True, "
                f"stream=True, project={folder!r}): pass"
            )
            commands = {
                "pgpnet": ours("detect.py", "--weights", args.weights, *flags),
                "YOLOv5n": peer(args.peer, scratch, "-m", "yolov5.detect", "--weights", args.coco, *flags),
                "YOLO26n": peer(args.peer, scratch, "-c", yolo26),
            }
            compare(title, commands, args.repeats, scratch)


if __name__ == "__main__":
    main()
