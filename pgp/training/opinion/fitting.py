"""Train the network, and set how like a drug a pill must be."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from pgp.checking.opinion import MOST_BLUR
from pgp.datasets.records import LabelledPhoto
from pgp.devices import half_precision
from pgp.embedding.batches import as_floats
from pgp.embedding.export import to_onnx, with_card
from pgp.embedding.training import adamw
from pgp.identification.embedder import EMBEDDER, Embedder
from pgp.models.card import OpinionCard
from pgp.models.torch_runner import place
from pgp.priors.sizes import KnownSizes

from ..distributed import Team
from ..loop import Trainer
from ..options import TrainOptions
from .crops import ROOMY_FILL, CropBatches, read_crops, some_pills
from .network import PROTOTYPES, Likeness, Prototypes, shipped_network

log = logging.getLogger(__name__)

_SIDE, _BATCH, _RATE, _EPOCHS = 128, 64, 5e-4, 10
_MOST_OF_DRUG, _MOST_CROPS, _MOST_TRIED, _MOST_FOR_BLUR = 400, 30_000, 1000, 300
_MOST_SHARE = 0.35  # of the pixels that the detector was trained on
_DOUBTED = 0.1  # of right pills, so that strangers are doubted too
_PASSING = 0.02  # of pills, as the likest other drug


def usual_steps(options: TrainOptions, drugs: int, photos: int) -> int:
    """The pairs of look-alikes grow as the square of the drugs. A model of one class names nothing."""
    affordable = _MOST_SHARE * options.epochs * photos * options.imgsz**2 / (_BATCH * _SIDE**2)
    return max(round(min(30 + drugs**2 / 8, affordable)), _EPOCHS) * (drugs > 1)


def fit_opinion(
    train: Sequence[LabelledPhoto],
    held_out: Sequence[LabelledPhoto],
    drugs: int,
    steps: int,
    options: TrainOptions,
    device: torch.device,
) -> Tensor:
    """The bytes of its ONNX file. With no held-out photos its bar is set on training ones, and so is stricter."""
    most = min(_MOST_CROPS, steps * _BATCH)
    crops, labels = read_crops(some_pills(train, min(_MOST_OF_DRUG, 4 * most // drugs + 1), most), _SIDE, ROOMY_FILL)
    log.info(f"Learning each drug from its pills' own crops, for --prescription: {len(crops):,} of them")
    torch.manual_seed(options.seed)
    dtype = None if options.noamp else half_precision(device, training=True)
    objective = place(Prototypes(shipped_network(), dtype, drugs), device).eval()
    for drug in labels.unique().tolist():
        firsts = np.resize(np.flatnonzero(labels == drug), PROTOTYPES).tolist()
        objective.start(drug, as_floats(crops[firsts], device))

    batches = CropBatches(crops, labels, _BATCH, -(-steps // _EPOCHS), device)
    hyp = replace(adamw(_RATE, _BATCH), warmup_steps=20, ema_ramp=steps)
    loop = replace(options, epochs=_EPOCHS, batch_size=_BATCH, noval=True, cos_lr=False)
    trainer = Trainer(objective, batches, hyp, loop, Team(0, 1), fp16=dtype == torch.float16)
    trainer.fit(validate=lambda _: {}, save=lambda: None)

    likeness, tried = Likeness(trainer.average.model), held_out or train
    bar = _bar(likeness, *read_crops(some_pills(tried, _MOST_TRIED, min(most, _MOST_TRIED)), _SIDE), device)
    log_size, component, spread = KnownSizes.of(train, drugs)
    card = OpinionCard(_SIDE, bar, _most_blur(tried), log_size.tolist(), component.tolist(), spread)
    likeness.cpu().trained.dtype = None
    return torch.frombuffer(bytearray(with_card(to_onnx(likeness, _SIDE, ["logits"]), card)), dtype=torch.uint8)


@torch.no_grad()
def _bar(likeness: Likeness, crops: Tensor, labels: Tensor, device: torch.device) -> float:
    logits = torch.cat([likeness(batch.to(device)).cpu() for batch in crops.split(_BATCH)])
    own, others = logits.gather(1, labels[:, None]), logits.scatter(1, labels[:, None], -torch.inf)
    return float(max(own.quantile(_DOUBTED), others.amax(1).quantile(1 - _PASSING)))


def _most_blur(photos: Sequence[LabelledPhoto]) -> float:
    """A pill may be as blurred as those that the bar was set on."""
    embedder = Embedder(EMBEDDER)
    crops, _ = read_crops(some_pills(photos, _MOST_FOR_BLUR, _MOST_FOR_BLUR), embedder.card.imgsz)
    return max(float(np.quantile(embedder(list(crops.numpy()), turns=1).blur, 0.99)), MOST_BLUR)
