"""What the embedder says of crops."""

from typing import NamedTuple

import numpy as np


class Description(NamedTuple):
    """Of n crops."""

    mark: np.ndarray  # (n, width) unit vectors: one side of a pill, imprint and all
    look: np.ndarray  # (n, width) unit vectors: the colour, shape and coating, which both sides share
    absent: np.ndarray  # (n,) the probability that no pill fills the middle of the crop
    blur: np.ndarray  # (n,) as a Gaussian's deviation, in sides of the crop
    hidden: np.ndarray  # (n,) the share of the pill that is under glare or another pill, or outside the photo
    imprint: np.ndarray  # (n, side, side, channels) bytes: its strokes, as if the pill were round and seen from above
    elongation: np.ndarray  # (n,) its length over its width

    @property
    def shows_pill(self) -> np.ndarray:
        return self.absent < 0.5

    @classmethod
    def joined(cls, parts: list[Description]) -> Description:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, chosen: np.ndarray | slice | list[int]) -> Description:
        return Description(*(field[chosen] for field in self))
