"""Count pills: python detect.py --source photos/. To name them, add --weights runs/train/exp/weights/best.onnx"""

import sys
from functools import partial

from pgp import cli

run = partial(cli.run, "detect")

if __name__ == "__main__":
    sys.exit(cli.main(["detect", *sys.argv[1:]]))
