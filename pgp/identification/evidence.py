"""From likeness to probability."""

from dataclasses import dataclass

import numpy as np

from .description import Description

_LEGIBLE_BLUR = 0.008  # at which about half of all imprints can be read


def likenesses(pills: Description, photos: Description) -> dict[str, np.ndarray]:
    """What the calibration weighs, (pills, photos) each."""
    mark, look = pills.mark @ photos.mark.T, pills.look @ photos.look.T
    legible = 1 / (1 + (np.maximum(pills.blur[:, None], photos.blur) / _LEGIBLE_BLUR) ** 2)
    return {"bias": np.ones_like(mark), "mark": mark, "look": look, "legible": legible, "legible_mark": legible * mark}


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, float]

    def evidence(self, pills: Description, photos: Description) -> np.ndarray:
        """The log of how much likelier each pill is to look so if it is the photo's drug than if it is any other."""
        return np.sum([self.weights[name] * values for name, values in likenesses(pills, photos).items()], 0)

    def of_sides(self, evidence: np.ndarray) -> np.ndarray:
        """From that of one side or of each, (sides, drugs), to that of the pill. Two sides are partly the same news."""
        if len(evidence) == 1:
            return evidence[0]
        return self.weights["both_sides"] * evidence.mean(0) + self.weights["both_sides_bias"]


def probabilities(evidence: np.ndarray, unknown: float) -> np.ndarray:
    """From (pills, drugs) to (pills, drugs + 1). The last is that of no drug of these, whose prior is `unknown`."""
    logits = np.pad(evidence + np.log((1 - unknown) / unknown / evidence.shape[1]), ((0, 0), (0, 1)))
    odds = np.exp(logits - logits.max(1, keepdims=True), dtype=float)
    return odds / odds.sum(1, keepdims=True)
