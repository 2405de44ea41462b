"""Find and name pills: python detect.py --weights runs/train/exp/weights/best.pt --source photos/"""

import sys
from functools import partial

from pgp import cli

run = partial(cli.run, "detect")

if __name__ == "__main__":
    sys.exit(cli.main(["detect", *sys.argv[1:]]))
