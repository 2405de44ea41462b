"""Read a split of any data set."""

from . import vaipe, yolo
from .config import DataConfig
from .demo import draw_demo_set
from .prescriptions import read_prescription_list
from .records import Split


def read_split(config: DataConfig, name: str) -> Split:
    """The labels of `train`, `val` or `test`, afresh at each run so that no cache can go stale."""
    if config.format == "demo" and not config.root.exists():
        draw_demo_set(config.root, config.names)
    split = (vaipe if config.format == "vaipe" else yolo).read_split(config, name)
    if name == "train" and config.prescriptions:
        split.prescriptions = read_prescription_list(config.prescriptions, config.names)
    return split
