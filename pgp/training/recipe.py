"""Read --hyp."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from pgp.configs import BUNDLED, find_config, read_extended
from pgp.errors import UserError, did_you_mean
from yolov5.hyperparameters import OPTIMIZERS, Hyperparameters

_OPTIMIZERS = {name.lower(): name for name in OPTIMIZERS}
# What YOLOv5 fixes in its code, and our recipes set in their files.
_FIXED_IN_YOLOV5: dict[str, Any] = {
    "optimizer": "SGD",
    "nominal_batch": 64,
    "warmup_steps": 100,
    "ema_ramp": 2000,
    "rot90": 0,
}


def load_recipe(name: str, optimizer: str | None = None) -> Hyperparameters:
    """A file changes the default recipe. A whole YOLOv5 file means YOLOv5's, so that its lr0 meets its optimiser."""
    path = find_config(name)
    given = _read(path)
    default, yolov5 = _read(BUNDLED / "hyps/hyp.pills.yaml"), _read(BUNDLED / "hyps/hyp.scratch-low.yaml")
    values = default | (_FIXED_IN_YOLOV5 if given.keys() >= yolov5.keys() else {}) | given
    if optimizer:
        if optimizer == "SGD" and (values["optimizer"], values["lr0"]) == (default["optimizer"], default["lr0"]):
            values["lr0"] = yolov5["lr0"]  # the default rate is Adam's, at which SGD would crawl
        values["optimizer"] = optimizer
    try:
        return Hyperparameters(**values)
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from None


def _read(path: Path) -> dict[str, Any]:
    keys = [field.name for field in fields(Hyperparameters)]
    values = read_extended(path)
    for key, value in values.items():
        if key not in keys:
            raise UserError(f"{path}: `{key}` is no hyperparameter.{did_you_mean(key, keys)}")
        try:
            values[key] = (
                _OPTIMIZERS.get(str(value).lower(), value) if key == "optimizer" else float(value)
            )  # YAML reads 1e-3 as text
        except (TypeError, ValueError):
            raise UserError(f"{path}: {key} is {value}; it must be a number such as 0.5.") from None
    return values
