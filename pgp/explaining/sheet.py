"""Draw a photo's explanations on one sheet: the photo, and a row for each pill."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from pgp.figures import figure
from pgp.inference.drawing import Mark, draw_marks
from pgp.photos import Photo

from .explanation import Explanation

_PHOTO_INCHES, _ROW_INCHES = 4.5, 2.5
# The left edge and the width of a row's panels. Fitting them to their labels adds a quarter to the time.
_PANELS = ((0.01, 0.13), (0.15, 0.13), (0.44, 0.19), (0.8, 0.19))
_MOST_LETTERS = 30  # of a label that fits between two panels


def draw_sheet(path: Path, photo: Photo, explanations: Sequence[Explanation]) -> None:
    heights = [_PHOTO_INCHES, *[_ROW_INCHES] * len(explanations)]
    scale = photo.pixels.shape[1] / photo.width
    marks = [Mark([scale * side for side in e.box], str(e.number), e.after[0].class_id) for e in explanations]
    with figure(path, 13, sum(heights)) as page:
        page.set_layout_engine(None)
        top, *rows = page.subfigures(len(heights), 1, squeeze=False, height_ratios=heights).flat
        overview = top.add_axes((0.01, 0.02, 0.98, 0.96))
        overview.imshow(draw_marks(photo.pixels, marks))
        overview.set_axis_off()
        for row, explanation in zip(rows, explanations, strict=True):
            row.suptitle(textwrap.fill(f"{explanation.number}. {explanation.sentence()}", 140), x=0.01, ha="left")
            crop, saliency, candidates, neighbours = (row.add_axes((left, 0.12, width, 0.6)) for left, width in _PANELS)
            _draw_crops(crop, saliency, photo, explanation)
            _draw_candidates(candidates, explanation)
            _draw_neighbours(neighbours, explanation)


def _draw_crops(crop: Axes, saliency: Axes, photo: Photo, explanation: Explanation) -> None:
    left, top, right, bottom = explanation.box
    x, y, reach = (left + right) / 2, (top + bottom) / 2, 0.8 * max(right - left, bottom - top, 1)
    frame = (0, photo.width, photo.height, 0)
    for axes in (crop, saliency):
        axes.imshow(photo.pixels, extent=frame)
        if axes is saliency:
            axes.imshow(explanation.saliency, "inferno", alpha=0.65, extent=frame, interpolation="bilinear")
        axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach))
        axes.set_axis_off()
    saliency.set_title("where it looks", size=9)


def _draw_candidates(axes: Axes, explanation: Explanation) -> None:
    names = {c.class_id: c.label for c in (*explanation.after, *explanation.before)}
    places = {class_id: place for place, class_id in enumerate(names)}
    for shift, label, colour in ((-0.2, "before", "silver"), (0.2, "after", "tab:blue")):
        candidates = getattr(explanation, label)
        rows = [places[candidate.class_id] + shift for candidate in candidates]
        axes.barh(rows, [candidate.confidence for candidate in candidates], 0.4, color=colour, label=label)
    axes.set_yticks(range(len(names)), [_label(name) for name in names.values()], size=8)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    axes.set_title("confidence, before and after the graphs", size=9)
    axes.legend(loc="lower right", fontsize=8)


def _draw_neighbours(axes: Axes, explanation: Explanation) -> None:
    neighbours = explanation.neighbours
    if not neighbours:
        axes.set_axis_off()
        return
    has_messages = any(neighbour.prescription or neighbour.size for neighbour in neighbours)
    kinds = {"prescription": "tab:green", "size": "tab:orange"} if has_messages else {"edge_mask": "tab:purple"}
    for shift, (kind, colour) in zip((-0.2, 0.2), kinds.items(), strict=False):
        values = [getattr(neighbour, kind) for neighbour in neighbours]
        axes.barh(np.arange(len(neighbours)) + shift, values, 0.4, color=colour, label=kind.replace("_", " "))
    axes.set_yticks(range(len(neighbours)), [_label(f"{n.number}. {n.name}") for n in neighbours], size=8)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_title(f"log odds against {explanation.rival}" if has_messages else "edges that the name needs", size=9)
    axes.legend(fontsize=8)


def _label(name: str) -> str:
    return textwrap.fill(name, _MOST_LETTERS, max_lines=2, placeholder="…")
