"""Turn the head's scores into probabilities that mean what they say."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, nll_loss

_PULL = 1.0  # towards zero, as strong as one pill: a held-out set without mistakes must not yield certainty


class Calibration(nn.Module):
    """Platt scaling of objectness, and a temperature each for the final and the appearance-only names."""

    shifts: Tensor  # log slope and offset of objectness, and the two log sharpnesses; zeros change nothing

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("shifts", torch.zeros(4))

    def forward(self, objectness: Tensor, logits: Tensor, appearance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Probabilities, from objectness (n,) and two sets of logits (n, N)."""
        return _calibrated(self.shifts, objectness, logits, appearance)

    def fit(self, objectness: Tensor, logits: Tensor, appearance: Tensor, truth: Tensor) -> None:
        """To uncalibrated candidates from held-out photos. `truth` (n,) is a class, or negative for no pill."""
        shifts, is_pill = torch.zeros(4, dtype=torch.float64), truth >= 0

        def error() -> Tensor:
            exists, *names = _calibrated(shifts, objectness.double(), logits.double(), appearance.double())
            total = binary_cross_entropy(exists, is_pill.double(), reduction="sum")
            for probabilities in names:
                total = total + nll_loss((probabilities[is_pill] + 1e-6).log(), truth[is_pill], reduction="sum")
            return total

        minimise(error, [shifts])
        self.shifts.copy_(shifts.detach())


def minimise(error: Callable[[], Tensor], unknowns: Sequence[Tensor]) -> None:
    """Set a few numbers so that an error, summed over pills, is least. They start from zero, whatever they were."""
    for unknown in unknowns:
        nn.init.zeros_(unknown.requires_grad_())
    optimizer = torch.optim.LBFGS(unknowns, max_iter=50, tolerance_change=1e-5, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = error() + _PULL * sum(unknown.square().sum() for unknown in unknowns)
        total.backward(inputs=unknowns)
        return total

    optimizer.step(loss)


def _calibrated(
    shifts: Tensor, objectness: Tensor, logits: Tensor, appearance: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    clamped = objectness.clamp(1e-6, 1 - 1e-6)
    exists = (shifts[0].exp() * (clamped / (1 - clamped)).log() + shifts[1]).sigmoid()
    return exists, (shifts[2].exp() * logits).softmax(1), (shifts[3].exp() * appearance).softmax(1)
