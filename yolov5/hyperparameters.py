"""The keys of a hyperparameter YAML. Their values are in `data/hyps/`."""

import math
from dataclasses import dataclass, fields

OPTIMIZERS = ("SGD", "Adam", "AdamW")
_FRACTIONS = (
    "momentum warmup_momentum hsv_h hsv_s hsv_v translate scale rot90 flipud fliplr mosaic mixup copy_paste"
).split()


@dataclass(frozen=True)
class Optimisation:
    """The keys that any network's training has."""

    optimizer: str
    nominal_batch: float  # gradients accumulate until this many images have been seen
    lr0: float
    lrf: float
    momentum: float
    weight_decay: float
    warmup_epochs: float
    warmup_steps: float  # the least that warm-up lasts
    warmup_momentum: float
    warmup_bias_lr: float
    ema_ramp: float  # steps over which the average's memory grows

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise ValueError(f"optimizer is {self.optimizer}; use one of {', '.join(OPTIMIZERS)}")
        for name in (field.name for field in fields(self) if field.type is float):
            value, most = getattr(self, name), 1 if name in _FRACTIONS else math.inf
            if not (math.isfinite(value) and 0 <= value <= most):
                raise ValueError(f"{name} is {value:g}; it must be {'from 0 to 1' if most == 1 else '0 or more'}")


@dataclass(frozen=True)
class Hyperparameters(Optimisation):
    box: float
    cls: float
    cls_pw: float
    obj: float
    obj_pw: float
    iou_t: float  # unused, here as in YOLOv5
    anchor_t: float
    anchors: float  # per level, refitted to the data; 0 keeps the model's
    fl_gamma: float

    hsv_h: float
    hsv_s: float
    hsv_v: float
    degrees: float
    translate: float
    scale: float
    shear: float
    perspective: float
    rot90: float  # chance of turning each photo by 0 to 3 quarter turns
    flipud: float
    fliplr: float
    mosaic: float
    mixup: float
    copy_paste: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.anchor_t <= 1:
            raise ValueError("anchor_t must be above 1, or no anchor can match a box")
