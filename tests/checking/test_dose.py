import json
import unicodedata
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from pgp import UserError
from pgp.checking.dose import read_dose

NAMES = ["Metformin 500", "Metformin 850", "Hoạt huyết", "B1, B6", "Acetaminophen"]


def read(text, name="dose.csv"):
    Path(name).write_bytes(text.encode())
    return read_dose(name, NAMES, "pills")


@pytest.mark.parametrize(
    "text",
    [
        "drug,count\nMetformin 500,2\nHoạt huyết,1\n",
        "\ufeffDrug;Count\r\n;\r\nMETFORMIN  500;2,0\r\nhoạt huyết ; 1\r\n;\r\n",
        "Morning, for mother\n\nnote\tcount\tdrug\nwith food\t2\tMetformin\u00a0500\n\t1\tHoạt huyết\n\t0\tB1, B6",
        unicodedata.normalize("NFD", 'sep=,\n"drug","count"\n"Metformin 500","2"\n"Hoạt huyết","1.0"'),
    ],
)
def test_a_csv_as_people_save_it(text):
    assert read(text) == {"Metformin 500": 2, "Hoạt huyết": 1}


@pytest.mark.parametrize(("cell", "count"), [("0.5", 0.5), ('"0,5"', 0.5), ("1/2", 0.5), ("1½", 1.5), ("", None)])
def test_parts_and_no_count(cell, count):
    assert read(f"drug,count\nMetformin 500,{cell}") == {"Metformin 500": count}


def test_lists_have_no_counts():
    assert read("drug\nB1, B6\nMetformin 500") == read_dose(["b1, b6", "Metformin 500"], NAMES, "pills")
    lines = [{"text": "1) Panadol", "label": "drugname", "mapping": 1}, {"text": "SL: 20", "label": "quantity"}]
    assert read(json.dumps(lines), "p.json") == {"Acetaminophen": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("drug,count\nMetformin 550,1", r'line 2: pills has no drug "Metformin 550".*Metformin \d\d0, Metformin'),
        ("drug,count\nMetformin,1", "has no drug"),
        ("Metformin 500,1", "no header"),
        ("drug,count\n", "lists no pills"),
        ("drug,count\nMetformin 500,-1", 'the count is "-1"'),
        ("drug,count\nMetformin 500,1.000", "the count is"),
        ("drug,count\nMetformin 500,1-2", "the count is"),
        ("drug,count\nMetformin 500,1,5", "more cells than columns"),
        ("drug,count\nMetformin 500,1\nmetformin 500,1", "listed twice"),
        ("drug,count\n,1", "name is empty"),
        ("drug,count\nMetformin 500,501", "the limit is 500"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        read(text)


@pytest.mark.parametrize("seed", range(20))
def test_any_dose_is_read_back(seed):
    rng = np.random.default_rng(seed)
    dose = {str(name): Fraction(int(rng.integers(1, 9)), 2) for name in rng.permutation(NAMES)[: rng.integers(1, 6)]}
    rows = [("drug", "count"), *((name, float(count)) for name, count in dose.items())]
    separator = rng.choice(list(",;\t"))
    assert read("\n".join(f'"{name}"{separator}{count}' + "\n" * rng.integers(2) for name, count in rows)) == dose
