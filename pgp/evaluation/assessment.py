"""Everything that `val.py` measures."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pgp.datasets.photo_set import Example
from pgp.models.card import ModelCard
from pgp.models.runner import Found, Selection

from .naming import Naming, judge_naming
from .predictions import Prediction, to_prediction
from .scores import Row, Scores, occluded, score


@dataclass(frozen=True)
class Assessment:
    predictions: list[Prediction]
    scores: Scores
    by_appearance: Row  # the same boxes, named without the graphs
    occlusion: Row | None
    naming: Naming

    def figures(self) -> dict[str, float]:
        """NaN where there is nothing to measure."""
        overall, naming = self.scores.overall, self.naming
        return {
            "mAP": overall.ap,
            "AP50": overall.ap50,
            "AP75": overall.ap75,
            **{f"AP{area[0]}": ap for area, ap in self.scores.ap_by_area.items()},
            "mAP_by_appearance": self.by_appearance.ap,
            "mAP_occluded": self.occlusion.ap if self.occlusion else math.nan,
            "precision": overall.precision,
            "recall": overall.recall,
            "best_conf_thres": self.scores.best_threshold,
            "found": naming.found / overall.instances,
            "named_right": naming.right / naming.found if naming.found else math.nan,
            "named_right_by_appearance": naming.right_by_appearance / naming.found if naming.found else math.nan,
            "ECE": naming.calibration_error,
            "exact_count": float((naming.count_errors == 0).mean()),
            "mean_count_error": float(abs(naming.count_errors).mean()),
        }


def assess(
    photos: Iterable[tuple[Example, Found]],
    selection: Selection,
    classes: int,
    conf_thres: float = ModelCard.conf_thres,
) -> Assessment:
    """`conf_thres` is the one at which pills are counted and named."""
    predictions, without_graphs = [], []
    for example, found in photos:
        predictions.append(to_prediction(example, found, selection))
        without_graphs.append(to_prediction(example, found._replace(probabilities=found.appearance), selection))
    overlapping = occluded(predictions)
    return Assessment(
        predictions,
        score(predictions, classes),
        score(without_graphs, classes).overall,
        score(overlapping, classes).overall if overlapping else None,
        judge_naming(predictions, classes, conf_thres),
    )
