"""The flags of `val.py`."""

from dataclasses import dataclass

from pgp.flags import FRACTION, REQUIRED, SIZE_ALIASES, RunOptions, flag


@dataclass(frozen=True, kw_only=True)
class ValOptions(RunOptions):
    """Score a model on labelled photos."""

    weights: str = flag(REQUIRED, "a .pt or .onnx file, such as runs/train/exp/weights/best.pt")
    data: str = flag(REQUIRED, "the data YAML, such as vaipe.yaml, or a data set's folder")
    task: str = flag("val", "the split to score", choices=["val", "train", "test"])
    imgsz: int | None = flag(None, "the long side in the network; by default that of training", *SIZE_ALIASES, type=int)
    batch_size: int = flag(32, "photos at a time", "--batch", within=(1, 1024))
    conf_thres: float = flag(0.001, "the least confidence that is scored", "--conf", within=FRACTION)
    iou_thres: float = flag(0.6, "the overlap above which NMS takes two boxes for one pill", "--iou", within=FRACTION)
    max_det: int = flag(300, "the most detections in a photo", within=(1, 5000))
    half: bool = flag(False, "run the network in 16 bits")
    verbose: bool = flag(False, "print a row for each class even if there are 50 or more")
    save_txt: bool = flag(False, "write labels/<photo>.txt")
    save_conf: bool = flag(False, "with confidences")
    save_json: bool = flag(False, "write the detections in COCO's format")
    noplots: bool = flag(False, "draw no figures")
    project: str = flag("runs/val", "the folder of run folders")

    REFUSED = {
        "workers": "Photos are read on every core; OMP_NUM_THREADS limits that.",
        "single_cls": "Score a model of one class, on data of one name.",
        "augment": "Raise --imgsz.",
        "dnn": "An .onnx file runs in ONNX Runtime.",
        "save_hybrid": "It mixes the labels into the predictions; use --save-txt.",
    }
