from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from pgp.datasets.holdout import hold_out_for_calibration, related_photos
from pgp.datasets.records import UNNAMED, LabelledPhoto, Prescription, Split


def photo(stem, classes, prescription=None):
    return LabelledPhoto(Path(f"{stem}.jpg"), np.zeros((len(classes), 4)), np.array(classes, int), (), prescription)


def pharmacy(prescriptions, seed=0):
    """Three photos for each prescription, of drugs that range from common to seen once."""
    rng, split = np.random.default_rng(seed), Split()
    for number in range(prescriptions):
        drugs = [*rng.zipf(1.6, 3).clip(max=500), *[UNNAMED] * (number % 7 == 0)]
        split.photos += [photo(f"{number}_{shot}", drugs, f"P{number}") for shot in range(3)]
        split.prescriptions.append(Prescription(frozenset(drugs), name=f"P{number}"))
    return split


def pills(split):
    return Counter(drug for photo in split.photos for drug in photo.classes.tolist())


@pytest.mark.parametrize("seed", range(3))
def test_held_out_prescriptions_reach_neither_training_nor_the_graphs_and_rare_drugs_stay(seed):
    whole = pharmacy(2000, seed)
    train, held = hold_out_for_calibration(whole, 1000)
    assert pills(train) + pills(held) == pills(whole)
    assert 1000 <= pills(held).total() < 1009
    assert UNNAMED not in pills(held)
    totals = pills(whole)
    assert all(count <= totals[drug] / 4 for drug, count in pills(held).items())
    trained_on = {photo.prescription for photo in train.photos}
    assert not trained_on & {photo.prescription for photo in held.photos}
    assert {prescription.name for prescription in train.prescriptions} == trained_on


def test_the_choice_does_not_depend_on_the_order_of_the_files():
    whole = pharmacy(600)
    one, other = (hold_out_for_calibration(Split(photos), 1000)[1] for photos in (whole.photos, whole.photos[::-1]))
    assert {photo.path for photo in one.photos} == {photo.path for photo in other.photos}


@pytest.mark.parametrize(("prescriptions", "most_pills"), [(300, 1000), (2000, 0)])
def test_a_small_set_or_holdout_0_trains_on_everything(prescriptions, most_pills):
    whole = pharmacy(prescriptions)
    train, held = hold_out_for_calibration(whole, most_pills)
    assert train is whole
    assert held is None


def test_roboflows_copies_of_a_photo_stay_together():
    groups = related_photos([photo("a_jpg.rf.01", [0]), photo("b_jpg.rf.02", [0]), photo("a_jpg.rf.03", [0])])
    assert sorted(sorted(photo.path.name[0] for photo in group) for group in groups) == [["a", "a"], ["b"]]
