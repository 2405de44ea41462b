"""Run the shipped embedder."""

from pathlib import Path

import numpy as np

from pgp.files import bundled
from pgp.models.card import EmbedderCard
from pgp.models.onnx_runner import open_model

from .description import Description
from .evidence import Calibration

EMBEDDER = bundled("weights") / "embedder.onnx"
_MOST_CROPS = 8  # in one call, so that memory stays small


class Embedder:
    def __init__(self, path: Path) -> None:
        self._session, self.card = open_model(path, "cpu", EmbedderCard)
        self.calibration = Calibration(self.card.calibration or {})
        shapes = {node.name: tuple(node.shape[1:]) for node in self._session.get_outputs()}
        self._row = np.dtype([(name, "<f4", shapes[name]) for name in Description._fields])

    def __call__(self, crops: list[np.ndarray], turns: int) -> Description:
        """The mean over 1, 2 or 4 quarter turns of each crop. Several threads may call at once."""
        views = np.stack([np.rot90(crop, turn) for crop in crops for turn in range(0, 4, 4 // turns)])
        batches = (views[start : start + _MOST_CROPS] for start in range(0, len(views), _MOST_CROPS))
        each = Description.joined([self._session.run(Description._fields, {"crops": batch}) for batch in batches])
        mean = Description(*(field.reshape(len(crops), turns, *field.shape[1:]).mean(1) for field in each))
        return mean._replace(mark=_unit(mean.mark), look=_unit(mean.look))

    def packed(self, description: Description) -> bytes:
        return np.array(list(zip(*description, strict=True)), self._row).tobytes()

    def unpacked(self, rows: bytes) -> Description:
        table = np.frombuffer(rows, self._row)
        return Description(*(table[name].copy() for name in Description._fields))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
