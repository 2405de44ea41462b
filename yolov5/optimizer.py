"""The optimiser and its schedule."""

import math

import torch
from torch import nn

from .blocks import NORM_MOMENTUM
from .hyperparameters import Optimisation


def build_optimizer(model: nn.Module, hyp: Optimisation, images_per_step: int) -> torch.optim.Optimizer:
    """Three groups, in the order of results.csv: biases, decayed weights, and other weights such as batch norm's."""
    biases, decayed, others = [], [], []
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            biases.append(parameter)
        elif parameter.ndim > 1:
            decayed.append(parameter)
        else:
            others.append(parameter)
    decay = hyp.weight_decay * images_per_step / 64
    groups = [
        {"params": parameters, "weight_decay": weight_decay}
        for parameters, weight_decay in ((biases, 0.0), (decayed, decay), (others, 0.0))
    ]
    if hyp.optimizer == "SGD":
        return torch.optim.SGD(groups, hyp.lr0, hyp.momentum, nesterov=hyp.momentum > 0, foreach=True)
    adam = torch.optim.AdamW if hyp.optimizer == "AdamW" else torch.optim.Adam
    return adam(groups, hyp.lr0, betas=(hyp.momentum, 0.999), fused=True)


class Schedule:
    """Warm-up, then linear or cosine decay by epoch. It keeps no state, so a resumed run needs none."""

    def __init__(self, hyp: Optimisation, epochs: int, batches_per_epoch: int, batch_size: int, cosine: bool) -> None:
        self.hyp, self.epochs, self.batches_per_epoch, self.cosine = hyp, epochs, batches_per_epoch, cosine
        self.warmup = max(round(hyp.warmup_epochs * batches_per_epoch), hyp.warmup_steps, 1)
        self.full_accumulation = max(round(hyp.nominal_batch / batch_size), 1)

    def _warmed(self, epoch: int, batch: int, start: float, end: float) -> float:
        return start + (end - start) * min((epoch * self.batches_per_epoch + batch) / self.warmup, 1)

    def accumulation(self, epoch: int, batch: int) -> int:
        """How many batches make one step at this point."""
        return round(self._warmed(epoch, batch, 1, self.full_accumulation))

    def norm_momentum(self, epoch: int, batch: int) -> float:
        """Batch norm's. High at first, or a short run would end with statistics from before it began."""
        return max(4 / (4 + epoch * self.batches_per_epoch + batch), NORM_MOMENTUM)

    def apply(self, optimizer: torch.optim.Optimizer, epoch: int, batch: int) -> None:
        hyp, done = self.hyp, epoch / self.epochs
        decayed = (1 - math.cos(math.pi * done)) / 2 if self.cosine else done
        rate = hyp.lr0 * (1 - decayed * (1 - hyp.lrf))
        for index, group in enumerate(optimizer.param_groups):
            is_sgd = "momentum" in group
            # Adam's steps are as long as its rate, so the high start that suits SGD's biases would wreck them.
            group["lr"] = self._warmed(epoch, batch, hyp.warmup_bias_lr if is_sgd and index == 0 else 0, rate)
            if is_sgd:
                group["momentum"] = self._warmed(epoch, batch, hyp.warmup_momentum, hyp.momentum)
