"""What the graphs are worth: whole models with and without them, and then each variant of the head.

The variants are trained on the first seed's frozen detector. Run again, it goes on from the runs that it finds.
"""

import contextlib
import copy
import sys
from dataclasses import replace
from typing import Any

import torch

from pgp.head.pill_head import PillHead
from pgp.head.priors import Priors
from pgp.machine import keep_freed_memory

from .accuracy import HEADER, Protocol, print_row, protocol_parser
from .frozen_detector import Change, FrozenDetector


def shuffle_labels(priors: Priors) -> None:
    order = torch.randperm(len(priors.log_size))
    for name, table in priors.named_buffers():
        if table.ndim:
            setattr(priors, name, table[order][:, order] if table.ndim == 2 else table[order])


def shuffled(head: PillHead, seed: int) -> PillHead:
    torch.manual_seed(seed)
    head = copy.deepcopy(head)
    shuffle_labels(head.fusion.priors)
    return head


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
    "No graphs": (PAPER | {"graphs": [], "aux_loss": 0}, None),
    "The paper's head": (PAPER, None),
    "v1: co-occurrence alone": (PAPER | {"graphs": ["cooccurrence"], "transformer": False, "aux_loss": 0}, None),
    "v2: no size graph": (PAPER | {"graphs": ["cooccurrence", "visual"]}, None),
    "v3: no visual graph": (PAPER | {"graphs": ["cooccurrence", "size"]}, None),
    "v4: no transformer": (PAPER | {"transformer": False}, None),
    "v5: no eq. 7": (PAPER | {"aux_loss": 0}, None),
    "Ours": ({}, None),
    "Ours, trained on shuffled graphs": ({}, shuffle_labels),
    **{f"Ours, edges {share:+.0%}": ({}, change_edges(share)) for share in (-0.25, -0.5, 0.25, 0.5)},
}


def main() -> None:
    args = protocol_parser(__doc__, seeds=[0, 1]).parse_args()
    protocol, first = Protocol(args.data, args.coco, args.img, args.epochs, args.project), args.seeds[0]
    keep_freed_memory()
    print(HEADER)
    for cfg in ("yolov5s.yaml", "pgp-yolov5s.yaml"):
        print_row(f"`{cfg}`, from scratch", [protocol.score(replace(protocol, coco="").train(cfg, first))])
    for cfg in ("yolov5n.yaml", "pgp-yolov5n.yaml"):
        print_row(f"`{cfg}`", [protocol.score(protocol.train(cfg, seed)) for seed in args.seeds])

    with contextlib.redirect_stdout(sys.stderr):
        detector = FrozenDetector(protocol.train("pgp-yolov5n.yaml", first), args.data)
    print_row("Its first seed, graphs shuffled", [detector.score(shuffled(detector.head, s)) for s in args.seeds])
    for name, variant in VARIANTS.items():
        print_row(name, [detector.score(detector.train_head(*variant, seed)) for seed in args.seeds])


if __name__ == "__main__":
    main()
