from fractions import Fraction

import numpy as np
import pytest

from pgp.checking.inspection import Flaw, Inspection
from pgp.checking.sizes import size_evidence
from pgp.checking.verdict import judge
from pgp.priors.sizes import KnownSizes

A, B, C, STRANGER, A_OR_B = [9, -9, -9], [-9, 9, -9], [-9, -9, 9], [-9, -9, -9], [9, 9, -9]


def check(pills, flaws=None, **dose):
    odds = np.array(pills, float).reshape(-1, 3)
    looks = ["white round pill"] * len(odds)
    inspection = Inspection(list("abc"), np.zeros((len(odds), 4)), odds, 0 * odds, flaws or [None] * len(odds), looks)
    return judge(inspection, {name: count and Fraction(count) for name, count in dose.items()})


@pytest.mark.parametrize(
    ("pills", "dose", "verdict", "missing", "extra"),
    [
        ([A, B, A], {"a": 2, "b": 1}, "match", [], []),
        ([A, B], {"a": 3, "b": 1}, "mismatch", ["a", "a"], []),
        ([A, A], {"a": 1}, "mismatch", [], ["a"]),
        ([A, C], {"a": 1, "b": 1}, "mismatch", ["b"], ["c"]),
        ([A, STRANGER], {"a": 1, "b": 1}, "mismatch", ["b"], ["unknown"]),
        ([[1, -9, -9]], {"a": 1}, "unsure", [], []),
        ([A_OR_B], {"a": 1}, "unsure", [], []),
        ([A_OR_B, A_OR_B], {"a": 1, "b": 1}, "unsure", [], []),
        ([], {"a": 1}, "unsure", ["a"], []),
        ([A, B], {"a": None, "b": None}, "unsure", [], []),
        ([A, C], {"a": None, "b": None}, "mismatch", [], ["c"]),
        ([A, B], {"a": 0.5, "b": 1}, "unsure", [], []),
        ([STRANGER, B], {"a": 0.5, "b": 1}, "unsure", ["a"], ["unknown"]),
    ],
)
def test_verdicts(pills, dose, verdict, missing, extra):
    found = check(pills, **dose)
    assert (found.verdict, found.missing, found.extra) == (verdict, missing, extra)
    assert bool(found.reasons) == (verdict != "match")


def test_pills_are_assigned_jointly():
    # One at a time, the first would take a, and leave the second with no place.
    found = check([[9, 8.5, -9], A], a=1, b=1)
    assert (found.verdict, found.missing) == ("unsure", [])
    assert [(each.status, each.taken_for) for each in found.findings] == [("unsure", "b"), ("match", "a")]
    assert found.reasons == ["Turn the white round pill (1) over, or move closer: it could be b or a."]


@pytest.mark.parametrize("flaw", Flaw)
def test_a_flaw_neither_confirms_nor_refutes_and_hides_no_plain_fault(flaw):
    for pill, dose in [(A, {"a": 1}), (B, {"a": 1}), (A, {"a": 2})]:
        assert check([pill], [flaw], **dose).verdict == "unsure"
    assert [each.status for each in check([A, A], [None, flaw], a=1).findings] == ["match", "unsure"]
    assert check([C, A], [None, flaw], a=1, b=1).verdict == "mismatch"


@pytest.mark.parametrize("seed", range(100))
def test_at_most_one_dose_matches_a_photo(seed):
    pills = np.random.default_rng(seed).normal(0, 8, (3, 3))
    doses = [{name: n for name, n in zip("abc", counts, strict=True) if n} for counts in np.ndindex(4, 4, 4)]
    matching = [dose for dose in doses if dose and check(pills, **dose).verdict == "match"]
    named = np.bincount(pills.argmax(1), minlength=3)
    assert matching in ([], [{name: n for name, n in zip("abc", named, strict=True) if n}])


def by_size(pills, sides, log_sizes):
    boxes = np.array([[0, 0, side, side] for side in sides], float)
    known = KnownSizes(np.array(log_sizes, float), np.zeros(3, int), 0.04)
    return size_evidence(np.array(pills, float), boxes, np.ones(len(pills), bool), known)


def test_size_rules_a_twin_out_by_hand():
    # Beside c, the pill is as large as a. As b it is 0.22 off: 0.16 past the slack, which is two noises.
    evidence = by_size([A_OR_B, C], [100, 100], [0, 0.22, 0])
    assert evidence[0, :2] == pytest.approx([0, np.log(5**-4 + np.exp(-9))], abs=0.01)


def test_neighbours_of_the_same_size_give_the_same_evidence():
    alone, *others = (by_size([A, *rest], [130] + [100] * len(rest), [0.1, 0, 0])[0] for rest in ([B], [C], [B, C, C]))
    assert alone[0] < -1
    assert np.array(others) == pytest.approx(np.array([alone, alone]), abs=0.01)
