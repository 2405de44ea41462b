"""The flags of `detect.py`."""

from dataclasses import dataclass

from pgp.flags import FRACTION, REQUIRED, SIZE_ALIASES, RunOptions, at_least, flag


@dataclass(frozen=True, kw_only=True)
class DetectOptions(RunOptions):
    """Find, count and name the pills in photos or video, or check a dose."""

    weights: str | None = flag(None, "a trained .pt or .onnx file; by default the finder, which counts pills")
    gallery: str | None = flag(None, "name each pill from this folder of drugs, which `pgpnet enrol` fills")
    prescription: str | None = flag(None, "check each photo against this dose: a CSV of drug,count, or VAIPE's JSON")
    source: list[str] = flag(REQUIRED, "photos, folders, globs, videos, .txt lists or a webcam's number", nargs="+")
    imgsz: list[int] | None = flag(
        None, "one size, or height and width; by default that of training", *SIZE_ALIASES, nargs="+", type=int
    )
    conf_thres: float | None = flag(
        None, "the least confidence of a pill; by default the model's own", "--conf", within=FRACTION, type=float
    )
    iou_thres: float = flag(0.45, "the overlap above which NMS takes two boxes for one pill", "--iou", within=FRACTION)
    max_det: int = flag(1000, "the most pills in a photo", within=(1, 5000))
    classes: list[int] | None = flag(None, "report only these class ids", nargs="+", type=int)
    agnostic_nms: bool = flag(False, "one box an object for YOLOv5's own weights; ours always give one", "--agnostic")
    half: bool = flag(False, "run the network in 16 bits")
    vid_stride: int = flag(1, "look at every Nth frame of a video", within=at_least(1))
    save_txt: bool = flag(False, "write labels/<photo>.txt")
    save_conf: bool = flag(False, "with confidences")
    save_csv: bool = flag(False, "write predictions.csv and counts.csv")
    codes: str | None = flag(None, "a CSV of drug,code: each drug's code, such as its NDC, goes into the results")
    save_crop: bool = flag(False, "write each pill to crops/<name>/")
    nosave: bool = flag(False, "write no drawn photos or videos")
    line_thickness: int | None = flag(None, "in pixels; by default it suits the photo", within=(1, 200), type=int)
    hide_labels: bool = flag(False, "draw boxes only")
    hide_conf: bool = flag(False, "draw no confidences")
    project: str = flag("runs/detect", "the folder of run folders")

    REFUSED = {
        "view_img": "Open the drawn photos in the run's folder, or show Result.draw() from Python.",
        "data": "The names are already in the weights.",
        "augment": "Raise --imgsz.",
        "visualize": "results.jsonl has each pill's runners-up, and its name by appearance alone.",
        "update": "best.pt holds no optimiser state to strip.",
        "dnn": "An .onnx file runs in ONNX Runtime.",
        "save_format": "results.jsonl has each box's corners.",
    }
