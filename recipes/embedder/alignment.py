"""`pgp.identification.imprints` for whole batches, and with gradients."""

import torch
from torch import Tensor
from torch.nn import functional

from pgp.embedding.augment import axes
from pgp.identification.imprints import BLANK, POINTS, RING_WEIGHTS

_POINTS = POINTS[:7]  # the further shifts would double the time


def face_and_strokes(maps: Tensor) -> tuple[Tensor, Tensor]:
    """From the decoder's logits. The second of those, a drawing of the imprint, only guides training."""
    return maps[:, :1].sigmoid(), maps[:, 2:].tanh()


def on_rings(face: Tensor, strokes: Tensor) -> Tensor:
    """(B, shifts, values, turns)."""
    face = face.detach()
    weights = functional.normalize(face.flatten(1) ** 2 + 1e-4, p=1)[..., None]
    places = torch.stack(torch.broadcast_tensors(*axes(face.shape[-1], face.device)), -1).view(1, -1, 2)
    centre = (weights * places).sum(1, keepdim=True)
    spreads, directions = torch.linalg.eigh((weights * (places - centre)).mT @ (places - centre))
    stretch = 2 * directions * spreads.clamp(0).sqrt()[:, None] @ directions.mT
    points = torch.view_as_real(torch.from_numpy(_POINTS)).to(face).view(1, -1, 2) @ stretch + centre
    values = functional.grid_sample(strokes * face, points[:, None], align_corners=False)
    values = values.view(*values.shape[:2], *_POINTS.shape) * torch.from_numpy(RING_WEIGHTS).to(face)[:, None]
    return values.transpose(1, 2).flatten(2, 3)


def agreements(rings: Tensor, others: Tensor) -> Tensor:
    """Of each with each of the others."""
    (own, own_blanks), (theirs, blanks) = _spectra(rings), _spectra(others[:, :1])
    by_turn = torch.fft.irfft((own @ theirs.conj().mT).permute(1, 2, 0))
    return (by_turn.max(2).values + own_blanks[:, None] * blanks).view(len(rings), -1, len(others)).max(1).values


def _spectra(rings: Tensor) -> tuple[Tensor, Tensor]:
    rings = (rings - rings.mean(3, keepdim=True)).flatten(0, 1)
    lengths = (rings.square().sum((1, 2)) + BLANK**2).sqrt()
    return torch.fft.rfft(rings / lengths[:, None, None]).permute(2, 0, 1).contiguous(), BLANK / lengths
