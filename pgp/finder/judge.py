"""A small classifier that sees one candidate at a time, cut from the image and always at the same size."""

import torch
from torch import Tensor, nn
from torchvision.ops import roi_align

from yolov5.backbones import TimmStage
from yolov5.blocks import Conv

_CONTEXT = 1.6  # the side of a crop, in lengths of its box
_STRIDE = 32
_MOST_SHIFT = 0.35  # of an edge, in lengths of the box


class Judge(nn.Module):
    """Says whether a box holds one whole pill, and where that pill's edges really are.

    A detector spreads its effort over every place and size. All of the judge's goes to things that look like pills.
    """

    def __init__(self, network: str, crop: int) -> None:
        super().__init__()
        if crop < _STRIDE or crop % _STRIDE:
            raise ValueError(f"the judge's crop must be a multiple of {_STRIDE}")
        self.crop = crop
        self.stem = TimmStage(network, 1, 4).requires_grad_(False)  # the dearest to train, and good as it is
        self.body = TimmStage(network, 4, _STRIDE)
        self.narrow = Conv(self.body.width, 64)
        self.hidden = nn.Linear(64 * (crop // _STRIDE) ** 2 + 2, 128)
        self.answer = nn.Linear(128, 5)
        nn.init.zeros_(self.answer.weight)
        nn.init.zeros_(self.answer.bias)

    def forward(self, images: Tensor, image: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (n,) and corrected boxes (n, 4), for boxes in the images that `image` (n,) picks."""
        near, far = boxes.chunk(2, 1)
        centres, length = (near + far) / 2, (far - near).amax(1, keepdim=True).clamp(min=1)
        reach = length * (_CONTEXT / 2)
        squares = torch.cat([image[:, None].float(), centres - reach, centres + reach], 1)
        crops = roi_align(images.float(), squares, self.crop, sampling_ratio=2, aligned=True)
        crops = crops.contiguous(memory_format=torch.channels_last)
        # Only the images' type is left to tell in which precision the rest of the network ran.
        with torch.autocast(images.device.type, images.dtype, enabled=images.dtype != torch.float32):
            features = self.narrow(self.body(self.stem(crops)))
        proportions = (far - near) / length  # a square crop does not show them
        answers = self.answer(self.hidden(torch.cat([features.float().flatten(1), 4 * proportions], 1)).relu())
        return answers[:, 0], boxes + _MOST_SHIFT * answers[:, 1:].tanh() * length
