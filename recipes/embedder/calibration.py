"""Fit the weights that turn likeness into probability, on drugs whose photos training has not seen."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pgp.identification.catalogue import SHORTLIST
from pgp.identification.description import Description
from pgp.identification.evidence import aligned, imprint_likenesses, likenesses

_MOST_DRUGS = 40  # in a patient's gallery
_RIVALS = 100  # of a large gallery: the rest are too unlike the pill to count
_REPEATS = 3


class Trials(NamedTuple):
    """Each is a pill and a gallery. The first drug of the gallery is the pill's own."""

    likeness: dict[str, Tensor]  # (trials, drugs, photos of each)
    sizes: Tensor  # how many drugs each gallery has

    def evidence(self, weights: dict[str, Tensor]) -> Tensor:
        return torch.stack([weights[name] * values for name, values in self.likeness.items()]).sum(0).amax(2)


def in_small_galleries(pills: Description, drugs: np.ndarray, rng: np.random.Generator) -> Trials:
    """Each pill among a few drugs, which are enrolled from two other pictures each."""
    groups = [group for drug in np.unique(drugs) if len(group := np.flatnonzero(drugs == drug)) > 2]
    asked, photos = [], []
    for _ in range(_REPEATS):
        shuffled = np.array([rng.permutation(group)[:3] for group in groups])
        others = 1 + rng.random((len(groups), len(groups) - 1)).argsort(1)[:, :_MOST_DRUGS]
        asked.append(shuffled[:, 0])
        photos.append(shuffled[(np.arange(len(groups))[:, None] + np.pad(others, ((0, 0), (1, 0)))) % len(groups), 1:])
    sizes = (_MOST_DRUGS ** rng.uniform(0.2, 1, _REPEATS * len(groups))).round()
    return _trials(pills, pills, np.concatenate(asked), np.concatenate(photos), sizes)


def among_references(pills: Description, types: np.ndarray, references: Description, asked: np.ndarray) -> Trials:
    """`asked` holds the one side or the two of each pill, (pills, sides). There is a trial for each of its cells."""
    scores = (pills.mark @ references.mark.T).reshape(len(types), -1, 2).max(2)[asked].mean(1)
    scores[np.arange(len(asked)), types[asked[:, 0]]] = np.inf
    photos = 2 * np.argsort(-scores)[:, : _RIVALS + 1, None].repeat(asked.shape[1], 0) + np.arange(2)
    return _trials(pills, references, asked.ravel(), photos, np.full(asked.size, scores.shape[1]))


def fit(singles: list[Trials], pairs: Trials) -> dict[str, float]:
    weights = {name: torch.zeros((), requires_grad=True) for name in pairs.likeness}
    _minimise(weights, lambda: sum(_surprise(trials.evidence(weights), trials.sizes) for trials in singles))
    mean = pairs.evidence(weights).detach().unflatten(0, (-1, 2)).mean(1)
    both = {"both_sides": torch.ones((), requires_grad=True), "both_sides_bias": torch.zeros((), requires_grad=True)}
    _minimise(both, lambda: _surprise(both["both_sides"] * mean + both["both_sides_bias"], pairs.sizes[::2]))
    return {name: round(value.item(), 3) for name, value in (weights | both).items()}


def _trials(pills: Description, known: Description, asked: np.ndarray, photos: np.ndarray, sizes: np.ndarray) -> Trials:
    terms = {name: table[asked[:, None, None], photos] for name, table in likenesses(pills, known).items()}
    for trial, promise in enumerate(terms["mark"].max(2)):
        drugs = np.argsort(-promise)[: SHORTLIST // 2]
        pill, likeliest = pills.only(asked[trial, None]), known.only(photos[trial, drugs].ravel())
        agreements = aligned(pill.imprint[0], likeliest.imprint)[None]
        for name, values in imprint_likenesses(agreements, pill, likeliest).items():
            if name not in terms:
                terms[name] = np.zeros(photos.shape, np.float32)
            terms[name][trial, drugs] = values.reshape(-1, 2)
    return Trials({name: torch.from_numpy(values) for name, values in terms.items()}, torch.from_numpy(sizes).float())


def _surprise(evidence: Tensor, sizes: Tensor) -> Tensor:
    """At the right answer, when a pill's own drug is as often out of the gallery as in it."""
    logits = evidence - sizes.log()[:, None]
    others = logits[:, 1:].masked_fill(torch.arange(1, logits.shape[1]) > sizes[:, None], -math.inf)
    without = torch.nn.functional.softplus(others.logsumexp(1))
    return (torch.logaddexp(without, logits[:, 0]) - logits[:, 0] + without).mean()


def _minimise(weights: dict[str, Tensor], loss: Callable[[], Any]) -> None:
    optimizer = torch.optim.LBFGS(list(weights.values()), max_iter=150, line_search_fn="strong_wolfe")

    def with_gradients() -> Tensor:
        optimizer.zero_grad()
        (value := loss()).backward()
        return value

    optimizer.step(with_gradients)
