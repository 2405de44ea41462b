"""From a photo's pills and a dose to the verdict, and what to do next."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from pgp.inference.results import UNKNOWN, Check, Finding, Verdict

from .assignment import assign
from .dose import Dose
from .inspection import Flaw, Inspection
from .opinion import SURE

_ADVICE = {
    Flaw.FAINT: "The thing marked {number} may be a pill. Lay the pills apart on a plain, clear surface.",
    Flaw.CUT: "The {pill} is at the edge of the photo. Take one with room round every pill.",
    Flaw.HIDDEN: "The {pill} is partly covered, or under glare. Spread the pills out, away from direct light.",
    Flaw.BLURRED: "The {pill} is blurred or too small. Move closer, and hold the camera still.",
}
_RIVAL = 0.1  # as likely as the drug that a pill is taken for


def judge(inspection: Inspection, dose: Dose) -> Check:
    """Only a plain fault is a mismatch, and only a photo without a doubt is a match."""
    drugs, is_confirmed, missing = assign(inspection, dose)
    flaws, has_parts = inspection.flaws, any(count and count % 1 for count in dose.values())
    findings = []
    for pill, drug in enumerate(drugs):
        if is_confirmed[pill]:
            findings.append(Finding("match", drug, None))
        elif drug or flaws[pill] or has_parts:
            findings.append(Finding("unsure", drug, _doubt(inspection, pill, drug, dose)))
        else:
            findings.append(Finding("mismatch", None, _fault(inspection, pill, dose)))
    faults, doubts = ([f.reason for f in findings if f.reason and f.status == kind] for kind in ("mismatch", "unsure"))
    lacks_pills = not (any(flaws) or has_parts)  # what spoils one pill may have hidden another altogether
    if not flaws:
        doubts.append("No pill was found. Lay the pills on a plain surface, and move closer.")
    elif missing:
        listed = ", ".join(f"{count} x {name}" for name, count in Counter(missing).items())
        (faults if lacks_pills else doubts).append(f"{'Missing' if lacks_pills else 'Not seen'}: {listed}.")
    doubts += _unchecked(dose)
    advice = ["Do not take this dose until it is put right. If in doubt, ask a pharmacist."] * bool(faults)
    extra = [_name(inspection, pill) or UNKNOWN for pill, drug in enumerate(drugs) if drug is None]
    verdict: Verdict = "mismatch" if faults else "unsure" if doubts else "match"
    return Check(verdict, missing, extra, faults + doubts + advice, findings)


def _name(inspection: Inspection, pill: int) -> str | None:
    return [*inspection.names, None][inspection.probabilities[pill].argmax()]


def _called(inspection: Inspection, pill: int) -> str:
    return f"{inspection.looks[pill]} ({pill + 1})"


def _fault(inspection: Inspection, pill: int, dose: Dose) -> str:
    name = _name(inspection, pill) if inspection.probabilities[pill].max() >= SURE else None
    if name in dose:
        return f"The {_called(inspection, pill)} is one {name} too many."
    if name:
        return f"The {_called(inspection, pill)} looks like {name}, which is not in this dose."
    return f"The {_called(inspection, pill)} has no place in this dose."


def _doubt(inspection: Inspection, pill: int, drug: str | None, dose: Dose) -> str:
    if flaw := inspection.flaws[pill]:
        return _ADVICE[flaw].format(number=pill + 1, pill=_called(inspection, pill))
    if drug is None:
        return _fault(inspection, pill, dose)
    row, own = inspection.probabilities[pill, :-1], inspection.names.index(drug)
    rivals = [inspection.names[d] for d in np.argsort(-row)[:2] if d != own and row[d] > _RIVAL * max(row[own], 0.1)]
    doubt = f"could be {drug} or {rivals[0]}" if rivals else f"is not clearly {drug}"
    return f"Turn the {_called(inspection, pill)} over, or move closer: it {doubt}."


def _unchecked(dose: Dose) -> Iterator[str]:
    if uncounted := [name for name, count in dose.items() if count is None]:
        yield f"The prescription gives no number for {', '.join(uncounted)}: counts not checked."
    if parted := [name for name, count in dose.items() if count and count % 1]:
        yield f"A part of a tablet cannot be checked. Check {', '.join(parted)} by eye."
