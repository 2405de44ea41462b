"""The flags of the training loop, and of `train.py`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pgp.errors import UserError
from pgp.flags import SEEDS, SIZE_ALIASES, RunOptions, at_least, flag
from yolov5.hyperparameters import OPTIMIZERS

_CLOUD = "bucket entity upload_dataset bbox_interval artifact_alias".split()


@dataclass(frozen=True, kw_only=True)
class LoopOptions(RunOptions):
    """Of every training run. Each kind of model gives the first five its own defaults."""

    data: str
    weights: str | None
    epochs: int
    batch_size: int
    project: str
    resume: str | bool | None = flag(None, "continue this last.pt, or else the newest one", nargs="?", const=True)
    seed: int = flag(0, "of every random choice", within=SEEDS)
    patience: int = flag(100, "stop after this many epochs without a better score; 0 never does", within=at_least(0))
    cos_lr: bool = flag(False, "decay the learning rate by a cosine, not linearly")
    save_period: int = flag(-1, "also keep epochN.pt every so many epochs")
    noval: bool = flag(False, "validate only after the last epoch")
    noamp: bool = flag(False, "train in fp32 throughout")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        options = super().of(given)
        object.__setattr__(options, "_typed", frozenset(cls.accept(given)))
        return options

    @property
    def typed(self) -> frozenset[str]:
        """The flags that the user gave, which --resume must honour or refuse."""
        return vars(self).get("_typed", frozenset())


@dataclass(frozen=True, kw_only=True)
class TrainOptions(LoopOptions):
    """Train a pill detector."""

    data: str = flag("", "the data YAML, such as vaipe.yaml or demo.yaml, or a data set's folder")
    cfg: str = flag("", "the model YAML; by default the model in --weights, or else pgp-yolov5s.yaml")
    weights: str | None = flag(None, "where to start; by default YOLOv5's COCO checkpoint, and '' for from scratch")
    hyp: str | dict[str, Any] = flag("hyp.pills.yaml", "the hyperparameter YAML")
    epochs: int = flag(100, "passes over the training photos", within=at_least(1))
    batch_size: int = flag(16, "in total over all GPUs; -1 fits it to the GPU", "--batch", within=at_least(-1))
    imgsz: int = flag(640, "the long side of a photo in the network", *SIZE_ALIASES)
    cache: str = flag(
        "auto", "where resized photos are kept", nargs="?", const="ram", choices=["auto", "ram", "disk", "none"]
    )
    workers: int = flag(8, "the most threads or processes that prepare batches", within=at_least(0))
    optimizer: str | None = flag(None, "by default that of --hyp", choices=OPTIMIZERS)
    freeze: list[int] | None = flag(
        None, "the first N layers (10: the backbone), or several by index", within=at_least(0), nargs="+", type=int
    )
    holdout: int = flag(1000, "training pills to keep out and calibrate on; 0 trains on all", within=at_least(0))
    opinion_steps: int | None = flag(
        None, "of learning single pills, for --prescription; 0 leaves that out", within=at_least(0), type=int
    )
    noplots: bool = flag(False, "draw no figures")
    noautoanchor: bool = flag(False, "keep the model's anchors, whatever the boxes")
    project: str = flag("runs/train", "the folder of run folders")

    REFUSED = {
        "nosave": "last.pt is always kept, so that any run can resume.",
        "rect": "Mosaics are square; lower --imgsz for speed.",
        "multi_scale": "Raise `scale` in --hyp.",
        "single_cls": "Give the data one name, and class 0 in its labels.",
        "label_smoothing": "Leave it out.",
        "image_weights": "Add photos of the weak classes.",
        "sync_bn": "Keep 8 or more images on each GPU.",
        "quad": "Raise --imgsz.",
        "local_rank": "Start several processes with torchrun.",
        **dict.fromkeys(["evolve", "evolve_population", "resume_evolve"], "Call train.run(hyp=...) from a tuner."),
        **dict.fromkeys(_CLOUD, "Nothing is uploaded; every result is in the run's folder."),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.data and not self.resume:
            raise UserError("--data is needed: a data YAML such as vaipe.yaml, or demo.yaml to try things out.")
        if self.batch_size == 0:
            raise UserError("--batch-size is 0; it must be 1 or more, or -1 to fit it to the GPU.")
