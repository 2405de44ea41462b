"""What each pill says of another's name. This part is ours, and goes on top of the paper's head.

Pill j adds to pill i's logit for drug a:  log sum_b P_j(b) lift(a, b) fit(seen ratio of i to j; ratio of a to b).
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pgp.priors.sizes import GUESSES, MOST_SENDERS, size_fit, squared_diagonals

from .config import MESSAGES
from .priors import Priors

_KINDS = (*MESSAGES, "own drug")  # the last is a bonus for being a copy of the sender
_PRIOR_PRESCRIPTIONS = 2  # a drug's record is padded with this many in which drugs meet by chance
_EVEN_SHARE = 0.1  # of eq. 1's lift, so that no pair is impossible
_SIZE_NOISE = 0.12  # spread of the seen log size ratios


class Messages(nn.Module):
    def __init__(self, kinds: Sequence[str]) -> None:
        super().__init__()
        self.kinds = [*kinds, "own drug"]
        self.trust = nn.Parameter(torch.zeros(len(_KINDS)))  # an exponent for each kind; at zero it is silent

    def forward(self, probabilities: Tensor, boxes: Tensor, edges: Tensor, priors: Priors) -> Tensor:
        """The sum of the messages to each pill, (G, M, N). `edges` (G, M, M) says who hears whom.

        An empty box stands for a pill whose size is not known.
        """
        photo, receiver, _, terms = self.terms(probabilities, boxes, edges, priors, self.kinds)
        place = (photo * probabilities.shape[1] + receiver)[:, None].expand_as(terms)
        return torch.zeros_like(probabilities).flatten(0, 1).scatter_add(0, place, terms).view_as(probabilities)

    def terms(
        self, probabilities: Tensor, boxes: Tensor, edges: Tensor, priors: Priors, kinds: Sequence[str]
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each of E edges: its photo, receiver and sender, and its message of these kinds (E, N)."""
        edges = edges & (edges.long().cumsum(2) <= MOST_SENDERS)
        photo, receiver, sender = edges.nonzero().unbind(1)
        belief, guesses = probabilities.topk(min(GUESSES, len(priors.log_size)), -1)
        belief, guesses = (belief / belief.sum(-1, keepdim=True))[photo, sender], guesses[photo, sender]

        by_diagnosis, by_prescription, by_size, own_drug = self.trust * self.trust.new_tensor(
            [k in kinds for k in _KINDS]
        )
        same = torch.eye(len(priors.log_size), device=boxes.device)
        log_lift = by_diagnosis * _diagnosis_lift(priors).log() + by_prescription * _prescription_lift(priors).log()
        log_lift = log_lift + own_drug * same

        log_size = squared_diagonals(boxes).log() / 2
        seen = (log_size[photo, receiver] - log_size[photo, sender])[:, None, None]
        misfit = seen + priors.log_size_ratios()[guesses]  # rows are b, so the sign is turned
        measured = (log_size[photo, receiver] > 0) & (log_size[photo, sender] > 0)
        comparable = priors.comparable()[guesses] & measured[:, None, None]
        log_fit = size_fit(torch.where(comparable, misfit, _SIZE_NOISE), _SIZE_NOISE).log()

        terms = (belief.clamp(min=1e-9).log()[..., None] + log_lift.T[guesses] + by_size * log_fit).logsumexp(1)
        # Three copies of one drug are one piece of evidence.
        unit = nn.functional.normalize(probabilities, dim=-1)
        copies = edges.float() @ (unit @ unit.transpose(1, 2))
        return photo, receiver, sender, terms / copies[photo, receiver, sender, None]


def _prescription_lift(priors: Priors) -> Tensor:
    """P(b is prescribed | a is) / P(b is prescribed), for row a and column b."""
    counts = (priors.together * torch.eye(len(priors.together), device=priors.together.device)).sum(1)
    chance = (counts + 0.5) / (priors.prescriptions + 1)
    padding = _PRIOR_PRESCRIPTIONS * priors.log_smoothing.exp()
    return (priors.together + padding * chance) / ((counts[:, None] + padding) * chance)


def _diagnosis_lift(priors: Priors) -> Tensor:
    """Eq. 1's weight over what the two drugs' total weights would give by chance."""
    weights = priors.cooccurrence
    chance = weights.sum(1, keepdim=True) * weights.sum(0) / weights.sum().clamp(min=1e-12)
    return torch.lerp((weights + 1e-9) / (chance + 1e-9), torch.ones_like(weights), _EVEN_SHARE)
