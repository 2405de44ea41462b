"""The flags of `export.py`."""

from dataclasses import dataclass

from pgp.flags import FRACTION, REQUIRED, SIZE_ALIASES, Options, flag

_OTHER_FORMATS = "keras optimize int8 workspace per_tensor cache mlmodel inplace verbose".split()
_THRESHOLDS = "nms agnostic_nms topk_per_class topk_all iou_thres".split()


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    """Write a .pt file as ONNX beside it, and check the result against torch."""

    weights: str = flag(REQUIRED, "a .pt file, such as runs/train/exp/weights/best.pt")
    include: list[str] | None = flag(None, "the format; only onnx", nargs="+", choices=["onnx"])
    imgsz: list[int] | None = flag(
        None, "the size that detect.py will use; by default that of training", *SIZE_ALIASES, nargs="+", type=int
    )
    conf_thres: float | None = flag(
        None, "the least confidence that detect.py will use; by default 0.25", "--conf", within=FRACTION, type=float
    )
    look_closer: bool = flag(False, "have detect.py look again at very small or large pills; for a finder")
    half: bool = flag(False, "store the weights in 16 bits, which halves the file; it still computes in 32")
    batch_size: int = flag(1, "images per call", "--batch", within=(1, 1024))
    dynamic: bool = flag(False, "leave the batch size free; height and width always are")
    opset: int = flag(17, "the ONNX operator set", within=(11, 20))
    simplify: bool = flag(False, "fold constants and drop dead nodes")

    REFUSED = {
        "device": "Exports are made on the CPU, and run anywhere.",
        "data": "The names are already in the weights.",
        **dict.fromkeys(_OTHER_FORMATS, "Only floating-point ONNX is written; convert from that."),
        **dict.fromkeys(_THRESHOLDS, "NMS is always in the file, and its thresholds are inputs."),
    }
