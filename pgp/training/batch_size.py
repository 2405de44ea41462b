"""--batch-size -1: the largest batch that sits easily in the GPU's memory."""

import copy
import logging

import torch

from pgp.models.torch_runner import run_network

from .objective import DetectionObjective
from .options import TrainOptions

log = logging.getLogger(__name__)

_SHARE_OF_FREE_MEMORY = 0.6  # the rest is for the losses, the optimiser and validation
_MOST = 256


def fit_batch_size(objective: DetectionObjective, photos: int) -> int:
    """For one process, from the memory that two small batches take. An epoch keeps at least four steps."""
    device = objective.model.head.anchors.device
    if device.type != "cuda":
        log.warning(f"--batch-size -1 needs a CUDA device, so the batch size is {TrainOptions.batch_size}")
        return TrainOptions.batch_size
    model, peaks = copy.deepcopy(objective.model).train(), []
    for images in (2, 4):
        torch.cuda.reset_peak_memory_stats(device)
        batch = torch.zeros(images, objective.size, objective.size, 3, dtype=torch.uint8)
        run_network(model, batch, objective.dtype).objectness.sum().backward()
        peaks.append(torch.cuda.max_memory_allocated(device))
    torch.cuda.empty_cache()
    per_image = max((peaks[1] - peaks[0]) / 2, peaks[1] / 8)
    fits = int(_SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(device)[0] / per_image)
    return max(min(fits, _MOST, photos // 4), 1)
