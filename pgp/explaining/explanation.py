"""Why one pill got its name, as data and as a sentence."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgp.inference.results import Candidate

_WORTH_SAYING, _WORTH_DOUBTING = 0.2, -1.0  # in log odds


@dataclass(frozen=True)
class Neighbour:
    """What another pill adds for this one's name and against its rival."""

    number: int
    name: str
    prescription: float  # log odds, from what is prescribed together
    size: float  # log odds, from the two boxes' sizes
    edge_mask: float  # 0 to 1: how far the graph transformer needs this edge


@dataclass(frozen=True)
class Explanation:
    number: int  # in the photo, from 1
    box: tuple[int, ...]
    before: list[Candidate]  # by appearance alone, best first
    after: list[Candidate]
    rival: str  # the name that it had before the graphs, or else the runner-up
    neighbours: list[Neighbour]  # the most telling first
    saliency: np.ndarray = field(repr=False)  # over the whole photo, from 0 to 1

    @property
    def renamed(self) -> bool:
        return self.before[0].class_id != self.after[0].class_id

    def sentence(self) -> str:
        name, reasons = self.after[0].name, ", and ".join(self._reasons())
        but = f"; but {doubts}" if (doubts := ", and ".join(self._doubts())) else ""
        if self.renamed:
            return f"{name} rather than {self.rival}: {reasons or 'a close call, with no single reason'}{but}."
        alone, together = (min(best[0].confidence, 0.99) for best in (self.before, self.after))  # never "100%"
        surety = f"{alone:.0%} alone, {together:.0%} with the graphs"
        return f"{name}, by its appearance ({surety}){f'; also {reasons}' if reasons else ''}{but}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "box": list(self.box),
            "sentence": self.sentence(),
            "before": [candidate.to_dict() for candidate in self.before],
            "after": [candidate.to_dict() for candidate in self.after],
            "rival": self.rival,
            "neighbours": [vars(neighbour) for neighbour in self.neighbours],
        }

    def _reasons(self) -> list[str]:
        if not self.neighbours:
            return []
        own, reasons = self.after[0].name, []
        company = max(self.neighbours, key=lambda neighbour: neighbour.prescription)
        ruler = max(self.neighbours, key=lambda neighbour: neighbour.size)
        needed = max(self.neighbours, key=lambda neighbour: neighbour.edge_mask)
        if company.prescription > _WORTH_SAYING:
            reasons.append(
                "there is another in the photo" if company.name == own else f"usually prescribed with {company.name}"
            )
        if ruler.size > _WORTH_SAYING:
            reasons.append(f"the right size beside {'it' if reasons and ruler.name == company.name else ruler.name}")
        if self.renamed and not reasons and needed.edge_mask > 0.5:
            reasons.append(f"it lies with {needed.name}")
        return reasons

    def _doubts(self) -> list[str]:
        """What speaks for the rival."""
        doubts = []
        if company := [other for other in self.neighbours if other.prescription < _WORTH_DOUBTING]:
            doubts.append(f"{self.rival} goes better with {min(company, key=lambda other: other.prescription).name}")
        if rulers := [other for other in self.neighbours if other.size < _WORTH_DOUBTING]:
            doubts.append(f"its size is odd beside {min(rulers, key=lambda other: other.size).name}")
        return doubts
