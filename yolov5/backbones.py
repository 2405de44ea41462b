"""An ImageNet network from timm: whole, or cut at each stride into layers of a model YAML."""

from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor, nn


def timm_network(name: str, pretrained: bool, **options: Any) -> Any:
    """`pretrained` weights come from timm's cache, or else from Hugging Face."""
    import timm  # slow to import, and YOLOv5's own models never need it

    if ":" in name or not timm.is_model(name):  # timm would follow a prefix to another hub or folder
        raise ValueError(f"timm has no model {name}")
    network = timm.create_model(name, pretrained, **options)
    for conv in network.modules():
        if type(conv) is nn.Conv2d and conv.groups > 1 and (conv.stride[0] > 1 or conv.kernel_size[0] > 3):
            conv.__class__ = _FullPrecisionConv
    return network


class TimmStage(nn.Sequential):
    """The part of the network `name` between its last feature maps of two strides. Stride 1 is the image."""

    def __init__(self, name: str, from_stride: int, to_stride: int) -> None:
        layers, self.width = _cut(name, from_stride, to_stride, pretrained=False)
        super().__init__(layers)
        self.origin = name, from_stride, to_stride

    def load_imagenet(self) -> None:
        self.load_state_dict(nn.Sequential(_cut(*self.origin, pretrained=True)[0]).state_dict())


class _FullPrecisionConv(nn.Conv2d):
    """A CPU's bf16 gradients of strided or wide depthwise convolutions are up to 40 times slower than its fp32 ones."""

    def forward(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and x.requires_grad):
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


class Standardise(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: tuple[float, ...], deviation: tuple[float, ...]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(deviation).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.deviation


def _cut(name: str, from_stride: int, to_stride: int, pretrained: bool) -> tuple[OrderedDict[str, nn.Module], int]:
    import timm

    whole = timm_network(name, pretrained)
    taps = [tap["module"] for tap in getattr(whole, "feature_info", [])]
    try:
        network = timm.models.FeatureListNet(whole, tuple(range(len(taps))), flatten_sequential="." in taps[-1])
    except AssertionError, IndexError:
        raise ValueError(f"{name} is no plain chain of layers; use one such as a MobileNet or a ResNet") from None
    strides, widths = network.feature_info.reduction(), network.feature_info.channels()
    if to_stride not in strides or from_stride not in (1, *strides) or from_stride >= to_stride:
        raise ValueError(f"{name} has no part from stride {from_stride} to {to_stride}; its strides are {strides}")
    config = whole.pretrained_cfg
    layers = [("standardise", Standardise(config["mean"], config["std"])), *network.named_children()]
    ends = [index + 1 for index, (key, _) in enumerate(layers) if key in network.return_layers]
    end_of = {1: 0, **dict(zip(strides, ends, strict=True))}
    return OrderedDict(layers[end_of[from_stride] : end_of[to_stride]]), widths[strides.index(to_stride)]
