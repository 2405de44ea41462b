"""ePillID's protocol, and its four metrics."""

from typing import NamedTuple

import numpy as np

from pgp.datasets.epillid import EPillID, PillImage, both_sides


class Retrieval(NamedTuple):
    top1: float  # the paper's MAP@1
    map: float
    gap: float
    gap1: float

    @classmethod
    def of(cls, scores: np.ndarray, truth: np.ndarray) -> Retrieval:
        """From (queries, types), and each query's right type. A tie counts against the right one."""
        right = scores[np.arange(len(truth)), truth]
        ranks = (scores >= right[:, None]).sum(1)
        return cls(
            float((ranks == 1).mean()),
            float((1 / ranks).mean()),
            _average_precision(right, scores),
            _average_precision(right[ranks == 1], scores.max(1)),
        )


def by_protocol(data: EPillID, queries: list[PillImage], scores: np.ndarray) -> dict[str, Retrieval]:
    """From each image's score for each type. That of two sides is their mean."""
    truth, pairs = np.array([image.pill_type for image in queries]), np.array(both_sides(queries), int).reshape(-1, 2)
    return in_both_galleries(
        data, {"both sides": (scores[pairs].mean(1), truth[pairs[:, 0]]), "one side": (scores, truth)}
    )


def in_both_galleries(data: EPillID, queries: dict[str, tuple[np.ndarray, np.ndarray]]) -> dict[str, Retrieval]:
    """For each kind of query, from its scores and right types: among all types, and among the challenge's."""
    results = {}
    for gallery in filter(None, (range(len(data.types)), data.challenge_types)):
        for kind, (scores, truth) in queries.items():
            results[f"{kind}, {len(gallery):,} types"] = Retrieval.of(
                scores[:, gallery], np.searchsorted(gallery, truth)
            )
    return results


def retrieval_table(results: dict[str, Retrieval]) -> str:
    header = f"{'':24}" + "".join(f"{name:>8}" for name in ("top-1", "MAP", "GAP", "GAP@1"))
    return "\n".join(
        [header, *(f"{name:24}" + "".join(f"{100 * v:8.1f}" for v in row) for name, row in results.items())]
    )


def _average_precision(right: np.ndarray, every: np.ndarray) -> float:
    """The mean, over the right cells, of the precision among all cells that score at least as much."""
    if not len(right):
        return 0
    right_above, all_above = (cells.size - np.sort(cells, None).searchsorted(right) for cells in (right, every))
    return float((right_above / all_above).mean())
