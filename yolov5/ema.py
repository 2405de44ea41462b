"""An exponential moving average of a model's weights and buffers."""

import copy
import math

import torch
from torch import Tensor, nn


class MovingAverage[Network: nn.Module]:
    """Follows `model` closely at first; its memory grows over about `ramp` updates."""

    def __init__(self, model: Network, ramp: float) -> None:
        self.model = copy.deepcopy(model).eval().requires_grad_(False)
        self.ramp = max(ramp, 1)
        self.updates = 0
        self._averages, self._live = _floats(self.model), _floats(model)

    def update(self) -> None:
        self.updates += 1
        decay = 0.9999 * (1 - math.exp(-self.updates / self.ramp))
        torch._foreach_lerp_(self._averages, self._live, 1 - decay)


def _floats(model: nn.Module) -> list[Tensor]:
    return [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
