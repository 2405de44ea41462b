"""The PGP head's losses, and the choice of the anchors that it trains on."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torchvision.ops import box_iou

from pgp.datasets.records import UNNAMED
from yolov5.assign import Positives, Targets
from yolov5.head import AnchorOutputs
from yolov5.hyperparameters import Hyperparameters
from yolov5.loss import box_errors
from yolov5.nms import Thresholds

from .aux_loss import aux_loss, neighbour_sets
from .padding import Padding
from .pill_head import Nodes, PillHead

_CLASS_GAIN = 0.1  # brings a cross-entropy to the scale of YOLOv5's other losses, at its `cls` of 0.5
_ANCHORS_PER_PILL = 4  # its dozen others would read nearly the same features again
_CANDIDATES = Thresholds.of(conf_thres=0.05, iou_thres=0.45, max_det=50)
_MISS, _HIT = 0.4, 0.7  # the IoU below which a box is no pill, and above which it is one


class Samples(NamedTuple):
    """The anchors that the head looks at in training: each pill's surest, and candidates that are no pill."""

    image: Tensor
    anchor: Tensor
    overlap: Tensor  # the best IoU with a pill of its image
    truth: Tensor  # the class; UNNAMED for a false candidate too
    true_box: Tensor
    source: Tensor  # the photo whose graph it joins; negative if it is no node


def naming_losses(
    head: PillHead, outputs: AnchorOutputs, targets: Targets, positives: Positives, hyp: Hyperparameters
) -> dict[str, Tensor]:
    """`cls`: the pseudo-classifier and the verifier. `aux`: eq. 7. `fusion`: each pill's final class and box."""
    samples = choose_samples(head, outputs, targets, positives)
    return sample_losses(head, head.look(outputs, samples.image, samples.anchor), samples, hyp)


def sample_losses(head: PillHead, seen: Nodes, samples: Samples, hyp: Hyperparameters) -> dict[str, Tensor]:
    is_pill = ((samples.overlap - _MISS) / (_HIT - _MISS)).clamp(0, 1)
    doubts = binary_cross_entropy_with_logits(head.verifier(seen.features)[:, 0], is_pill, reduction="none")

    source, order = samples.source.sort(stable=True)
    chosen = order[source >= 0]
    photos, photo = samples.source[chosen].unique(return_inverse=True)
    padding = Padding(photo, max(len(photos), 1))
    classes = samples.truth[chosen]
    real = classes != UNNAMED
    nodes = Nodes(*(field[chosen] for field in seen))
    logits, boxes = head.reason(nodes._replace(objectness=nodes.objectness.masked_fill(real, 1)), padding)

    nearest, furthest = neighbour_sets(head.fusion.priors.cooccurrence)
    aux = aux_loss(padding.pad(nodes.logits), padding.pad(classes), padding.pad(real), nearest, furthest)
    misplacement = box_errors(boxes[real], samples.true_box[chosen[real]])
    class_gain = _CLASS_GAIN * hyp.cls
    return {
        "cls": class_gain * (_class_error(seen.logits, samples.truth) + _mean(doubts)),
        "aux": class_gain * head.config.aux_loss * aux,
        "fusion": class_gain * _class_error(logits, classes) + hyp.box * _mean(misplacement),
    }


@torch.no_grad()
def choose_samples(head: PillHead, outputs: AnchorOutputs, targets: Targets, positives: Positives) -> Samples:
    """A named pill is one node, at the anchor that NMS would keep. A false candidate joins its nearest pill's photo."""
    rank = _rank_within_pill(outputs, targets, positives)
    used = rank < _ANCHORS_PER_PILL
    pill, is_surest = positives.target[used], rank[used] == 0
    found_image, found_anchor = head.candidates(outputs, _CANDIDATES)
    image, anchor = torch.cat([positives.image[used], found_image]), torch.cat([positives.anchor[used], found_anchor])

    boxes, by_image = outputs.boxes[image, anchor], Padding(targets.image, len(outputs.boxes))
    pills = by_image.pad(targets.boxes)[image]  # (samples, the most pills of an image, 4)
    sources = by_image.pad(targets.source + 1)[found_image] - 1  # -1 for padding
    overlap = box_iou(boxes[:, None], pills)[:, 0].nan_to_num().amax(1)
    distances = (boxes[len(pill) :, None] - pills[len(pill) :]).norm(dim=2).masked_fill(sources < 0, torch.inf)
    nearest_source = sources.gather(1, distances.argmin(1, keepdim=True))[:, 0]

    truth = torch.cat([targets.classes[pill], torch.full_like(found_image, UNNAMED)])
    true_box = torch.cat([targets.boxes[pill], boxes[len(pill) :]])
    is_node = torch.cat([is_surest & (targets.classes[pill] != UNNAMED), overlap[len(pill) :] < _MISS])
    source = torch.cat([targets.source[pill], nearest_source]).masked_fill(~is_node, -1)
    return Samples(image, anchor, overlap, truth, true_box, source)


def _rank_within_pill(outputs: AnchorOutputs, targets: Targets, positives: Positives) -> Tensor:
    """Each positive's place among those of its pill. Objectness alone would favour an anchor that boxes a neighbour."""
    at = positives.image, positives.anchor
    fit = (1 - box_errors(outputs.boxes[at], targets.boxes[positives.target])).clamp(min=1e-3)
    order = (outputs.objectness[at].sigmoid() * fit**4).argsort(descending=True, stable=True)
    pill, by_pill = positives.target[order].sort(stable=True)
    rank = torch.arange(len(pill), device=pill.device) - torch.searchsorted(pill, pill)
    return rank[order[by_pill].argsort()]


def _class_error(logits: Tensor, truth: Tensor) -> Tensor:
    return _mean(cross_entropy(logits[truth != UNNAMED], truth[truth != UNNAMED], reduction="none"))


def _mean(values: Tensor) -> Tensor:
    """Zero for no values, and still part of the graph: DDP needs a gradient for every parameter."""
    return values.sum() / max(len(values), 1)
