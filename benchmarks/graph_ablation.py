"""Which parts of the graph head help: train each variant on one frozen detector's cached features, and score it.

The detector's boxes and visual features are computed once, for augmented training batches and for the scored photos.
Each variant then gets a new pseudo-classifier and a new fusion module, trained on those with the project's losses.
"""

import argparse
import copy
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from pgp.datasets.batches import TrainingBatches, validation_batches
from pgp.datasets.config import load_data_config
from pgp.datasets.photo_set import PhotoSet
from pgp.datasets.splits import read_split
from pgp.devices import half_precision
from pgp.evaluation.command import read_scored_photos
from pgp.evaluation.naming import judge_naming
from pgp.evaluation.options import ValOptions
from pgp.evaluation.predictions import to_prediction
from pgp.evaluation.scores import score
from pgp.head.fusion import Fusion
from pgp.head.loss import Samples, choose_samples, sample_losses
from pgp.head.padding import Padding
from pgp.head.pill_head import Nodes, PillHead
from pgp.head.priors import Priors
from pgp.machine import keep_freed_memory
from pgp.models.checkpoint import load_checkpoint
from pgp.models.runner import Found, Selection
from pgp.models.torch_runner import place, run_network
from pgp.training.recipe import load_recipe
from yolov5.assign import assign
from yolov5.nms import Thresholds

SELECTION = Selection(ValOptions.conf_thres, ValOptions.iou_thres, ValOptions.max_det)
HYP = load_recipe("hyp.pills.yaml")
Change = Callable[[Priors], None]


def shuffle_labels(priors: Priors) -> None:
    order = torch.randperm(len(priors.log_size))
    for name, table in priors.named_buffers():
        if table.ndim:
            setattr(priors, name, table[order][:, order] if table.ndim == 2 else table[order])


def change_edges(share: float) -> Change:
    """In both co-occurrence graphs: remove that share of the edges or, if it is positive, add as many at random."""

    def change(priors: Priors) -> None:
        for table in (priors.cooccurrence, priors.together):
            edges, gaps = (table > 0).triu(1).nonzero(), (table == 0).triu(1).nonzero()
            pool = gaps if share > 0 else edges
            first, second = pool[torch.randperm(len(pool))[: round(abs(share) * len(edges))]].T
            like = edges[torch.randint(len(edges), first.shape)].T
            table[first, second] = table[second, first] = table[like[0], like[1]] * (share > 0)

    return change


PAPER: dict[str, Any] = {"messages": []}
VARIANTS: dict[str, tuple[dict[str, Any], Change | None]] = {
    "no graphs": (PAPER | {"graphs": [], "aux_loss": 0}, None),
    "the paper's head": (PAPER, None),
    "v1": (PAPER | {"graphs": ["cooccurrence"], "transformer": False, "aux_loss": 0}, None),
    "v2": (PAPER | {"graphs": ["cooccurrence", "visual"]}, None),
    "v3": (PAPER | {"graphs": ["cooccurrence", "size"]}, None),
    "v4": (PAPER | {"transformer": False}, None),
    "v5": (PAPER | {"aux_loss": 0}, None),
    "ours": ({}, None),
    "ours, class labels shuffled": ({}, shuffle_labels),
    **{f"ours, edges {share:+.0%}": ({}, change_edges(share)) for share in (-0.25, -0.5, 0.25, 0.5)},
}


class FrozenDetector:
    @torch.no_grad()
    def __init__(self, weights: Path, data: str, epochs: int) -> None:
        checkpoint, config, cpu = load_checkpoint(weights), load_data_config(data), torch.device("cpu")
        model, size = place(checkpoint.model().fold(), cpu), checkpoint.card.imgsz[0]
        assert isinstance(model.head, PillHead)
        self.head: PillHead = model.head
        batches = TrainingBatches(PhotoSet(read_split(config, "train"), "train", size, "auto"), HYP, 16, seed=99)
        self.training: list[tuple[Nodes, Samples]] = []
        for images, targets in (batch for epoch in range(epochs) for batch in batches.epoch(epoch)):
            outputs = run_network(model, images, half_precision(cpu, training=True))
            samples = choose_samples(self.head, outputs, targets, assign(self.head, outputs, targets, HYP.anchor_t))
            self.training.append((self.head.look(outputs, samples.image, samples.anchor), samples))
        self.scored = []
        thresholds = Thresholds.of(SELECTION.conf_thres, SELECTION.iou_thres, SELECTION.max_det)
        photos = read_scored_photos(config, "val", size, "auto")
        for batch, [example], [letterbox] in validation_batches(photos, 1, model.stride):
            outputs = run_network(model, batch.images, None)
            self.scored.append(
                (example, letterbox, self.head.look(outputs, *self.head.candidates(outputs, thresholds)))
            )

    def train_head(self, switches: dict[str, Any], change: Change | None, passes: int) -> PillHead:
        torch.manual_seed(0)
        head = copy.deepcopy(self.head)
        priors, head.config = head.fusion.priors, replace(head.config, **switches)
        head.classifier.reset_parameters()
        head.fusion = Fusion(head.classifier.out_features, head.config)
        head.fusion.priors = priors
        if change:
            change(priors)
        learned = [*head.classifier.requires_grad_().parameters(), *head.fusion.parameters()]
        optimizer = torch.optim.AdamW(learned, 2 * HYP.lr0, weight_decay=HYP.weight_decay, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, HYP.lrf, passes * len(self.training))
        for nodes, samples in self.training * passes:
            losses = sample_losses(head, nodes._replace(logits=head.classifier(nodes.features)), samples, HYP)
            torch.stack(list(losses.values())).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        return head

    @torch.no_grad()
    def figures(self, head: PillHead) -> str:
        predictions = []
        for example, letterbox, nodes in self.scored:
            nodes = nodes._replace(logits=head.classifier(nodes.features))
            logits, boxes = head.reason(nodes, Padding(torch.zeros(len(nodes.boxes), dtype=torch.long), 1))
            scores = (field.numpy() for field in (nodes.objectness, logits.softmax(1), nodes.logits.softmax(1)))
            predictions.append(to_prediction(example, Found(letterbox.to_photo(boxes.numpy()), *scores), SELECTION))
        classes = head.classifier.out_features
        overall, naming = score(predictions, classes).overall, judge_naming(predictions, classes)
        shares = (overall.ap, overall.ap50, naming.right_by_appearance / naming.found, naming.right / naming.found)
        return " | ".join(f"{100 * share:.1f}" for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--weights", type=Path, required=True, help="a PGP model trained on --data")
    parser.add_argument("--epochs", type=int, default=3, help="of augmented training photos to cache")
    parser.add_argument("--passes", type=int, default=3, help="over the cache, for each variant")
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    keep_freed_memory()
    detector = FrozenDetector(args.weights, args.data, args.epochs)
    print("| Head | mAP | AP50 | named right by appearance | named right |\n|---|---|---|---|---|")
    for name in args.only:
        print(f"| {name} | {detector.figures(detector.train_head(*VARIANTS[name], args.passes))} |", flush=True)


if __name__ == "__main__":
    main()
