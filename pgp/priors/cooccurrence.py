"""Which drugs go together: through shared diagnoses (eq. 1 of the paper), and on the same prescription."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from pgp.datasets.records import Prescription


def cooccurrence(prescriptions: Sequence[Prescription], classes: int) -> np.ndarray:
    """Eq. 1: W[i, j] is the sum over diagnoses D of p(i, D) p(j, D), where p is tf-idf normalised over D.

    A drug's idf is the same for every diagnosis, so it cancels there. Leaving it out gives the same weights,
    and spares a drug that is on every prescription from 0 / 0.
    A prescription without a diagnosis counts as the only case of its own.
    """
    ids: dict[str, int] = {}
    diagnoses = [
        [ids.setdefault(code, len(ids)) for code in sorted(prescription.diagnoses) or [f"prescription {number}"]]
        for number, prescription in enumerate(prescriptions)
    ]
    has_diagnosis = _incidence(diagnoses, len(ids))
    has_drug = _incidence([prescription.drugs for prescription in prescriptions], classes)
    frequency = (has_drug.T @ has_diagnosis).multiply(1 / has_diagnosis.sum(0))  # tf, (classes, diagnoses)
    share = frequency.multiply(1 / frequency.sum(1).clip(1e-12)[:, None])
    return (share @ share.T).toarray()


def coprescription(prescriptions: Sequence[Prescription], classes: int) -> np.ndarray:
    """How many prescriptions hold both drugs; on the diagonal, how many hold the drug."""
    has_drug = _incidence([prescription.drugs for prescription in prescriptions], classes)
    return (has_drug.T @ has_drug).toarray()


def _incidence(members: Sequence[Iterable[int]], columns: int) -> sparse.csr_array:
    pairs = np.array([(row, column) for row, group in enumerate(members) for column in group], int).reshape(-1, 2)
    return sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(members), columns))
