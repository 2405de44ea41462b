"""Train many heads cheaply: one detector's boxes and visual features are computed once, and kept."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from pgp.datasets.batches import TrainingBatches, validation_batches
from pgp.datasets.config import load_data_config
from pgp.datasets.holdout import hold_out_for_calibration
from pgp.datasets.photo_set import PhotoSet
from pgp.datasets.splits import read_split
from pgp.devices import half_precision
from pgp.evaluation.assessment import assess
from pgp.evaluation.command import scored_photos
from pgp.head.fusion import Fusion
from pgp.head.loss import Samples, choose_samples, sample_losses
from pgp.head.padding import Padding
from pgp.head.pill_head import Nodes, PillHead
from pgp.head.priors import Priors
from pgp.models.checkpoint import load_checkpoint
from pgp.models.runner import Found
from pgp.models.torch_runner import place, run_network
from pgp.training.calibrate import calibrate, find_candidates
from pgp.training.options import TrainOptions
from pgp.training.recipe import load_recipe
from pgp.training.validation import SELECTION
from yolov5.assign import assign
from yolov5.nms import Thresholds

Change = Callable[[Priors], None]

_HYP = load_recipe(str(TrainOptions.hyp))
_EPOCHS, _PASSES = 3, 3  # of augmented photos that are kept, and over those for each head


class FrozenDetector:
    @torch.no_grad()
    def __init__(self, weights: Path, data: str) -> None:
        checkpoint, config, cpu = load_checkpoint(weights), load_data_config(data), torch.device("cpu")
        model, size = place(checkpoint.model().fold(), cpu), checkpoint.card.imgsz[0]
        assert isinstance(model.head, PillHead)
        self.head: PillHead = model.head

        train, held = hold_out_for_calibration(read_split(config, "train"), TrainOptions.holdout)
        self.held_out = find_candidates(model, PhotoSet(held, "calibration", size, "auto"), 16) if held else None
        batches = TrainingBatches(PhotoSet(train, "train", size, "auto"), _HYP, 16, seed=99)  # not the run's own
        self.training: list[tuple[Nodes, Samples]] = []
        for images, targets in (batch for epoch in range(_EPOCHS) for batch in batches.epoch(epoch)):
            outputs = run_network(model, images, half_precision(cpu, training=True))
            samples = choose_samples(self.head, outputs, targets, assign(self.head, outputs, targets, _HYP.anchor_t))
            self.training.append((self.head.look(outputs, samples.image, samples.anchor), samples))

        self.scored = []
        thresholds = Thresholds.of(SELECTION.conf_thres, SELECTION.iou_thres, SELECTION.max_det)
        photos = scored_photos(read_split(config, "val"), "val", size, "auto")
        for batch, [example], [letterbox] in validation_batches(photos, 1, model.stride):
            outputs = run_network(model, batch.images, None)
            nodes = self.head.look(outputs, *self.head.candidates(outputs, thresholds))
            self.scored.append((example, letterbox, nodes))

    def train_head(self, switches: Mapping[str, Any], change: Change | None, seed: int) -> PillHead:
        """A new pseudo-classifier and fusion module, with the losses and the calibration of a whole run."""
        torch.manual_seed(seed)
        head = copy.deepcopy(self.head)
        priors, head.config = head.fusion.priors, replace(head.config, **switches)
        head.classifier.reset_parameters()
        head.fusion = Fusion(head.classifier.out_features, head.config)
        head.fusion.priors = priors
        if change:
            change(priors)
        learned = [*head.classifier.requires_grad_().parameters(), *head.fusion.parameters()]
        optimizer = torch.optim.AdamW(learned, 2 * _HYP.lr0, weight_decay=_HYP.weight_decay, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, _HYP.lrf, _PASSES * len(self.training))
        for nodes, samples in self.training * _PASSES:
            losses = sample_losses(head, _classified(head, nodes), samples, _HYP)
            torch.stack(list(losses.values())).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if self.held_out:
            calibrate(head.requires_grad_(False), self.held_out._replace(nodes=_classified(head, self.held_out.nodes)))
        return head

    @torch.no_grad()
    def score(self, head: PillHead) -> dict[str, float]:
        photos = []
        for example, letterbox, cached in self.scored:
            nodes = _classified(head, cached)
            logits, boxes = head.reason(nodes, Padding(torch.zeros(len(nodes.boxes), dtype=torch.long), 1))
            scores = (field.numpy() for field in head.calibration(nodes.objectness, logits, nodes.logits))
            photos.append((example, Found(letterbox.to_photo(boxes.numpy()), *scores)))
        return assess(photos, SELECTION, head.classifier.out_features).figures()


def _classified(head: PillHead, nodes: Nodes) -> Nodes:
    return nodes._replace(logits=head.classifier(nodes.features))
