"""Set up a detector's training run, train it, and finish it."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from pgp.datasets.batches import TrainingBatches
from pgp.datasets.config import DataConfig, load_data_config
from pgp.datasets.holdout import LEAST_PILLS, hold_out_for_calibration
from pgp.datasets.photo_set import PhotoSet
from pgp.datasets.splits import read_split
from pgp.devices import half_precision
from pgp.errors import UserError
from pgp.evaluation.command import evaluate, scored_photos
from pgp.evaluation.options import ValOptions
from pgp.head.pill_head import PillHead
from pgp.models import export
from pgp.models.card import ModelCard
from pgp.models.checkpoint import Checkpoint, load_checkpoint
from pgp.models.options import ExportOptions
from pgp.models.runner import input_size, load_runner
from pgp.models.torch_runner import place
from yolov5.hyperparameters import Hyperparameters

from .batch_size import fit_batch_size
from .calibrate import calibrated
from .distributed import Team
from .launch import Launch
from .loop import Trainer
from .objective import DetectionObjective
from .opinion.fitting import fit_opinion, usual_steps
from .options import TrainOptions
from .recipe import load_recipe
from .run_folder import RunFolder
from .start import fit_to_data, freeze, starting_model
from .validation import COLUMNS, validate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """What each process prepares alone, before it joins the others."""

    objective: DetectionObjective
    spec: dict[str, Any]
    card: ModelCard
    data: DataConfig
    train: PhotoSet
    val: PhotoSet | None  # only the leader validates
    held_out: PhotoSet | None  # and calibrates


def run(options: TrainOptions) -> RunFolder:
    launch, asked = Launch.of(options, load_checkpoint), options.typed
    options, team, device = launch.options, launch.team, launch.device
    setup = _prepare(options, launch.resumed, device, team)
    objective = setup.objective
    data_path = Path(options.data) if Path(options.data).is_dir() else setup.data.file
    options = replace(options, data=str(data_path.resolve()))  # so that it resumes from any folder

    with team.joined(device):
        if options.batch_size < 0:
            fitted = team.leaders(fit_batch_size(objective, len(setup.train) // team.size))
            options = replace(options, batch_size=fitted * team.size)
        share = options.batch_size // team.size
        batches = TrainingBatches(
            setup.train, objective.hyp, share, options.seed, team.rank, team.size, options.workers, device.type != "cpu"
        )
        trainer = Trainer(objective, batches, objective.hyp, options, team, fp16=objective.dtype == torch.float16)
        folder = launch.folder(trainer, Checkpoint(setup.card, setup.spec, {}), COLUMNS, len(setup.train))
        if team.leads and folder.begin():
            _describe(folder.path, options, setup, batches)
        trainer.fit(partial(validate, setup.val, setup.card, share), folder.save_epoch)
    if team.leads and ("opinion_steps" in asked or not _is_exported(folder)):
        _finish(folder, options, setup)
    return folder


def _prepare(options: TrainOptions, resumed: Checkpoint | None, device: torch.device, team: Team) -> Setup:
    data = load_data_config(options.data)
    if resumed and resumed.training:
        if data.names != resumed.card.names:
            raise UserError(f"The names in {data.file} are not those that the run began with. Start a new run.")
        hyp, spec, model = Hyperparameters(**resumed.training["hyp"]), resumed.spec, resumed.model()
    else:
        hyp = load_recipe(options.hyp, options.optimizer)
        spec, model = starting_model(options, hyp, len(data.names))
    freeze(model, options.freeze or [0])
    size, _ = input_size([options.imgsz], model.stride)

    log.info(f"Data: {data.root}")
    # Plain models keep YOLOv5's scores, and so need no photos to calibrate on.
    most_held = options.holdout if isinstance(model.head, PillHead) else 0
    labels, held = hold_out_for_calibration(read_split(data, "train"), most_held)
    val = scored_photos(read_split(data, "val"), "val", size, options.cache) if team.leads else None
    train = PhotoSet(labels, "train", size, options.cache)
    held_out = PhotoSet(held, "calibration", size, options.cache) if held and team.leads else None
    if most_held and not held:
        log.info(f"Confidences will not be calibrated: that takes {LEAST_PILLS} pills that training can spare")
    if val and (shared := train.shared_with(val)):
        log.warning(f"{shared:,} validation photos are training photos too, so the scores will be too high")
    if not resumed:
        fit_to_data(model, train, labels, data.names, hyp, options.noautoanchor)
    elif resumed.training and resumed.training["photos"] != len(train):
        log.warning(
            f"The run began with {resumed.training['photos']:,} training photos, and keeps their graphs and anchors"
        )
    dtype = None if options.noamp else half_precision(device, training=True)
    objective = DetectionObjective(place(model, device), hyp, size, dtype)
    return Setup(objective, spec, ModelCard(data.names, [size, size], model.stride), data, train, val, held_out)


def _describe(folder: Path, options: TrainOptions, setup: Setup, batches: TrainingBatches) -> None:
    objective = setup.objective
    for photos in filter(None, (setup.train, setup.val, setup.held_out)):
        photos.list_left_out(folder)
    if not options.noplots:
        from .plots import plot_training_data  # matplotlib is slow to import

        plot_training_data(folder, batches, setup.card.names)
    precision = str(objective.dtype or torch.float32).removeprefix("torch.")
    log.info(
        f"Training in {folder} on {objective.model.head.anchors.device} ({precision}): {objective.size} px, "
        f"batches of {options.batch_size}, {objective.hyp.optimizer} at {objective.hyp.lr0:g}"
    )


def _is_exported(folder: RunFolder) -> bool:
    """Whether the export has been made since the last epoch."""
    exported = folder.best.with_suffix(".onnx")
    return exported.exists() and folder.last.exists() and exported.stat().st_mtime >= folder.last.stat().st_mtime


def _opinion(options: TrainOptions, setup: Setup, device: torch.device) -> torch.Tensor | None:
    train, held_out = ([e.photo for e in photos.examples] if photos else [] for photos in (setup.train, setup.held_out))
    drugs = len(setup.card.names)
    steps = usual_steps(options, drugs, len(train)) if options.opinion_steps is None else options.opinion_steps
    return fit_opinion(train, held_out, drugs, steps, options, device) if steps else None


def _finish(folder: RunFolder, options: TrainOptions, setup: Setup) -> None:
    trainer, device = folder.trainer, setup.objective.model.head.anchors.device
    assert setup.val is not None
    folder.end()
    opinion = _opinion(options, setup, device)
    if setup.held_out:
        log.info(f"Calibrating on {len(setup.held_out):,} photos that were kept out of training")
    for path in filter(Path.exists, (folder.best, folder.last)):
        checkpoint = replace(load_checkpoint(path), opinion=opinion)
        if setup.held_out:
            checkpoint = calibrated(checkpoint, setup.held_out, device, options.batch_size // trainer.team.size)
        checkpoint.save(path)
    export.run(ExportOptions(weights=str(folder.best)))
    if not options.noplots:
        from .plots import plot_history

        plot_history(folder.path, trainer.history)
        log.info(f"Scores of {folder.best}:")
        runner = load_runner(folder.best, str(device))
        evaluate(runner, setup.val, ValOptions(weights=str(folder.best), data=options.data), folder.path)
    log.info(f"Results are in {folder.path}")
