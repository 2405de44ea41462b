"""The validation after an epoch."""

import logging
from collections import Counter

import torch

from pgp.datasets.batches import Batch
from pgp.datasets.photo_set import PhotoSet
from pgp.evaluation.options import ValOptions
from pgp.evaluation.predictions import find_all, to_prediction
from pgp.evaluation.scores import score
from pgp.models.card import ModelCard
from pgp.models.runner import Found, Selection
from pgp.models.torch_runner import TorchRunner, run_network

from .loop import Row
from .objective import DetectionObjective

log = logging.getLogger(__name__)

# YOLOv5's columns in YOLOv5's order, and then ours, so that programs that read by position still work.
COLUMNS = """epoch train/box_loss train/obj_loss train/cls_loss metrics/precision metrics/recall
    metrics/mAP_0.5 metrics/mAP_0.5:0.95 val/box_loss val/obj_loss val/cls_loss x/lr0 x/lr1 x/lr2
    train/aux_loss train/fusion_loss""".split()
SELECTION = Selection(ValOptions.conf_thres, ValOptions.iou_thres, ValOptions.max_det)


def validate(photos: PhotoSet | None, card: ModelCard, batch_size: int, objective: DetectionObjective) -> Row:
    """The metrics and the losses, from one pass of the network."""
    assert photos is not None
    runner = TorchRunner(objective.model, card)
    losses: Counter[str] = Counter()

    @torch.inference_mode()
    def find(batch: Batch) -> list[Found]:
        outputs = run_network(objective.model, batch.images, objective.dtype)
        share = len(batch.images) / len(photos)
        losses.update({name: share * float(loss) for name, loss in objective.losses(outputs, batch.targets).items()})
        return runner.select(outputs, SELECTION)

    predictions = [to_prediction(*pair, SELECTION) for pair in find_all(find, photos, card.stride, batch_size)]
    overall = score(predictions, len(card.names)).overall
    log.info(
        f"  val  P {overall.precision:.3f}  R {overall.recall:.3f}  mAP50 {overall.ap50:.3f}  mAP50-95 {overall.ap:.3f}"
    )
    return {
        "metrics/precision": overall.precision,
        "metrics/recall": overall.recall,
        "metrics/mAP_0.5": overall.ap50,
        "metrics/mAP_0.5:0.95": overall.ap,
        **{f"val/{name}_loss": loss for name, loss in losses.items()},
        "fitness": 0.1 * overall.ap50 + 0.9 * overall.ap,
    }
