"""From likeness to probability."""

from dataclasses import dataclass

import numpy as np

from .description import Description
from .imprints import agreement

_CLOSEST = 0.05
_LEGIBLE_BLUR = 0.008  # at which about half of all imprints can be read
_UNRELATED = 0.3  # how well two different imprints usually agree
_SHARP_BLUR, _DETAIL_SCALE = 0.01, 30


def likenesses(pills: Description, photos: Description) -> dict[str, np.ndarray]:
    """What the vectors say, (pills, photos) each."""
    # Near 1, a cosine's last hundredths say as much as its first tenths.
    mark, look = (-np.log(_CLOSEST + 1 - a @ b.T) for a, b in ((pills.mark, photos.mark), (pills.look, photos.look)))
    return _by_legibility({"bias": np.ones_like(mark), "mark": mark, "look": look}, pills, photos)


def aligned(imprint: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Its agreement with each, beyond chance. It is too slow for every photo of a large gallery, and 0 for most."""
    return (agreement(imprint, others) - _UNRELATED).clip(0)


def imprint_likenesses(agreements: np.ndarray, pills: Description, photos: Description) -> dict[str, np.ndarray]:
    return _by_legibility({"imprint": agreements**2}, pills, photos)


def sharpened(evidence: np.ndarray, detail: np.ndarray, pills: Description) -> np.ndarray:
    """For ranking only. Evidence levels off among look-alikes, which a sharp crop's mark and imprint tell apart."""
    sharpness = 1 / (1 + (pills.blur[:, None] / _SHARP_BLUR) ** 4)
    return evidence + sharpness * (_DETAIL_SCALE * detail - evidence)


@dataclass(frozen=True)
class Calibration:
    """Evidence is the log of how much likelier a pill is to look so if it is a photo's drug than if it is any other."""

    weights: dict[str, float]

    def evidence(self, pills: Description, photos: Description) -> np.ndarray:
        agreements = np.stack([aligned(imprint, photos.imprint) for imprint in pills.imprint])
        return self.of_vectors(pills, photos) + self.of_imprints(agreements, pills, photos)

    def of_vectors(self, pills: Description, photos: Description) -> np.ndarray:
        return self._weighed(likenesses(pills, photos)) + np.log(1.001 - pills.absent[:, None])

    def of_imprints(self, agreements: np.ndarray, pills: Description, photos: Description) -> np.ndarray:
        return self._weighed(imprint_likenesses(agreements, pills, photos))

    def of_sides(self, evidence: np.ndarray) -> np.ndarray:
        """From that of one side or both, (sides, drugs), to that of the pill. Two sides are partly the same news."""
        if len(evidence) == 1:
            return evidence[0]
        return self.weights["both_sides"] * evidence.mean(0) + self.weights["both_sides_bias"]

    def _weighed(self, terms: dict[str, np.ndarray]) -> np.ndarray:
        return np.sum([self.weights[name] * values for name, values in terms.items()], 0)


def probabilities(evidence: np.ndarray, unknown: float) -> np.ndarray:
    """From (pills, drugs) to (pills, drugs + 1). The last is that of no drug of these, whose prior is `unknown`."""
    return with_stranger(evidence + np.log((1 - unknown) / unknown / evidence.shape[1]))


def with_stranger(log_odds: np.ndarray) -> np.ndarray:
    """The probability of each drug and then of none, from each drug's log odds against none."""
    return softmax(np.pad(log_odds, ((0, 0), (0, 1))))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis. Naming pills should not wait for SciPy's import."""
    odds = np.exp(logits - logits.max(-1, keepdims=True), dtype=float)
    return odds / odds.sum(-1, keepdims=True)


def _by_legibility(terms: dict[str, np.ndarray], pills: Description, photos: Description) -> dict[str, np.ndarray]:
    """Each term, and the same again as far as both crops are sharp: it counts for more or less then."""
    legible = 1 / (1 + (np.maximum(pills.blur[:, None], photos.blur) / _LEGIBLE_BLUR) ** 2)
    return terms | {f"legible_{name}": legible * values for name, values in terms.items()}
