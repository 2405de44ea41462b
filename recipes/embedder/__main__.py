"""Make weights/embedder.onnx: train, calibrate and export. Run it again to resume."""

import argparse
import logging
from pathlib import Path

from pgp.datasets.epillid import read_epillid
from pgp.embedding.options import TrainEmbedderOptions

from .finishing import finish
from .stock import load_stock
from .training import train

_VALIDATION_FOLD = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the sets that the model card lists")
    parser.add_argument("--work", type=Path, required=True, help="where the run and embedder.onnx are written")
    parser.add_argument("--weights", help="a last.pt or embedder.onnx to go on from; by default ImageNet's")
    parser.add_argument("--backbone", default="mobilenetv4_conv_small.e2400_r224_in1k", help="a CNN of timm's")
    parser.add_argument("--img", type=int, default=160, help="a multiple of 32")
    parser.add_argument("--batch-size", type=int, default=96, help="rendered views, a multiple of 32")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--steps", type=int, default=200, help="in an epoch")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pgp").setLevel(logging.INFO)

    data, last = read_epillid(args.data / "epillid"), args.work / "run/weights/last.pt"
    stock = load_stock(data, data.training_photos(_VALIDATION_FOLD), args.data, args.work)
    flags = {name: getattr(args, name) for name in ("weights", "backbone", "img", "batch_size", "epochs")}
    flags |= {"data": data.root, "fold": _VALIDATION_FOLD, "lr0": 0.0012, "cos_lr": True}
    flags |= {"resume": last} if last.exists() else {"project": args.work, "name": "run", "exist_ok": True}
    trained = train(TrainEmbedderOptions.of(flags), args.steps, data, stock)
    finish(trained, data, _VALIDATION_FOLD, stock, args.work / "embedder.onnx")


if __name__ == "__main__":
    main()
