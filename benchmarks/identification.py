"""`Gallery.identify` on ePillID: its four metrics, and its time beside that of the paper's best model."""

import argparse
from pathlib import Path

import numpy as np
import torch

from pgp import Gallery
from pgp.datasets.epillid import HOLDOUT, EPillID, PillImage, both_sides, read_epillid
from pgp.embedding.batches import read_images
from pgp.embedding.network import Architecture, EmbeddingNetwork
from pgp.embedding.objective import EmbeddingObjective
from pgp.embedding.scoring import embed_all
from pgp.evaluation.retrieval import in_both_galleries, retrieval_table
from pgp.identification.embedder import EMBEDDER
from pgp.identification.enrol import add_epillid
from pgp.models.torch_runner import place

from .side_by_side import compare_calls


def confidences(gallery: Gallery, data: EPillID, queries: list[list[PillImage]]) -> tuple[np.ndarray, np.ndarray]:
    """(queries, types), and the right types."""
    types = {name: index for index, name in enumerate(data.names)}
    columns, scores = np.array([types[name] for name in gallery.names]), np.zeros((len(queries), len(types)))
    for row, sides in zip(scores, queries, strict=True):
        row[columns] = gallery.identify(*(side.path for side in sides)).confidences
    return scores, np.array([sides[0].pill_type for sides in queries])


def time_both(gallery: Gallery, data: EPillID, pairs: list[list[PillImage]]) -> None:
    """Each reads two files, and compares them with references that it has embedded before."""
    shape = Architecture("resnet152", "cbp")  # untrained, which takes as long
    paper = EmbeddingObjective(place(EmbeddingNetwork(shape), torch.device("cpu")), None).eval()
    references = torch.randn(shape.width, len(data.references))

    def as_the_paper(sides: list[PillImage]) -> object:
        return (embed_all(paper, read_images(sides, 224)) @ references).view(2, -1, 2).amax(2).mean(0).argsort()

    calls = {"pgpnet": lambda sides: gallery.identify(*(side.path for side in sides)), "ResNet-152, CBP": as_the_paper}
    compare_calls("A query of both sides", calls, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="ePillID's folder")
    parser.add_argument("--gallery", type=Path, required=True, help="where its gallery is, or is to be made")
    parser.add_argument("--fold", type=int, default=HOLDOUT, help="of the queries")
    parser.add_argument("--embedder", default=EMBEDDER, help="by default the shipped one")
    args = parser.parse_args()
    data, gallery = read_epillid(args.data), Gallery(args.gallery, embedder=args.embedder)
    if not args.gallery.exists():
        add_epillid(gallery, args.data)
    images = data.folds[args.fold]
    pairs = [[images[front], images[back]] for front, back in both_sides(images)]
    print(f"{len(pairs)} pairs and {len(images)} images, among the gallery's {len(gallery.names):,} drugs")
    kinds = {"both sides": pairs, "one side": [[image] for image in images]}
    print(retrieval_table(in_both_galleries(data, {kind: confidences(gallery, data, q) for kind, q in kinds.items()})))
    time_both(gallery, data, pairs[::10])


if __name__ == "__main__":
    main()
