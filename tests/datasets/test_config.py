from pathlib import Path

import pytest

from pgp import UserError
from pgp.datasets.config import load_data_config


def load(text, encoding="utf-8"):
    Path("set").mkdir(exist_ok=True)
    Path("set/data.yaml").write_text(text, encoding=encoding)
    return load_data_config("set/data.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "train:\xa0images/train\nval: v\nnames: [Hoạt\xa0huyết, 007, no]",
        "\ufeffTrain: images\\train\r\nValid: v\r\ntest:\r\nNames:\r\n\t2: no\r\n\t0: Hoạt huyết\r\n\t1: 007\r\n",
        "path:\ntrain: images/train\nval: [v]\nnc: 80\nroboflow: {a: b}\nnames: {'0': Hoạt huyết, '1': '007', '2': no}",
    ],
)
def test_a_data_yaml_means_the_same_however_it_is_typed(text):
    config = load(text)
    assert config.names == ["Hoạt huyết", "007", "no"]
    assert config.splits == {"train": ["images/train"], "val": ["v"]}
    assert config.root == Path("set").resolve()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("train: a\nnames: [a", "line 2: not valid YAML"),
        ("train: a", "needs `names`"),
        ("names: {1: a, 2: b}", "0 is missing"),
        ("names:\n  0: a\n  0: b", "line 3: `0` is already on line 2"),
        ("names:\n  - Vitamin: C", "class 0 has no plain name"),
        ("names: [a]\nprescription: p.json", "Did you mean prescriptions"),
        ("just words", "key: value"),
    ],
)
def test_a_faulty_data_yaml_is_explained(text, fault):
    with pytest.raises(UserError, match=rf"data\.yaml.*{fault}"):
        load(text)


def test_text_that_is_not_utf8_is_refused_and_not_garbled():
    with pytest.raises(UserError, match="Save it as UTF-8"):
        load("names: [Paracétamol]", encoding="cp1252")


def test_download_is_never_run():
    with pytest.raises(UserError, match="never run"):
        load("path: nowhere\nnames: [a]\ndownload: open('ran', 'w')")
    assert not Path("ran").exists()


def test_missing_vaipe_says_where_to_get_it_and_where_to_put_it():
    with pytest.raises(UserError, match=r"(?s)nowhere.*smarthealth\.vinuni\.edu\.vn.*public_train"):
        load("path: nowhere\nformat: vaipe\nnames: [a]")


def test_a_mistyped_path_does_not_fall_back_on_a_bundled_file():
    with pytest.raises(UserError, match="does not exist"):
        load_data_config("my-folder/demo.yaml")
