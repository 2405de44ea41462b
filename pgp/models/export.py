"""`export.py`: write a model as ONNX, graph head and NMS included, and check the file against torch."""

import base64
import io
import json
import logging
import math
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from pgp.datasets.demo import LOOKS, draw_scene
from pgp.errors import UserError
from pgp.files import atomic
from pgp.head.pill_head import PillHead
from pgp.inference.options import DetectOptions
from yolov5.head import Detect, Detections, prediction_table
from yolov5.letterbox import resize
from yolov5.model import Model
from yolov5.nms import Thresholds

from .card import ModelCard
from .checkpoint import load_checkpoint
from .onnx_runner import CARD_KEY, OPINION_KEY, OnnxRunner
from .options import ExportOptions
from .runner import Runner, Selection, input_size
from .torch_runner import TorchRunner

log = logging.getLogger(__name__)

_LEAST_HALVED = 10_000  # values; smaller tensors would save little, and early layers need their precision
_LEAST_OPSET = 16  # for a ScatterElements that adds, and a RoiAlign that is aligned


def run(options: ExportOptions) -> Path:
    weights = Path(options.weights).expanduser()
    checkpoint = load_checkpoint(weights)
    model = checkpoint.model().fold()
    if options.opset < _LEAST_OPSET and not isinstance(model.head, Detect):
        raise UserError(f"This model's head needs --opset {_LEAST_OPSET} or later.")
    if options.look_closer and isinstance(model.head, PillHead):
        raise UserError("--look-closer shows the model a part of the photo, and the PGP head must see every pill.")
    card = replace(
        checkpoint.card,
        imgsz=list(input_size(options.imgsz or checkpoint.card.imgsz, model.stride)),
        conf_thres=checkpoint.card.conf_thres if options.conf_thres is None else options.conf_thres,
        looks_closer=options.look_closer,
    )
    path = weights.with_suffix(".onnx")
    with atomic(path) as temporary:
        onnx.save(_to_onnx(model, card, checkpoint.packed_opinion, options), temporary)
        if options.simplify:
            _simplify(temporary)
        if options.half:
            onnx.save(stored_in_half(onnx.load(temporary)), temporary)
        difference = _compare(TorchRunner(model, card), OnnxRunner(temporary, "cpu"), 2 if options.half else 0.5)
    log.info(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB). Its boxes are within {difference:.3f} px of torch's")
    return path


class _Exported(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor, *thresholds: Tensor) -> tuple[Tensor, ...]:
        outputs = self.model(images)
        detections = self.model.head.detect(outputs, Thresholds(*thresholds))
        if isinstance(self.model.head, Detect):
            return prediction_table(outputs), *detections[:-1], detections.appearance.clone()  # outputs must differ
        return tuple(detections)


def _to_onnx(model: Model, card: ModelCard, opinion: bytes, options: ExportOptions) -> onnx.ModelProto:
    batch = {0: "batch"} if options.dynamic else {}
    table = {"output0": batch | {1: "anchors"}} if isinstance(model.head, Detect) else {}
    outputs = table | {name: {0: "pills"} for name in Detections._fields}
    example = torch.zeros(options.batch_size, 3, 4 * model.stride, 2 * model.stride)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of tracing; the comparison with torch is the real check
        # The tracing exporter takes about a second, where torch.export's takes longer than a short training run.
        torch.onnx.export(
            _Exported(model).eval(),
            (example, *Thresholds.of(-1, 0.45, 3)),
            file,  # type: ignore[arg-type]
            input_names=["images", *Thresholds._fields],
            output_names=list(outputs),
            # Height and width stay free, so that a photo is padded just as it is for the .pt file.
            dynamic_axes={"images": batch | {2: "height", 3: "width"}, **outputs},
            opset_version=options.opset,
            dynamo=False,
        )
    exported = onnx.load_from_string(file.getvalue())
    inputs = {node.name for node in exported.graph.input}
    # For programs that feed only `images`.
    defaults = Thresholds.of(
        card.conf_thres, DetectOptions.iou_thres, DetectOptions.max_det, card.per_class_nms
    )._asdict()
    exported.graph.initializer.extend(
        onnx.numpy_helper.from_array(value.numpy(), name) for name, value in defaults.items() if name in inputs
    )
    as_in_yolov5 = {"stride": str(card.stride), "names": str(dict(enumerate(card.names)))}
    ours = {CARD_KEY: json.dumps(card.to_dict()), OPINION_KEY: base64.b64encode(opinion).decode()}
    onnx.helper.set_model_props(exported, ours | as_in_yolov5)
    return exported


def _simplify(path: Path) -> None:
    """Fold constants and drop dead nodes, keeping to standard operators."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


def stored_in_half(model: onnx.ModelProto) -> onnx.ModelProto:
    """Each large tensor is cast back to 32 bits by a node, which a runtime folds away as it loads the file."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and math.prod(tensor.dims) >= _LEAST_HALVED:
            name, halved = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype(np.float16), halved))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [halved], [name], to=onnx.TensorProto.FLOAT))
    return model


def _compare(original: Runner, exported: Runner, most_pixels: float) -> float:
    """The largest difference in pixels between the two on a drawn scene. One that matters raises UserError."""
    stride = original.card.stride
    scene = resize(draw_scene(np.arange(len(LOOKS)), np.random.default_rng(0))[0], 3 * stride, 2 * stride)[None]
    # The scene is small enough to keep every anchor. Any choice among them could turn on a tie.
    [expected], [actual] = (runner(scene, Selection(-1, 1, 10_000)) for runner in (original, exported))
    keys = [np.column_stack([found.boxes, 10 * found.objectness]) for found in (expected, actual)]
    twins = np.abs(keys[0][:, None] - keys[1]).max(2).argmin(1)
    scores = [found.objectness[:, None] * found.probabilities for found in (expected, actual)]
    difference, drift = np.abs(expected.boxes - actual.boxes[twins]).max(), np.abs(scores[0] - scores[1][twins]).max()
    if not (difference < most_pixels and drift < 0.01):
        raise UserError(
            f"The export differs from torch by {difference:.2f} px and {drift:.3f} in confidence, so it was not kept. "
            "Use the .pt file, or try another --opset."
        )
    return float(difference)
