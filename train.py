"""Train a detector: python train.py --data vaipe.yaml --cfg pgp-yolov5s.yaml"""

import sys
from functools import partial

from pgp import cli

run = partial(cli.run, "train")

if __name__ == "__main__":
    sys.exit(cli.main(["train", *sys.argv[1:]]))
