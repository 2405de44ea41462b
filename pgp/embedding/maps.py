"""A small decoder, for an embedder that also draws what it sees."""

from torch import Tensor, nn
from torch.nn import functional

LEVELS = [1, 2, 3]  # of a timm backbone: its features at strides 4, 8 and 16
_WIDTH = 32


class MapDecoder(nn.Module):
    """From those features to maps at stride 4."""

    def __init__(self, channels: list[int], maps: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(_block(count, 1) for count in channels)
        self.mixers = nn.ModuleList(nn.Sequential(_block(_WIDTH, 3), _block(_WIDTH, 3)) for _ in channels)
        self.draw = nn.Conv2d(_WIDTH, maps, 1)

    def forward(self, features: list[Tensor]) -> Tensor:
        *finer, coarsest = (lateral(feature) for lateral, feature in zip(self.laterals, features, strict=True))
        first, *mixers = self.mixers
        mixed = first(coarsest)
        for mixer, feature in zip(mixers, reversed(finer), strict=True):
            mixed = mixer(feature + functional.interpolate(mixed, scale_factor=2.0))
        return self.draw(mixed)


def _block(channels: int, kernel: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, _WIDTH, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(_WIDTH), nn.ReLU()
    )
