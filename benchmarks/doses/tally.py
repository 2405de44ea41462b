"""Verdicts by kind of trial, at the default bar and as it moves."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from pgp.checking.inspection import Inspection
from pgp.checking.verdict import judge
from pgp.figures import figure

RIGHT = "right"
_SHIFTS = np.arange(-6, 6.1, 0.5)  # of the bar, in log odds


@dataclass
class Tally:
    verdicts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    passes: dict[str, np.ndarray] = field(default_factory=lambda: defaultdict(lambda: np.zeros(len(_SHIFTS))))

    def add(self, kind: str, inspection: Inspection, counts: Mapping[str, int]) -> None:
        dose: dict[str, Fraction | None] = {name: Fraction(count) for name, count in counts.items()}
        self.verdicts[kind][judge(inspection, dose).verdict] += 1
        for index, shift in enumerate(_SHIFTS):
            if judge(replace(inspection, by_crop=inspection.by_crop - shift), dose).verdict != "match":
                break
            self.passes[kind][index] += 1

    def report(self, title: str) -> None:
        print(title)
        for kind, verdicts in self.verdicts.items():
            matched, total = verdicts["match"], verdicts.total()
            low, high = binomtest(matched, total).proportion_ci(method="wilson")
            rest = f"{verdicts['mismatch']} mismatch, {verdicts['unsure']} unsure"
            print(
                f"  {kind:24}{matched:5} of {total:5} match, {matched / total:6.1%} ({low:.1%} to {high:.1%}); {rest}"
            )

    def curve(self, *kinds: str) -> np.ndarray:
        """The percentage that match at each shift."""
        return 100 * np.sum([self.passes[kind] for kind in kinds], 0) / sum(self.verdicts[k].total() for k in kinds)


def plot(path: Path, title: str, curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """From the percentages passed and confirmed."""
    with figure(path, 5, 3.6) as page:
        axes = page.subplots()
        for name, (passed, confirmed) in curves.items():
            axes.plot(passed, confirmed, "-o", markevery=[int(abs(_SHIFTS).argmin())], label=name, clip_on=True)
        axes.axvline(1, color="grey", linestyle=":")
        axes.set(xlabel="wrong doses passed, %", ylabel="right doses confirmed, %", xlim=(-0.1, 5), ylim=(0, 100))
        axes.set_title(title)
        axes.legend()
