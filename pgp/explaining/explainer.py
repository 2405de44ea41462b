"""Explain the names that a PGP model gives to a photo's pills."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from pgp.errors import UserError
from pgp.head.pill_head import Nodes, PillHead
from pgp.inference.options import DetectOptions
from pgp.inference.results import best_candidates
from pgp.models.card import ModelCard
from pgp.models.checkpoint import load_checkpoint
from pgp.photos import Photo
from yolov5.letterbox import Letterbox
from yolov5.nms import Thresholds

from .explanation import Explanation, Neighbour
from .influence import edge_mask, message_margins

_THRESHOLDS = Thresholds.of(ModelCard.conf_thres, DetectOptions.iou_thres, DetectOptions.max_det)
_CANDIDATES, _NEIGHBOURS = 3, 4


class Explainer:
    def __init__(self, weights: Path) -> None:
        checkpoint = load_checkpoint(weights)
        self.card, self.model = checkpoint.card, checkpoint.model().fold()
        if not isinstance(self.model.head, PillHead) or len(self.card.names) < 2:
            raise UserError(f"{weights} has no graph head, or only one name. Train with --cfg pgp-yolov5s.yaml.")
        self.head: PillHead = self.model.head

    def __call__(self, photo: Photo, most: int) -> list[Explanation]:
        """Of the pills that `detect.py` reports, numbered in its order: the renamed, then the least sure."""
        letterbox = Letterbox.fit(photo.width, photo.height, (self.card.imgsz[0], self.card.imgsz[1]), self.card.stride)
        image = (torch.tensor(letterbox.apply(photo.pixels)).permute(2, 0, 1)[None] / 255).requires_grad_()
        outputs = self.model(image)
        seen = self.head.look(outputs, *self.head.candidates(outputs, _THRESHOLDS))
        nodes = Nodes(*(field.detach() for field in seen))
        with torch.no_grad():
            found = self.head.detect(outputs, _THRESHOLDS)
        before, after = (found.objectness[:, None] * p for p in (found.appearance, found.probabilities))
        confidences, names = after.max(1)
        reported = [
            pill for pill in confidences.argsort(descending=True).tolist() if confidences[pill] > ModelCard.conf_thres
        ]
        if not reported:
            return []
        renamed = before.argmax(1) != names
        rivals = torch.where(renamed, before.argmax(1), after.topk(2).indices[:, 1])
        sways = torch.stack(
            [
                message_margins(self.head, nodes, ["cooccurrence", "coprescription", "own drug"], names, rivals),
                message_margins(self.head, nodes, ["size"], names, rivals),
                edge_mask(self.head, nodes, names),
            ],
            2,
        )

        def explain(pill: int) -> Explanation:
            others = [other for other in reported if other != pill]
            others.sort(key=lambda other: -float(sways[pill, other].abs().sum()))
            return Explanation(
                number=reported.index(pill) + 1,
                box=tuple(letterbox.to_photo(found.boxes[pill].numpy()).round().astype(int).tolist()),
                before=best_candidates(before[pill].numpy(), self.card.names, _CANDIDATES),
                after=best_candidates(after[pill].numpy(), self.card.names, _CANDIDATES),
                rival=self.card.names[rivals[pill]],
                neighbours=[
                    Neighbour(reported.index(other) + 1, self.card.names[names[other]], *sways[pill, other].tolist())
                    for other in others[:_NEIGHBOURS]
                ],
                saliency=_saliency(seen.logits[pill].log_softmax(0)[names[pill]], image, letterbox),
            )

        chosen = sorted(reported, key=lambda pill: (not renamed[pill], float(confidences[pill])))[:most]
        return [explain(pill) for pill in reported if pill in chosen]


def _saliency(evidence: Tensor, image: Tensor, letterbox: Letterbox) -> np.ndarray:
    """How strongly the evidence for a name depends on each part of the photo, without the letterbox's margin."""
    gradient = torch.autograd.grad(evidence, image, retain_graph=True)[0][0].norm(dim=0).numpy()
    left, top, right, bottom = (
        letterbox.to_network(np.array([0, 0, letterbox.width, letterbox.height])).round().astype(int)
    )
    smooth = cv2.GaussianBlur(gradient[top:bottom, left:right], (0, 0), 1.5)
    return smooth / max(smooth.max(), 1e-30)
