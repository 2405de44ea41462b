"""From a model YAML to a network: plain YOLOv5 or, if it has a `pgp` section, with the PGP head."""

from dataclasses import fields
from functools import partial
from typing import Any

from pgp.errors import UserError, did_you_mean
from pgp.head.config import HeadConfig
from pgp.head.pill_head import PillHead
from yolov5.model import Model


def build_model(spec: dict[str, Any], classes: int, origin: object) -> Model:
    """`origin` is the file to name in an error."""
    try:
        if not spec.get("pgp"):
            return Model(spec, classes)
        config = _head_config(spec["pgp"])
        *neck, (levels, *detect) = spec["head"]
        table = {**spec, "head": [*neck, [[*levels, *config.pool], *detect]]}
        return Model(table, classes, partial(PillHead, config), levels=len(levels))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{origin} is not a usable model: {error}. Compare it with pgp-yolov5s.yaml.") from None


def _head_config(section: dict[str, Any]) -> HeadConfig:
    keys = [field.name for field in fields(HeadConfig)]
    if unknown := [key for key in section if key not in keys]:
        raise ValueError(f"`pgp` has no key `{unknown[0]}`.{did_you_mean(unknown[0], keys)}".rstrip(".?"))
    if missing := [key for key in keys if key not in section]:
        raise ValueError(f"`pgp` lacks {', '.join(missing)}")
    return HeadConfig(**{**section, "pool": {layer: points for layer, points in section["pool"].items() if points}})
