"""A small decoder, for an embedder that also draws what it sees."""

from torch import Tensor, nn
from torch.nn import functional

_WIDTH, _FINE_WIDTH = 32, 12


class MapDecoder(nn.Module):
    """From a backbone's features at strides 2, 4, 8 and 16 to logits at stride 2."""

    def __init__(self, channels: list[int], maps: int) -> None:
        super().__init__()
        widths = [_FINE_WIDTH, _WIDTH, _WIDTH, _WIDTH]
        self.laterals = nn.ModuleList(_block(*pair, 1) for pair in zip(channels, widths, strict=True))
        self.mixers = nn.ModuleList(
            [
                nn.Sequential(_block(_WIDTH, _WIDTH), _block(_WIDTH, _WIDTH)),
                _block(_WIDTH, _WIDTH),
                nn.Sequential(_block(_WIDTH, _WIDTH), _block(_WIDTH, _FINE_WIDTH)),
                nn.Sequential(_block(_FINE_WIDTH, 16), nn.Conv2d(16, maps, 1)),
            ]
        )

    def forward(self, features: list[Tensor]) -> Tensor:
        *finer, coarsest = (lateral(feature) for lateral, feature in zip(self.laterals, features, strict=True))
        first, *mixers = self.mixers
        mixed = first(coarsest)
        for mixer, feature in zip(mixers, reversed(finer), strict=True):
            mixed = mixer(feature + functional.interpolate(mixed, scale_factor=2.0))
        return mixed


def _block(channels: int, width: int, kernel: int = 3) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, width, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(width), nn.ReLU()
    )
