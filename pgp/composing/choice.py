"""Which pills a scene shows."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from .chance import log_uniform, pick
from .inventions import disguised, invent_pill
from .plan import Plan
from .solids import Solid
from .stock import Stock, from_any_group, one_of


def choose_pills(stock: Stock, rng: Generator, plan: Plan) -> list[tuple[Solid, int]]:
    """Each pill and its class. A drug's size is drawn anew for every scene, since its photos do not tell it."""
    is_one_drug = rng.random() < (0.65 if plan.pills > 20 else 0.3)
    drugs = min(plan.pills, 1 if is_one_drug else int(rng.integers(2, 9)))
    if stock.any_pill:
        kinds = [([_any_pill(stock, rng, plan.length, drugs > 1)], 0) for _ in range(drugs)]
    else:
        chosen = rng.permutation(list(stock.cutouts))[:drugs].tolist()
        kinds = [(_faces(stock, class_id, rng, plan.length), class_id) for class_id in chosen]
    order = [index if index < len(kinds) else rng.integers(len(kinds)) for index in range(plan.pills)]
    return [(one_of(rng, kinds[index][0]), kinds[index][1]) for index in order]


def _any_pill(stock: Stock, rng: Generator, length: float, is_among_others: bool) -> Solid:
    is_gel = rng.random() < 0.08
    if is_gel or not stock.cutouts or rng.random() < 0.2:
        cutout = invent_pill(rng)
    else:
        cutout = disguised(from_any_group(rng, stock.cutouts), rng)
    if is_gel:
        tint = np.array(pick(rng, {(255, 200, 50): 4, (245, 235, 190): 1, (220, 50, 30): 1, (40, 170, 190): 1}))
        cutout = replace(cutout, pixels=np.full_like(cutout.pixels, (tint * rng.uniform(0.7, 1, 3) ** 0.5).round()))
    length *= cutout.elongation**0.5 * (log_uniform(rng, 0.55, 1.25) if is_among_others else 1)
    return Solid.of(cutout, length, rng, clarity=rng.uniform(0.35, 0.9) * is_gel)


def _faces(stock: Stock, class_id: int, rng: Generator, length: float) -> list[Solid]:
    cutouts = [one_of(rng, stock.cutouts[class_id]) for _ in range(3)]
    length *= cutouts[0].elongation ** 0.5 * log_uniform(rng, 0.65, 1.25)
    return [Solid.of(cutout, length, rng) for cutout in cutouts]
