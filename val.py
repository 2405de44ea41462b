"""Score a detector: python val.py --data vaipe.yaml --weights runs/train/exp/weights/best.pt"""

import sys
from functools import partial

from pgp import cli

run = partial(cli.run, "val")

if __name__ == "__main__":
    sys.exit(cli.main(["val", *sys.argv[1:]]))
