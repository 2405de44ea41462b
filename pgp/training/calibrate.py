"""Fit the head's few scalars on held-out photos. On its training photos it makes too few mistakes to learn them."""

import logging
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torchvision.ops import box_iou

from pgp.datasets.batches import validation_batches
from pgp.datasets.holdout import LEAST_PILLS
from pgp.datasets.photo_set import PhotoSet
from pgp.evaluation.matching import UNMATCHED, match
from pgp.head.calibration import minimise
from pgp.head.padding import Padding
from pgp.head.pill_head import Nodes, PillHead
from pgp.inference.options import DetectOptions
from pgp.models.checkpoint import Checkpoint
from pgp.models.torch_runner import place, run_network
from yolov5.model import Model
from yolov5.nms import Thresholds

log = logging.getLogger(__name__)

_CANDIDATES = Thresholds.of(0.05, DetectOptions.iou_thres, DetectOptions.max_det)
_SPARE_CANDIDATES = 8


class Candidates(NamedTuple):
    nodes: Nodes
    padding: Padding
    truth: Tensor  # a class, or negative for no pill


def calibrated(checkpoint: Checkpoint, photos: PhotoSet, device: torch.device, batch_size: int) -> Checkpoint:
    model = place(checkpoint.model(), device)
    candidates = find_candidates(model, photos, batch_size)
    if (candidates.truth >= 0).sum() < LEAST_PILLS / 2:
        log.info("Confidences are not calibrated: too few of the held-out pills are found")
        return checkpoint
    head = model.cpu().head
    assert isinstance(head, PillHead)
    calibrate(head, candidates)
    return replace(checkpoint, weights=model.state_dict())


@torch.no_grad()
def find_candidates(model: Model, photos: PhotoSet, batch_size: int) -> Candidates:
    """On the CPU, whatever the model's device."""
    head, seen, truths = model.head, [], []
    assert isinstance(head, PillHead)
    for (images, targets), *_ in validation_batches(photos, batch_size, model.stride):
        outputs = run_network(model, images, None)
        image, anchor = head.candidates(outputs, _CANDIDATES)
        nodes = head.look(outputs, image, anchor)
        for index in range(len(images)):
            labelled = targets.image == index
            most = 2 * int(labelled.sum()) + _SPARE_CANDIDATES  # a weak model has hundreds, which would fill the memory
            seen.append(Nodes(*(field[image == index][:most].cpu() for field in nodes)))
            pills = match(box_iou(seen[-1].boxes, targets.boxes[labelled]).numpy(), 0.5)
            truths.append(torch.cat([targets.classes[labelled], torch.tensor([UNMATCHED])])[pills])
    photo = torch.repeat_interleave(torch.tensor([len(truth) for truth in truths]))
    return Candidates(Nodes(*map(torch.cat, zip(*seen, strict=True))), Padding(photo, len(seen)), torch.cat(truths))


def calibrate(head: PillHead, candidates: Candidates) -> None:
    """First how far the messages are to be trusted, and then the confidences."""
    nodes, padding, truth = candidates
    if head.fusion.messages is not None:
        sharpness = torch.zeros(())

        def naming_error() -> Tensor:
            logits = sharpness.exp() * head.reason(nodes, padding)[0]
            return cross_entropy(logits, truth, ignore_index=UNMATCHED, reduction="sum")

        minimise(naming_error, [head.fusion.messages.trust, head.fusion.priors.log_smoothing, sharpness])
    with torch.no_grad():
        logits, _ = head.reason(nodes, padding)
    head.calibration.fit(nodes.objectness, logits, nodes.logits, truth)
