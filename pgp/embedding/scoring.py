"""`pgpnet val-embedder`, and the validation after each epoch."""

import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pgp.datasets.epillid import read_epillid
from pgp.devices import choose_device, half_precision
from pgp.errors import UserError
from pgp.evaluation.retrieval import Retrieval, by_protocol, retrieval_table
from pgp.models.torch_runner import place

from .batches import as_floats, read_images
from .network import load_embedder_checkpoint
from .objective import EmbeddingObjective
from .options import ValEmbedderOptions

log = logging.getLogger(__name__)

_BATCH = 128


def run(options: ValEmbedderOptions) -> dict[str, Retrieval]:
    data, device = read_epillid(options.data), choose_device(options.device)
    checkpoint = load_embedder_checkpoint(Path(options.weights).expanduser())
    model, queries = checkpoint.model(), data.folds[options.fold]
    if model.architecture.classifies and model.architecture.classes != len(data.references):
        raise UserError(
            f"{options.weights} classifies other pill types than {options.data} has. Give the data of its run."
        )
    objective = EmbeddingObjective(place(model, device), half_precision(device, training=True))
    pixels = (read_images(images, checkpoint.card.imgsz) for images in (queries, data.references))
    results = by_protocol(data, queries, type_scores(objective, *pixels))
    log.info(retrieval_table(results))
    return results


@torch.inference_mode()
def embed_all(objective: EmbeddingObjective, pixels: Tensor) -> Tensor:
    device = next(objective.parameters()).device
    return torch.cat([objective.embed(as_floats(batch, device)) for batch in pixels.split(_BATCH)])


@torch.inference_mode()
def type_scores(objective: EmbeddingObjective, queries: Tensor, references: Tensor) -> np.ndarray:
    """(queries, types): the larger of the probabilities, or of the cosines, of a type's two sides."""
    embeddings = embed_all(objective, queries)
    if objective.model.architecture.classifies:
        sides = objective.model.classifier(embeddings).softmax(1)
    else:
        sides = functional.normalize(embeddings) @ functional.normalize(embed_all(objective, references)).T
    return sides.view(len(queries), -1, 2).amax(2).cpu().numpy()
