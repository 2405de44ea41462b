"""How much longer `Detector` takes with a gallery than without, on composed 12 MP photos of ten pills."""

import argparse
import shutil
import tempfile
from pathlib import Path

from pgp import Detector
from pgp.composing.plan import Plan

from .finding import composed
from .side_by_side import compare_calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gallery", type=Path, required=True, help="a large one, such as ePillID's")
    parser.add_argument("--cutouts", nargs="+", required=True, help="sets to compose the photos from")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for drug in sorted(args.gallery.glob("[!.]*"))[:20]:
            shutil.copytree(drug, scratch / "small" / drug.name)
        large, small = Detector(gallery=args.gallery), Detector(gallery=scratch / "small")
        calls = {"The finder alone": Detector(), "20 drugs": small, f"{len(large.names) - 1:,} drugs": large}
        for length in (150, 300, 500):
            photos = composed(args.cutouts, [Plan(10, length, 0.5, 0)] * 6, scratch)
            compare_calls(f"Pills of about {length} px", calls, [photo.path for photo in photos] * 3)


if __name__ == "__main__":
    main()
