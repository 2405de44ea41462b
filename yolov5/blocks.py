"""The layers of YOLOv5 v7.0. Attribute names match the keys of its checkpoints."""

import torch
from torch import Tensor, nn

NORM_MOMENTUM = 0.03


class Conv(nn.Module):
    """Convolution, batch norm, SiLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, padding: int | None = None) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 if padding is None else padding, bias=False)
        self.bn: nn.Module = nn.BatchNorm2d(outputs, eps=1e-3, momentum=NORM_MOMENTUM)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.silu(self.bn(self.conv(x)))

    def fold(self) -> None:
        """Merge the batch norm into the convolution, for inference."""
        if isinstance(self.bn, nn.BatchNorm2d):
            self.conv, self.bn = nn.utils.fuse_conv_bn_eval(self.conv, self.bn), nn.Identity()


class Bottleneck(nn.Module):
    def __init__(self, width: int, residual: bool) -> None:
        super().__init__()
        self.cv1 = Conv(width, width)
        self.cv2 = Conv(width, width, 3)
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        y = self.cv2(self.cv1(x))
        return x + y if self.residual else y


class C3(nn.Module):
    """Half of the channels go through bottlenecks, and half go round them."""

    def __init__(self, inputs: int, outputs: int, repeats: int = 1, residual: bool = True) -> None:
        super().__init__()
        half = outputs // 2
        self.cv1 = Conv(inputs, half)
        self.cv2 = Conv(inputs, half)
        self.cv3 = Conv(2 * half, outputs)
        self.m = nn.Sequential(*(Bottleneck(half, residual) for _ in range(repeats)))

    def forward(self, x: Tensor) -> Tensor:
        return self.cv3(_join(self.m(self.cv1(x)), self.cv2(x)))


class SPPF(nn.Module):
    """A pyramid of receptive fields, from three chained max-pools."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 5) -> None:
        super().__init__()
        self.cv1 = Conv(inputs, inputs // 2)
        self.cv2 = Conv(inputs // 2 * 4, outputs)
        self.pool = nn.MaxPool2d(kernel, 1, kernel // 2)

    def forward(self, x: Tensor) -> Tensor:
        pyramid = [self.cv1(x)]
        for _ in range(3):
            pyramid.append(self.pool(pyramid[-1]))
        return self.cv2(_join(*pyramid))


class Concat(nn.Module):
    def forward(self, *maps: Tensor) -> Tensor:
        return _join(*maps)


def _join(*maps: Tensor) -> Tensor:
    for features in maps:
        if features.requires_grad and features.is_cpu:
            # Its gradient would be a strided slice, on which SiLU's backward pass is eight times slower.
            features.register_hook(lambda gradient: gradient.contiguous(memory_format=torch.channels_last))
    return torch.cat(maps, 1)
