import math

import numpy as np
import pytest
import torch

from pgp.composing.outlines import depth_inside, oval
from pgp.identification.description import Description
from pgp.identification.evidence import Calibration, probabilities
from pgp.identification.imprints import SHAPE
from recipes.embedder import calibration
from recipes.embedder.drugs import Body
from recipes.embedder.faces import REACH
from recipes.embedder.solids import cast_rays, random_pose


def test_a_cast_cylinder_has_the_area_that_geometry_gives():
    torch.manual_seed(0)
    count, half_height = 16, 0.3
    outline = oval(2, 2)
    distance = torch.from_numpy(-depth_inside((outline / REACH + 1) * 48, 96, 96) * REACH / 48).expand(count, 1, 96, 96)
    body = Body.of(torch.tensor([half_height, 0.02, 1e-6, 0, 0, 0, 0]).view(1, 7, 1, 1).repeat(count, 1, 1, 1))
    pose = random_pose(torch.from_numpy(outline).expand(count, -1, -1), body, torch.full((count, 1, 1, 1), 0.7))
    with torch.compiler.set_stance("force_eager"):
        areas = cast_rays(distance, body, pose, 128).cover.mean((1, 2, 3)) * 4 * pose.reach.flatten() ** 2
    facing = pose.rotation[:, 2, 2]
    torch.testing.assert_close(areas, math.pi * facing + 4 * half_height * (1 - facing**2).sqrt(), rtol=0.08, atol=0)


def test_fitted_confidences_are_as_often_right_as_they_say():
    rng = np.random.default_rng(0)

    def described(count, views):
        vectors = rng.normal(size=(2, count, 1, 8)) + 0.7 * rng.normal(size=(2, count, views, 8))
        mark, look = (vectors / np.linalg.norm(vectors, axis=3, keepdims=True)).reshape(2, -1, 8).astype(np.float32)
        none = np.zeros(count * views, np.float32)
        return Description(mark, look, none, none + 0.008, none, np.zeros((count * views, *SHAPE), np.int8), none + 1)

    trials = calibration.in_small_galleries(described(150, 3), np.arange(450) // 3, rng)
    pairs = calibration.in_small_galleries(described(42, 3), np.arange(126) // 3, rng)
    fitted, new = Calibration(calibration.fit([trials], pairs)), described(2000, 3)
    confidences, is_right = [], []
    for first in range(0, 6000, 60):  # twenty drugs, of which the first ten are enrolled
        pills, photos = new.only(slice(first, first + 60, 3)), new.only([i for i in range(first, first + 30) if i % 3])
        each = probabilities(fitted.evidence(pills, photos).reshape(20, 10, 2).max(2), unknown=0.5)
        confidences += each.max(1).tolist()
        is_right += (each.argmax(1) == np.arange(20).clip(max=10)).tolist()
    assert 0.6 < np.mean(is_right) < 0.95
    assert np.mean(confidences) == pytest.approx(np.mean(is_right), abs=0.04)
