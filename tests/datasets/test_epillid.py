import shutil
from pathlib import Path

import pytest

from pgp import UserError
from pgp.datasets.epillid import both_sides, read_epillid


def test_the_download_has_the_papers_counts(shared):
    data = read_epillid(shared / "epillid")
    pairs = both_sides(data.folds[4])
    assert (len(data.types), len(data.references), sum(map(len, data.folds))) == (4902, 9804, 3728)
    assert (len(pairs), len({data.folds[4][front].pill_type for front, _ in pairs})) == (626, 145)
    assert (len(data.challenge_types), len(set(data.names))) == (1000, 4902)


@pytest.mark.parametrize("fold", range(4))
def test_training_sees_neither_the_holdout_nor_its_validation_fold(epillid, fold):
    data = read_epillid(epillid.parent)
    assert {image.pill_type % 5 for image in data.training_photos(fold)} == {0, 1, 2, 3} - {fold}


def test_labels_that_a_spreadsheet_saved_again_are_the_same(epillid):
    labels = shutil.copytree(epillid, Path("copy")) / "all_labels.csv"
    before = read_epillid("copy")
    text = labels.read_text().replace("True", "TRUE").replace("False", "FALSE") + ",,,\n\n"
    labels.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_epillid("copy") == before


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("all_labels.csv", None, "holds no all_labels.csv"),
        ("all_labels.csv", lambda text: text.replace("label", "kind", 1), "no column `label`"),
        ("all_labels.csv", lambda text: text.replace("True,False", "True,True", 1), "one front and one back"),
        ("folds/a/base/a_5folds_2.csv", None, "5folds_2.csv is missing"),
        ("folds/a/base/a_5folds_2.csv", lambda text: text.replace(".jpg", ".png"), "lists images that"),
    ],
)
def test_a_damaged_download_is_named(epillid, name, change, message):
    path = shutil.copytree(epillid, Path("copy")) / name
    path.write_text(change(path.read_text())) if change else path.unlink()
    with pytest.raises(UserError, match=message):
        read_epillid("copy")
