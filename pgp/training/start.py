"""The model that a new run starts from."""

import logging
from collections.abc import Container
from pathlib import Path
from typing import Any

import torch

from pgp.configs import find_config, read_extended
from pgp.datasets.photo_set import PhotoSet
from pgp.datasets.records import Split
from pgp.errors import UserError
from pgp.head.pill_head import PillHead
from pgp.models.build import build_model
from pgp.models.checkpoint import load_checkpoint
from pgp.models.download import COCO_CHECKPOINTS, coco_checkpoint_for, fetch_coco_checkpoint, fetching_imagenet
from pgp.priors.graphs import build_graphs
from yolov5.autoanchor import refit_anchors
from yolov5.backbones import TimmStage
from yolov5.hyperparameters import Hyperparameters
from yolov5.model import Model

from .options import TrainOptions

log = logging.getLogger(__name__)

_DEFAULT_MODEL = "pgp-yolov5s.yaml"


def starting_model(options: TrainOptions, hyp: Hyperparameters, classes: int) -> tuple[dict[str, Any], Model]:
    """The architecture of --cfg or --weights, with every tensor of --weights that fits."""
    origin = options.cfg or _DEFAULT_MODEL
    if not options.cfg and options.weights in COCO_CHECKPOINTS:
        origin = options.weights.replace(".pt", ".yaml")  # in case the download fails
    spec = read_extended(find_config(origin))
    default = "" if "Timm" in str(spec.get("backbone")) else coco_checkpoint_for(spec)
    path = _starting_file(default if options.weights is None else options.weights)
    checkpoint = load_checkpoint(path) if path else None
    inherits = checkpoint is not None and bool(options.weights) and not options.cfg
    if checkpoint and inherits:
        spec, origin = checkpoint.spec, str(path)
    if hyp.anchors:
        spec = {**spec, "anchors": round(hyp.anchors)}

    torch.manual_seed(options.seed)
    model = build_model(spec, classes, origin)
    log.info(f"Model: {origin}, {sum(p.numel() for p in model.parameters()):,} parameters, {classes} classes")
    if not options.cfg and classes > 1 and not isinstance(model.head, PillHead):
        log.warning("This is plain YOLOv5, as in --weights. For the graph head, add --cfg pgp-yolov5n.yaml (or s)")
    if checkpoint:
        copied, total = model.transfer(checkpoint.weights, anchors=inherits), len(model.state_dict())
        (log.info if copied > total / 2 else log.warning)(f"Started from {path}: {copied} of {total} tensors fit")
    if options.weights != "":
        _load_imagenet(model, checkpoint.weights if checkpoint else {})
    return spec, model


def _load_imagenet(model: Model, given: Container[str]) -> None:
    """Into each timm layer that the starting weights do not cover."""
    stages = [
        layer
        for name, layer in model.named_modules()
        if isinstance(layer, TimmStage) and not all(f"{name}.{key}" in given for key in layer.state_dict())
    ]
    if not stages:
        return
    with fetching_imagenet(stages[0].origin[0]):
        for stage in stages:
            stage.load_imagenet()


def _starting_file(name: str | None) -> Path | None:
    if name is None:
        log.warning("No COCO checkpoint has this model's width, so training starts from scratch")
    if not name:
        return None
    return fetch_coco_checkpoint(name) if name in COCO_CHECKPOINTS else Path(name).expanduser()


def fit_to_data(
    model: Model, photos: PhotoSet, train: Split, names: list[str], hyp: Hyperparameters, keep_anchors: bool
) -> None:
    """Give the model the data's prior graphs and, if its own cannot reach the boxes, new anchors."""
    head = model.head
    if isinstance(head, PillHead):
        head.fusion.priors.fill(build_graphs(train, names))
        head.calibration.shifts.zero_()  # the starting weights' was for other data
    placeholders = bool((head.anchors == 1).all())
    if not keep_anchors or placeholders or hyp.anchors:
        sizes = torch.from_numpy(photos.box_sizes()).float()
        before, after = refit_anchors(head, sizes, hyp.anchor_t, force=placeholders or hyp.anchors > 0)
        log.info(
            f"Anchors reach {after:.1%} of the boxes" + (f", refitted from {before:.1%}" if after != before else "")
        )


def freeze(model: Model, layers: list[int]) -> None:
    """One number N freezes layers 0 to N - 1; several freeze those."""
    chosen = set(range(layers[0]) if len(layers) == 1 else layers)
    if not chosen < set(range(len(model.model))):
        raise UserError(f"--freeze must leave something to train: the layers are 0 to {len(model.model) - 1}.")
    for index in chosen:
        model.model[index].requires_grad_(False)
