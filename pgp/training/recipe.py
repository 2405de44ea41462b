"""Read --hyp."""

from collections.abc import Mapping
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


def load_recipe(source: str | Mapping[str, Any], optimizer: str | None = None) -> Hyperparameters:
    """It changes the default recipe; a file made for YOLOv5 changes YOLOv5's, so that its lr0 meets its optimiser."""
    origin = "hyp" if isinstance(source, Mapping) else find_config(source)
    given = _checked(source, origin) if isinstance(source, Mapping) else _read(find_config(source))
    default, yolov5 = _read(BUNDLED / "hyps/hyp.pills.yaml"), _read(BUNDLED / "hyps/hyp.scratch-low.yaml")
    is_yolov5s = "optimizer" not in given and "lr0" in given and len(given.keys() & yolov5.keys()) > len(yolov5) / 2
    values = default | (yolov5 | _FIXED_IN_YOLOV5 if is_yolov5s else {}) | given
    if optimizer:
        if optimizer == "SGD" and (values["optimizer"], values["lr0"]) == (default["optimizer"], default["lr0"]):
            values["lr0"] = yolov5["lr0"]  # the default rate is Adam's, at which SGD would crawl
        values["optimizer"] = optimizer
    try:
        return Hyperparameters(**values)
    except ValueError as error:
        raise UserError(f"{origin}: {error}.") from None


def _read(path: Path) -> dict[str, Any]:
    return _checked(read_extended(path), path)


def _checked(given: Mapping[str, Any], origin: object) -> dict[str, Any]:
    keys, values = [field.name for field in fields(Hyperparameters)], {}
    for key, value in given.items():
        if key not in keys:
            raise UserError(f"{origin}: `{key}` is no hyperparameter.{did_you_mean(key, keys)}")
        try:
            values[key] = (
                _OPTIMIZERS.get(str(value).lower(), value) if key == "optimizer" else float(value)
            )  # YAML reads 1e-3 as text
        except TypeError, ValueError:
            raise UserError(f"{origin}: {key} is {value}; it must be a number such as 0.5.") from None
    return values
