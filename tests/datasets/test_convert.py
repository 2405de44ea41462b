import json
from pathlib import Path

import numpy as np
import pytest

from pgp import cli
from pgp.datasets.config import load_data_config
from pgp.datasets.splits import read_split
from pgp.files import write_text
from pgp.photos import write_photo

SIZES = {"a": (100, 80), "b": (100, 80), "sideways": (80, 100), "gone": (100, 80)}


def voc():
    box = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40.0</xmax><ymax>60</ymax></bndbox>"
    for stem, (width, height) in SIZES.items():
        head = f"<filename>C:\\mine\\{stem}.jpg</filename><size><width>{width}</width><height>{height}</height></size>"
        write_text(Path(f"voc/{stem}.xml"), f"<annotation>{head}<object><name>Hoạt</name>{box}</object></annotation>")
    write_text(Path("voc/broken.xml"), "<annotation>")
    return "voc"


def coco():
    contents = {
        "images": [{"id": s, "file_name": f"{s}.jpg", "width": w, "height": h} for s, (w, h) in SIZES.items()],
        "categories": [{"id": 0, "name": "unused"}, {"id": 7, "name": "Hoạt"}],
        "annotations": [{"image_id": stem, "category_id": 7, "bbox": [10, 20, 30, 40]} for stem in SIZES],
    }
    write_text(Path("coco.json"), json.dumps(contents))
    return "coco.json"


@pytest.mark.parametrize("labels", [voc, coco])
def test_boxes_survive_and_a_bad_photo_costs_only_itself(labels, caplog):
    for stem in ("a", "b", "sideways"):
        write_photo(Path(f"photos/{stem}.jpg"), np.zeros((80, 100, 3), np.uint8))
    data = load_data_config(str(cli.run("convert", labels=labels(), photos="photos")))
    [train], [val] = (read_split(data, name).photos for name in ("train", "val"))
    assert data.names == ["Hoạt"] and {train.path.stem, val.path.stem} == {"a", "b"}
    assert np.vstack([train.boxes, val.boxes]) == pytest.approx(np.array([[10, 20, 40, 60]] * 2))
    assert "Label it upright" in caplog.text and "gone.jpg cannot be read" in caplog.text
