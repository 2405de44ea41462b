import cv2
import numpy as np
import pytest
import torch

from pgp.composing.inventions import stamp
from pgp.composing.outlines import cover, oval, turn
from pgp.identification.imprints import CHANNELS, agreement, flattened
from recipes.embedder.alignment import agreements, on_rings


def maps_of(text, rng=None, mirrored=False):
    """The face and strokes of an oval tablet, which with `rng` lies anyhow and is seen from aside."""
    marks, face = np.zeros((256, 256), np.uint8), cover([oval(220, 150) + 128], 256, 256)
    stamp(marks, text, 55)
    matrix = np.eye(2) if rng is None else turn(rng.uniform(0, 7)) * (1, rng.uniform(0.6, 1)) @ turn(rng.uniform(0, 7))
    matrix = matrix * (1 - 2 * mirrored, 1) * (1 if rng is None else rng.uniform(0.75, 1))
    warp = np.column_stack([matrix, 128 - matrix @ (128, 128) + (0 if rng is None else rng.uniform(-10, 10, 2))])
    maps = (cv2.warpAffine(picture, warp, (256, 256)) for picture in (face, marks.astype(np.float32) / 255))
    face, strokes = (cv2.resize(picture, (40, 40), interpolation=cv2.INTER_AREA) for picture in maps)
    return face, np.dstack([strokes] * CHANNELS)


def seen(*arguments, **keywords):
    return flattened(*maps_of(*arguments, **keywords)).imprint


@pytest.mark.parametrize("seed", range(12))
def test_an_imprint_agrees_with_itself_from_any_side_and_not_with_its_mirror_image(seed):
    others = np.stack([seen("R47"), seen("R41"), seen("858"), seen("R47", mirrored=True), seen("")])
    own, *rest = agreement(seen("R47", np.random.default_rng(seed)), others)
    assert own > 0.8 and own > max(rest) + 0.05


def test_blank_faces_agree_and_an_empty_map_is_blank():
    nothing = flattened(np.zeros((40, 40), np.float32), np.zeros((40, 40, CHANNELS), np.float32))
    assert agreement(nothing.imprint, seen("")[None]) == pytest.approx(1)


def test_an_ovals_elongation():
    assert flattened(*maps_of("")).elongation == pytest.approx(220 / 150, abs=0.03)


def test_training_aligns_imprints_as_a_gallery_does():
    drawn = [maps_of(text, np.random.default_rng(seed)) for seed, text in enumerate(["R47", "R47", "858", "H"])]
    faces, strokes = (torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True))
    rings = on_rings(faces[:, None], strokes.permute(0, 3, 1, 2))
    imprints = np.stack([flattened(*maps).imprint for maps in drawn])
    in_training, in_gallery = agreements(rings, rings)[0].numpy(), agreement(imprints[0], imprints)
    assert in_training[:2] == pytest.approx(in_gallery[:2], abs=0.03)
    assert in_training == pytest.approx(in_gallery, abs=0.1)  # a gallery tries more shifts
