"""How many pills a scene has, how large, and how close together."""

import math
from typing import NamedTuple

from numpy.random import Generator

from .chance import log_uniform, pick

_COUNTS = {(0, 0): 1.5, (1, 1): 1.3, (2, 8): 4.5, (8, 30): 2, (30, 200): 0.6}  # pills in a scene, and the odds
_LEAST_LENGTH = 7  # pixels in which a pill can be found,
_LEAST_NAMED_LENGTH = 24  # and named


class Plan(NamedTuple):
    pills: int
    length: float  # of a usual pill, in pixels
    touching: float  # the chance that a pill lies against another
    piled: float  # and that it lies partly on top

    @classmethod
    def random(cls, rng: Generator, width: int, height: int, any_pill: bool) -> Plan:
        fewest, most = pick(rng, _COUNTS)
        count = round(log_uniform(rng, fewest, min(most, max(width * height / 900, fewest)))) if most else 0
        longest = math.sqrt(width * height / (count or 6)) * (0.95 if count == 1 else 0.72)
        least = _LEAST_LENGTH * (1 + (count > 8) * 0.7) if any_pill else _LEAST_NAMED_LENGTH
        shortest = min(least, longest)
        length = shortest * (longest / shortest) ** rng.triangular(0, 0.8 if 1 < count < 30 else 0.95, 1)
        touching = pick(rng, {0.0: 1 + 3 * (count < 12), 0.5: 2, 0.95: 3})
        return cls(count, length, touching, rng.uniform(0, 0.3) if touching and rng.random() < 0.35 else 0)

    def crowding(self, width: int, height: int) -> float:
        """About how much of the frame's side the pills take when they lie together."""
        return min(self.length * math.sqrt(self.pills / (width * height)), 1)
