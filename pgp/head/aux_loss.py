"""The triplet co-occurrence enhancement loss (eq. 7), which teaches the pseudo-classifier the co-occurrence graph."""

import torch
from torch import Tensor

_NEIGHBOURS = 5  # the paper's k + 1


def neighbour_sets(cooccurrence: Tensor) -> tuple[Tensor, Tensor]:
    """For each class, its nearest and its furthest other classes as two 0/1 tables (N, N). Ties fall at random."""
    classes = len(cooccurrence)
    size = min(_NEIGHBOURS, (classes - 1) // 2)  # so that no class is in both
    tie_break = 1e-12 * torch.rand_like(cooccurrence)
    order = (cooccurrence + tie_break).fill_diagonal_(torch.inf).argsort(1, descending=True)
    nearest, furthest = (
        torch.zeros_like(cooccurrence).scatter_(1, chosen, 1.0)
        for chosen in (order[:, 1 : size + 1], order[:, classes - size :])
    )
    return nearest * (cooccurrence > 0), furthest


def aux_loss(logits: Tensor, classes: Tensor, mask: Tensor, nearest: Tensor, furthest: Tensor) -> Tensor:
    """Minus the mean of eq. 7, which the paper maximises, over the pills whose class (G, M) is not negative.

    `logits` (G, M, N) are the pseudo-classifier's, and `mask` (G, M) is false for padding.
    """
    probabilities = logits.float().softmax(-1)
    log_absent = (torch.log1p(-probabilities.clamp(max=1 - 1e-6)) * mask[..., None]).sum(1)
    present = -torch.expm1(log_absent)  # (G, N): that some pill of the photo is this drug
    photo, pill = (mask & (classes >= 0)).nonzero(as_tuple=True)
    truth = classes[photo, pill]
    right = probabilities[photo, pill, truth]
    gain = right * (present[photo] * nearest[truth]).sum(1) - (1 - right) * (present[photo] * furthest[truth]).sum(1)
    return -gain.sum() / max(len(gain), 1)
