"""Write a detector as ONNX: python export.py --weights runs/train/exp/weights/best.pt"""

import sys
from functools import partial

from pgp import cli

run = partial(cli.run, "export")

if __name__ == "__main__":
    sys.exit(cli.main(["export", *sys.argv[1:]]))
