"""From a model YAML to a network: plain YOLOv5, or with the head that its `pgp` or `judge` section describes."""

from dataclasses import fields
from functools import partial
from typing import Any

from pgp.errors import UserError, did_you_mean
from pgp.finder.head import FinderHead
from pgp.finder.judge import Judge
from pgp.head.config import HeadConfig
from pgp.head.pill_head import PillHead
from yolov5.model import HeadFactory, Model


def build_model(spec: dict[str, Any], classes: int, origin: object) -> Model:
    """`origin` is the file to name in an error."""
    try:
        if spec.get("pgp"):
            config = _head_config(spec["pgp"])
            return _with_head(spec, classes, partial(PillHead, config), list(config.pool))
        if spec.get("judge"):
            the_image = -len(spec["backbone"]) - len(spec["head"])
            return _with_head(spec, classes, partial(FinderHead, Judge(**spec["judge"])), [the_image])
        return Model(spec, classes)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{origin} is not a usable model: {error}. Compare it with pgp-yolov5s.yaml.") from None


def _with_head(spec: dict[str, Any], classes: int, make_head: HeadFactory, further_inputs: list[int]) -> Model:
    *neck, (levels, *detect) = spec["head"]
    return Model({**spec, "head": [*neck, [[*levels, *further_inputs], *detect]]}, classes, make_head, len(levels))


def _head_config(section: dict[str, Any]) -> HeadConfig:
    keys = [field.name for field in fields(HeadConfig)]
    if unknown := [key for key in section if key not in keys]:
        raise ValueError(f"`pgp` has no key `{unknown[0]}`.{did_you_mean(unknown[0], keys)}".rstrip(".?"))
    if missing := [key for key in keys if key not in section]:
        raise ValueError(f"`pgp` lacks {', '.join(missing)}")
    return HeadConfig(**{**section, "pool": {layer: points for layer, points in section["pool"].items() if points}})
