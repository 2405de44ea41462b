"""A detector and its losses as one module, which is what DDP needs."""

import torch
from torch import Tensor, nn

from pgp.datasets.batches import Batch
from pgp.finder.head import FinderHead
from pgp.finder.loss import judging_losses
from pgp.head.loss import naming_losses
from pgp.head.pill_head import PillHead
from pgp.models.torch_runner import run_network
from yolov5.assign import Targets, assign
from yolov5.head import AnchorOutputs
from yolov5.hyperparameters import Hyperparameters
from yolov5.loss import class_loss, locating_losses
from yolov5.model import Model


class DetectionObjective(nn.Module):
    """The network runs in `dtype`; the graph head and the losses always run in fp32."""

    def __init__(self, model: Model, hyp: Hyperparameters, size: int, dtype: torch.dtype | None) -> None:
        super().__init__()
        self.model, self.hyp, self.size, self.dtype = model, hyp, size, dtype

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.losses(run_network(self.model, batch.images, self.dtype), batch.targets)

    def losses(self, outputs: AnchorOutputs, targets: Targets) -> dict[str, Tensor]:
        """`box`, `obj`, `cls`, `aux` and `fusion`, each a mean with its gain applied."""
        head, targets = self.model.head, targets.to(outputs.boxes.device)
        positives = assign(head, outputs, targets, self.hyp.anchor_t)
        losses = locating_losses(head, outputs, targets, positives, self.hyp, self.size)
        if isinstance(head, PillHead):
            return losses | naming_losses(head, outputs, targets, positives, self.hyp)
        zero = outputs.boxes.new_zeros(())
        if isinstance(head, FinderHead):
            return losses | {"aux": zero} | judging_losses(head, outputs, targets, self.hyp)
        return losses | {"cls": class_loss(head, outputs, targets, positives, self.hyp), "aux": zero, "fusion": zero}
