"""Build a network from the layer table of a model YAML."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .backbones import TimmStage
from .blocks import C3, SPPF, Concat, Conv
from .head import BOX_AND_OBJECTNESS, AnchorHead, AnchorOutputs, Detect

HeadFactory = Callable[[int, Tensor, Sequence[int], Sequence[int]], AnchorHead]  # classes, anchors, channels, strides


class Model(nn.Module):
    """RGB images in 0..1, (B, 3, H, W), to the head's outputs. A faulty table raises ValueError."""

    def __init__(
        self, spec: Mapping[str, Any], classes: int, make_head: HeadFactory = Detect, levels: int | None = None
    ) -> None:
        """`levels` is how many of the head's inputs carry anchors, if not all of them do."""
        super().__init__()
        if missing := [key for key in ("anchors", "backbone", "head") if not spec.get(key)]:
            raise ValueError(f"it has no {' or '.join(missing)}")
        if spec.get("ch", 3) != 3 or spec.get("activation") not in (None, "nn.SiLU()"):
            raise ValueError("only RGB input and SiLU are supported: remove `ch` and `activation`")
        self.model = nn.ModuleList()
        self.sources: list[list[int]] = []
        channels, strides = {-1: 3}, {-1: 1}  # of each layer's output; -1 is the image
        rows = [*spec["backbone"], *spec["head"]]
        for index, row in enumerate(rows):
            try:
                origin, repeats, kind, args = row
                sources = [s if s >= 0 else index + s for s in (origin if isinstance(origin, list) else [origin])]
                widths, steps = [channels[s] for s in sources], [strides[s] for s in sources]
                if (kind == "Detect") != (index == len(rows) - 1):
                    raise ValueError("the last layer, and no other, must be Detect")
                if kind == "Detect":
                    layer: nn.Module = make_head(classes, _anchors(spec["anchors"], steps[:levels]), widths, steps)
                else:
                    layer, channels[index], strides[index] = _layer(spec, kind, repeats, args, widths, steps)
            except KeyError as error:
                raise ValueError(f"layer {index}, {row}: there is no earlier layer {error}") from error
            except (TypeError, ValueError, IndexError) as error:
                raise ValueError(f"layer {index}, {row}: {error}") from error
            self.model.append(layer)
            self.sources.append(sources)
        self.stride = max(strides.values())
        self._last_use = {source: index for index, sources in enumerate(self.sources) for source in sources}

    @property
    def head(self) -> AnchorHead:
        head = self.model[-1]
        assert isinstance(head, AnchorHead)
        return head

    def forward(self, images: Tensor) -> AnchorOutputs:
        outputs: dict[int, Any] = {-1: images}
        for index, (layer, sources) in enumerate(zip(self.model, self.sources, strict=True)):
            latest = layer(*(outputs[source] for source in sources))
            outputs = {i: output for i, output in outputs.items() if self._last_use.get(i, 0) > index} | {index: latest}
        return latest

    def fold(self) -> Model:
        """Switch to inference for good, with each batch norm merged into its convolution."""
        for module in list(self.eval().modules()):
            if isinstance(module, Conv):
                module.fold()
        return self.requires_grad_(False)

    def transfer(self, weights: Mapping[str, Tensor], anchors: bool = True) -> int:
        """Copy in every tensor whose name and shape match, the anchors only if asked, and say how many did.

        From a head with other classes, the rows that predict boxes and objectness still carry over.
        """
        own = self.state_dict()
        copied = 0
        head, shapes = f"model.{len(self.model) - 1}", self.head.anchors.shape[1]
        same_anchors = f"{head}.anchors" in weights and weights[f"{head}.anchors"].shape == self.head.anchors.shape
        for name in (own.keys() & weights.keys()) - (set() if anchors else {f"{head}.anchors"}):
            target, source = own[name], weights[name]
            if name.startswith(f"{head}.m.") and same_anchors and target.shape != source.shape:
                target, source = (t.unflatten(0, (shapes, -1))[:, :BOX_AND_OBJECTNESS] for t in (target, source))
            if target.shape == source.shape:
                target.copy_(source)
                copied += 1
        return copied


def _layer(
    spec: Mapping[str, Any], kind: str, repeats: int, args: list[Any], widths: list[int], strides: list[int]
) -> tuple[nn.Module, int, int]:
    """One row's module, with the channels and stride of its output."""
    args = [None if arg == "None" else arg for arg in args]
    if kind == "Concat":
        if len(set(strides)) > 1:
            raise ValueError(f"its inputs differ in stride: {strides}")
        return Concat(), sum(widths), strides[0]
    if kind == "nn.Upsample":
        return nn.Upsample(*args), widths[0], strides[0] // args[1]
    if kind == "Timm":
        stage = TimmStage(args[0], strides[0], args[1])
        return stage, stage.width, args[1]
    if kind not in ("Conv", "C3", "SPPF"):
        raise ValueError(f"{kind} is not one of the modules: Conv, C3, SPPF, Concat, nn.Upsample, Timm")
    width = math.ceil(args[0] * spec.get("width_multiple", 1) / 8) * 8
    repeats = max(round(repeats * spec.get("depth_multiple", 1)), 1) if repeats > 1 else 1
    if kind == "C3":
        return C3(widths[0], width, repeats, *args[1:]), width, strides[0]
    if repeats > 1:
        raise ValueError("only C3 can be repeated")
    if kind == "SPPF":
        return SPPF(widths[0], width, *args[1:]), width, strides[0]
    conv = Conv(widths[0], width, *args[1:])
    return conv, width, strides[0] * conv.conv.stride[0]


def _anchors(anchors: int | list[list[float]], strides: list[int]) -> Tensor:
    """(levels, shapes, 2) in pixels. A bare count gives placeholders for autoanchor to replace."""
    if isinstance(anchors, int):
        return torch.tensor(strides).float().view(-1, 1, 1).repeat(1, anchors, 2)
    if len(anchors) != len(strides):
        raise ValueError(f"there are {len(anchors)} rows of anchors for {len(strides)} levels")
    return torch.tensor(anchors).float().unflatten(1, (-1, 2))
