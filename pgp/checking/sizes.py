"""What a pill's size beside the others says of its drug: the detector's size messages, and no other kind."""

import numpy as np

from pgp.identification.evidence import with_stranger
from pgp.priors.sizes import GUESSES, MOST_SENDERS, KnownSizes, log_diagonals, size_fit

_TRUST = 4
_SLACK, _NOISE = 1.5, 2  # in spreads. Within the slack all sizes fit alike, so a right neighbour changes nothing


def size_evidence(log_odds: np.ndarray, boxes: np.ndarray, is_whole: np.ndarray, known: KnownSizes) -> np.ndarray:
    """(pills, drugs), never above 0: a size can rule a drug out, but a stranger may be of any size."""
    evidence, totals = np.zeros((2, *log_odds.shape))
    seen, beliefs = log_diagonals(boxes), with_stranger(log_odds)[:, :-1]
    for sender in np.flatnonzero(is_whole)[:MOST_SENDERS]:
        guesses = np.argsort(-beliefs[sender])[:GUESSES]
        drugs = np.flatnonzero(np.isin(known.component, known.component[guesses]))
        weights = beliefs[sender, guesses] * (known.component[drugs, None] == known.component[guesses])
        misfit = (seen - seen[sender])[:, None, None] - (known.log_size[drugs, None] - known.log_size[guesses])
        fit = size_fit((abs(misfit) - _SLACK * known.spread).clip(0), _NOISE * known.spread) ** _TRUST
        hears = (is_whole & (np.arange(len(boxes)) != sender))[:, None]
        evidence[:, drugs] += hears * np.log((1 - (weights * (1 - fit)).sum(2)).clip(1e-9))
        totals[:, drugs] += hears * weights.sum(1)
    return evidence / totals.clip(1)  # every neighbour is set against the same box, so they are one witness
