"""Give the pills to the prescribed drugs, all at once."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from .dose import Dose
from .inspection import Inspection
from .opinion import SURE

_REFUTED = 0.05
_LEAST_GAIN = 1e-3


class Assignment(NamedTuple):
    drugs: list[str | None]  # what each pill is taken for; None where the dose has no place for it
    is_confirmed: list[bool]
    missing: list[str]  # a name for each place that no pill takes


def assign(inspection: Inspection, dose: Dose) -> Assignment:
    """A pill can take any place that it is not refuted for. A drug without a count has room for them all."""
    probabilities, flaws = inspection.probabilities, inspection.flaws
    ids = {name: inspection.names.index(name) for name in dose}
    counted = [name for name, count in dose.items() for _ in range(math.ceil(count or 0))]
    places = counted + [name for name, count in dose.items() if count is None for _ in flaws]
    likely = probabilities[:, [ids[name] for name in places]]
    is_another = (probabilities[:, :-1].max(1, keepdims=True) >= SURE) & (likely < SURE)
    gains = np.log((likely / _REFUTED).clip(1)) * ~is_another
    is_flawed = np.array([bool(flaw) for flaw in flaws], bool)
    gains[is_flawed] = _LEAST_GAIN * (1 + gains[is_flawed])  # it is refuted for nothing, and takes what is left over
    drugs: list[str | None] = [None] * len(flaws)
    is_confirmed = [False] * len(flaws)
    for pill, place in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
        if gains[pill, place] > 0:
            drugs[pill], is_confirmed[pill] = places[place], bool(likely[pill, place] >= SURE and not flaws[pill])
    return Assignment(drugs, is_confirmed, list((Counter(counted) - Counter(filter(None, drugs))).elements()))
