"""Why one pill got its name, as data and as a sentence."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgp.inference.results import Candidate

_WORTH_SAYING = 0.2  # in log odds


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
        if self.renamed:
            return f"{name} rather than {self.rival}: {reasons or 'a close call, with no single reason'}."
        surety = f"{self.before[0].confidence:.0%} alone, {self.after[0].confidence:.0%} with the graphs"
        return f"{name}, by its appearance ({surety}){f'; also {reasons}' if reasons else ''}."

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
