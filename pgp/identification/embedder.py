"""Run the shipped embedder."""

from pathlib import Path

import numpy as np

from pgp.files import bundled
from pgp.models.card import EmbedderCard
from pgp.models.onnx_runner import open_model

from . import imprints
from .cover import hidden_share
from .description import Description
from .evidence import Calibration

EMBEDDER = bundled("weights") / "embedder.onnx"
OUTPUTS = ["mark", "look", "absent", "blur", "hidden", "maps"]
_MOST_VIEWS = 8  # in one call, so that memory stays small


class Embedder:
    def __init__(self, path: Path) -> None:
        self._session, self.card = open_model(path, "cpu", EmbedderCard)
        self.calibration = Calibration(self.card.calibration or {})
        layout = [(node.name, "<f4", tuple(node.shape[1:])) for node in self._session.get_outputs()[:-1]]
        self._row = np.dtype([*layout, ("imprint", "i1", imprints.SHAPE), ("elongation", "<f4")])

    def __call__(self, crops: list[np.ndarray], turns: int) -> Description:
        """The mean over 1, 2 or 4 quarter turns of each crop. Several threads may call at once."""
        step = _MOST_VIEWS // turns
        return Description.joined(
            [self._describe(np.stack(crops[i : i + step]), turns) for i in range(0, len(crops), step)]
        )

    def _describe(self, crops: np.ndarray, turns: int) -> Description:
        quarters = range(0, 4, 4 // turns)
        outputs = self._session.run(OUTPUTS, {"crops": np.concatenate([np.rot90(crops, q, (1, 2)) for q in quarters])})
        *fields, maps = (output.reshape(turns, len(crops), *output.shape[1:]) for output in outputs)
        mark, look, absent, blur, hidden = (field.mean(0) for field in fields)
        upright = np.mean([np.rot90(turned, -q, (1, 2)) for turned, q in zip(maps, quarters, strict=True)], 0)
        faces = zip(*(imprints.flattened(seen[..., 0], seen[..., 1:]) for seen in upright), strict=True)
        hidden = np.array(list(map(hidden_share, hidden, upright[..., 0], crops, strict=True)), np.float32)
        return Description(_unit(mark), _unit(look), absent, blur, hidden, *map(np.array, faces))

    def packed(self, description: Description) -> bytes:
        return np.array(list(zip(*description, strict=True)), self._row).tobytes()

    def unpacked(self, rows: bytes) -> Description:
        table = np.frombuffer(rows, self._row)
        return Description(*(table[name].copy() for name in Description._fields))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
