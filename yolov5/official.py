"""Read YOLOv5's own `.pt` files, which are pickled modules, without its code and without running theirs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

_EXPECTED = re.compile(
    r"""(yolov5\.)?models\.(yolo|common)\.\w+
      | torch\.nn\.modules\.\w+\.\w+
      | numpy\.(ndarray|dtype|_?core\.multiarray\.(scalar|_reconstruct))
      | pathlib(\._local)?\.\w*Path""",
    re.VERBOSE,
)


class OfficialCheckpoint(NamedTuple):
    spec: dict[str, Any]
    names: list[str]
    weights: dict[str, Tensor]


class _Inert:
    """Stands in for each expected class: it keeps the pickled state and does nothing else."""

    def __init__(self, *_: object) -> None:
        self.state: Any = None

    def __setstate__(self, state: object) -> None:
        self.state = state


def unpickle(path: Path) -> Any:
    """Load a torch file with YOLOv5's classes made inert. Any other class raises ValueError."""
    wanted = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    if refused := sorted(name for name in wanted if not _EXPECTED.fullmatch(name)):
        raise ValueError(f"it asks for code that is no part of YOLOv5 ({', '.join(refused[:3])})")
    with torch.serialization.safe_globals([(_Inert, name) for name in wanted]):
        return torch.load(path, map_location="cpu", weights_only=True)


def from_pickle(contents: dict[str, Any]) -> OfficialCheckpoint:
    """The architecture, class names and fp32 weights in what `unpickle` returned."""
    model = contents.get("ema") or contents.get("model")
    if not isinstance(model, _Inert) or "yaml" not in model.state:
        raise ValueError("it holds no YOLOv5 detection model")
    names = model.state["names"]
    names = [names[index] for index in range(len(names))]  # a list, or a dict by id
    spec, weights = model.state["yaml"], dict(_tensors(model, ""))
    # Autoanchor may have changed the anchors, even in number, so those among the weights are the ones to trust.
    anchors = weights[f"model.{len(spec['backbone']) + len(spec['head']) - 1}.anchors"]
    return OfficialCheckpoint({**spec, "anchors": anchors.shape[1]}, [str(name) for name in names], weights)


def _tensors(module: _Inert, prefix: str) -> Iterator[tuple[str, Tensor]]:
    for name, tensor in {**module.state["_parameters"], **module.state["_buffers"]}.items():
        if tensor is not None:
            yield prefix + name, tensor.detach().float() if tensor.is_floating_point() else tensor
    for name, child in module.state["_modules"].items():
        yield from _tensors(child, f"{prefix}{name}.")
