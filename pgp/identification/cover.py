"""How much of a pill cannot be seen."""

import cv2
import numpy as np

_BURNT = 250  # in every channel
_USUAL_LOPSIDEDNESS = 0.012  # of a whole pill
_MOST_RISE = 8  # some whole tablets are triangles


def hidden_share(guess: float, face: np.ndarray, crop: np.ndarray) -> float:
    """The network's guess is low for a finger, a broken tablet or a flash. The face's map and the pixels show those."""
    burnt = cv2.resize(cv2.inRange(crop, (_BURNT,) * 3, (255,) * 3), face.shape[::-1], interpolation=cv2.INTER_AREA)
    covered = guess * min(max(lopsidedness(face) / _USUAL_LOPSIDEDNESS, 1), _MOST_RISE)
    return min(max(covered, float(np.average(burnt, weights=face + 1e-6)) / 255), 1)


def lopsidedness(face: np.ndarray) -> float:
    """The share of it that half a turn about its centre leaves bare."""
    moments = cv2.moments(face**2 + np.float32(1e-6))
    x, y = (2 * moments[name] / moments["m00"] for name in ("m10", "m01"))
    turned = cv2.warpAffine(face, np.array([[-1, 0, x], [0, -1, y]]), face.shape[::-1])
    return float(abs(face - turned).sum() / (2 * face.sum() + 1e-6))
