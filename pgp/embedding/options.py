"""The flags of `pgpnet train-embedder` and `pgpnet val-embedder`."""

from dataclasses import dataclass

from pgp.errors import UserError
from pgp.flags import DEVICE_HELP, REQUIRED, SIZE_ALIASES, Options, at_least, flag
from pgp.training.options import LoopOptions

_DATA = "the folder that ePillID_data.zip was unpacked into"


@dataclass(frozen=True, kw_only=True)
class TrainEmbedderOptions(LoopOptions):
    """Train one of the ePillID paper's models."""

    data: str = flag("", _DATA)
    weights: str | None = flag(None, "an embedder's .pt to start from; by default ImageNet, and '' for from scratch")
    epochs: int = flag(20, "passes over the references", within=at_least(1))
    batch_size: int = flag(48, "in total over all GPUs", "--batch", within=at_least(2))
    project: str = flag("runs/embedder", "the folder of run folders")
    backbone: str = flag("resnet18.a1_in1k", "the name of any model in timm")
    pooling: str = flag("average", "bcnn is bilinear, and cbp compact bilinear", choices=["average", "bcnn", "cbp"])
    loss: str = flag("metric", "multi-head metric learning, or plain classification", choices=["metric", "plain"])
    fold: int = flag(3, "the fold that validates; the other three train, and fold 4 is the holdout", within=(0, 3))
    imgsz: int = flag(224, "the side of an image in the network", *SIZE_ALIASES, within=(32, 1024))
    lr0: float = flag(0.0005, "AdamW's first learning rate", within=(0, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.data and not self.resume:
            raise UserError(f"--data is needed: {_DATA}.")


@dataclass(frozen=True, kw_only=True)
class ValEmbedderOptions(Options):
    """Score such a model on ePillID."""

    data: str = flag(REQUIRED, _DATA)
    weights: str = flag(REQUIRED, "a .pt file, such as runs/embedder/exp/weights/best.pt")
    fold: int = flag(4, "the fold of the queries; 4 is the holdout", within=(0, 4))
    device: str = flag("", DEVICE_HELP)
