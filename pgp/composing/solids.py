"""Give a flat cut-out thickness, shade, gloss and a shadow."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from .chance import direction, log_uniform, pick
from .cutouts import Cutout
from .outlines import around, blurred, cover, depth_inside, hull, turn

_CAPSULE_ELONGATION = 2.3  # longer things are taken to be as thick as they are wide


@dataclass(frozen=True)
class View:
    """How a whole scene is seen and lit."""

    tilt: float  # of the camera from straight down, in radians
    up: np.ndarray  # where in the picture the top of a thing leans
    light: np.ndarray  # (3,) a unit vector to the lamp; z is towards the camera
    contrast: float  # the lamp's share of all light
    softness: float  # of shadows, as a share of a thing's width
    murk: float  # how dark it is in corners and at edges; white things on white light each other, and have little

    @classmethod
    def random(cls, rng: Generator) -> View:
        tilt = rng.uniform(*pick(rng, {(0, 0.25): 6, (0.25, 0.6): 3, (0.6, 0.95): 1}))
        slant = rng.uniform(0.05, 1.1)
        light = np.array([*(math.sin(slant) * direction(rng)), math.cos(slant)], np.float32)
        return cls(
            tilt, direction(rng), light, rng.uniform(0.06, 0.65), log_uniform(rng, 0.02, 0.3), rng.random() ** 1.3
        )


@dataclass(frozen=True)
class Solid:
    """A pill or a decoy, at the size that it has in the scene."""

    face: np.ndarray
    outline: np.ndarray  # in the scene's pixels, about the centre of the face
    face_scale: float  # scene pixels to one of the face
    thickness: float
    bevel: float  # how much of the way from edge to middle is curved; 1 is a capsule or a ball
    gloss: float
    clarity: float = 0  # of a gel

    @classmethod
    def of(cls, cutout: Cutout, length: float, rng: Generator, clarity: float = 0) -> Solid:
        shrink = min(1.3 * length / cutout.length, 1)
        size = [max(round(side * shrink), 2) for side in cutout.pixels.shape[1::-1]]
        face = cv2.resize(cutout.pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
        scale, width = length / cutout.length, length / cutout.elongation
        is_rounded = clarity > 0 or rng.random() < (0.8 if cutout.elongation > _CAPSULE_ELONGATION else 0.1)
        thickness = width if is_rounded else width * rng.uniform(0.25, 0.45) * cutout.elongation**0.5
        bevel = 1 if is_rounded else log_uniform(rng, 0.1, 0.95)
        is_glossy = clarity or face.mean() < 0.2 or rng.random() < 0.25 + 0.4 * is_rounded
        gloss = rng.uniform(0.2, 1) if is_glossy else 0
        return cls(face, cutout.outline * scale, scale / shrink, thickness, bevel, gloss, clarity)

    @property
    def colour(self) -> np.ndarray:
        rows, columns = self.face.shape[:2]
        middle = self.face[rows // 4 : rows * 3 // 4 + 1, columns // 5 : columns * 4 // 5 + 1]
        return np.array(cv2.mean(middle)[:3], np.float32)

    @property
    def width(self) -> float:
        return float(np.ptp(self.outline[:, 1]))


class Posed(NamedTuple):
    """A solid as it is seen, about its own centre."""

    solid: Solid
    matrix: np.ndarray  # (2, 2) from its outline to the picture
    rise: np.ndarray  # from its centre to that of its top face
    silhouette: np.ndarray


def pose(solid: Solid, view: View, angle: float, roll: float = 0, zoom: float = 1) -> Posed:
    """`roll` tips a tablet towards its edge."""
    flatten = np.eye(2, dtype=np.float32) - (1 - math.cos(view.tilt)) * np.outer(view.up, view.up)
    if solid.bevel == 1:  # it looks as wide from every side, and only its length can shorten
        along = flatten @ turn(angle)[:, 0]
        shortened = 1 - (1 - np.linalg.norm(along)) * (1 - solid.width / np.ptp(solid.outline[:, 0]))
        matrix = turn(math.atan2(along[1], along[0])) * np.array([shortened, 1], np.float32) * zoom
        return Posed(solid, matrix, np.zeros(2, np.float32), hull(solid.outline @ matrix.T))
    matrix = flatten @ (turn(angle) * np.array([1, math.cos(roll)], np.float32)) * zoom
    wall = solid.thickness * zoom * (1 - 0.4 * solid.bevel)
    rise = wall / 2 * (math.sin(view.tilt) * math.cos(roll) * view.up + math.sin(roll) * turn(angle)[:, 1])
    top = solid.outline @ matrix.T
    dome = top * 0.55 + 1.5 * rise * solid.bevel**0.3
    return Posed(solid, matrix, rise, hull(np.vstack([top + rise, top - rise, dome, -dome])))


def cast_shadows(canvas: np.ndarray, things: list[tuple[Posed, np.ndarray]], view: View, rng: Generator) -> None:
    """Darken the surface beside things, from one lamp or two, and close round them, where little light gets in."""
    height, width = canvas.shape[:2]
    size = float(np.median([posed.solid.width for posed, _ in things]))
    slope = -view.light[:2] / view.light[2] - 0.5 * math.sin(view.tilt) * view.up
    lamps = [slope] if rng.random() < 0.8 else [slope, direction(rng) * rng.uniform(0.3, 1.2)]
    lit = 1 - rng.uniform(0.05, 0.25 + 0.35 * view.murk) * cover(
        [posed.silhouette + at for posed, at in things], width, height, size * log_uniform(rng, 0.04, 0.22)
    )
    for lamp in lamps:
        outlines = [
            hull(np.vstack([posed.silhouette * 0.9, posed.silhouette + lamp * posed.solid.thickness * 0.7])) + at
            for posed, at in things
        ]
        lit *= 1 - view.contrast / len(lamps) * cover(outlines, width, height, size * view.softness)
    canvas *= lit[..., None]


def reflect(canvas: np.ndarray, things: list[tuple[Posed, np.ndarray]], view: View, strength: float) -> None:
    """The faint twins that a polished surface shows."""
    mirrored = canvas.copy()
    for posed, at in things:
        paint(mirrored, posed, at - view.up * posed.solid.thickness * (0.2 + math.sin(view.tilt)), view)
    canvas += strength * (blurred(mirrored, things[0][0].solid.width * 0.04) - canvas)


def paint(canvas: np.ndarray, posed: Posed, at: np.ndarray, view: View) -> None:
    solid, silhouette = posed.solid, posed.silhouette + at
    margin = 2 + solid.width * 0.12
    behind, corner = around(silhouette, canvas, margin)
    height, width = behind.shape[:2]
    if min(width, height) < 2:
        return
    centre = at + posed.rise - corner
    to_scene = posed.matrix * solid.face_scale
    shift = centre - 0.5 - to_scene @ (np.array(solid.face.shape[1::-1]) - 1) / 2
    colours = cv2.warpAffine(
        solid.face, np.column_stack([to_scene, shift]), (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    inside = on_face = depth_inside(silhouette - corner, width, height)
    has_wall = np.abs(posed.rise).max() > 0.3
    if has_wall:
        on_face = depth_inside(solid.outline @ posed.matrix.T + centre, width, height)
        colours += (1 - on_face).clip(0, 1)[..., None] * (solid.colour - colours)

    # The surface steepens from the flat middle to the edge, like a quarter circle.
    steepness = (1 - on_face / max(solid.bevel * solid.width / 2, 1)).clip(0, 0.97)
    if solid.bevel < 1:  # a tablet's face meets its wall at an angle
        steepness = np.where(on_face > 0, 0.75 * steepness, np.float32(0.95))
    smooth = blurred(inside, min(solid.width * 0.05, 5))
    outward = [cv2.Sobel(smooth, cv2.CV_32F, 1 - axis, axis, scale=-1 / 8) * steepness for axis in (0, 1)]
    upward = np.sqrt(1 - steepness**2)

    def facing(vector: np.ndarray) -> np.ndarray:
        return (outward[0] * vector[0] + outward[1] * vector[1] + upward * vector[2]).clip(0)

    sky = 1 - (0.05 + 0.4 * view.murk) * (1 - upward)
    direct = view.contrast * (0.4 + 0.5 * view.murk)
    shade = (1 - direct) * sky + direct * facing(view.light) / max(view.light[2], 0.75)
    if solid.clarity:  # light passes through, and gathers on the far side
        through = 0.25 + 0.55 * upward + 0.5 * facing(view.light * np.array([-1, -1, 0.4], np.float32)) ** 3
        colours *= (1 - solid.clarity) * shade[..., None] + solid.clarity * (0.3 + behind) * through[..., None]
    else:
        colours *= shade[..., None]
    if solid.gloss:
        halfway = view.light + np.array([0, 0, 1], np.float32)
        glint = facing(halfway / np.linalg.norm(halfway)) * (steepness > 0)
        colours += (solid.gloss * glint ** (2 / view.softness**1.3))[..., None] * (1.2 - colours)
    # Its own shade falls on the things that are already there.
    behind *= (1 - (0.03 + 0.3 * view.murk) * (1 + inside / (margin - 1)).clip(0, 1) ** 2)[..., None]
    behind += (inside + 0.5).clip(0, 1)[..., None] * (colours - behind)
