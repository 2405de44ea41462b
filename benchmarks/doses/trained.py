"""A trained detector on VAIPE-replay: each photo against the exact dose that it should hold."""

import argparse
from collections import Counter
from pathlib import Path

from pgp import Detector
from pgp.datasets.vaipe import OFF_PRESCRIPTION
from pgp.files import read_json
from pgp.inference.sources import Picture
from pgp.parallel import in_parallel

from .tally import RIGHT, Tally, plot

_STRANGER, _KNOWN = "swapped for a stranger", "swapped for a known drug"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", required=True)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds public_val and swapped")
    parser.add_argument("--plot", type=Path, default=Path("doses-trained.png"))
    args = parser.parse_args()
    detector, trials, tally = Detector(args.weights), [], Tally()
    for path in [
        path for split in ("public_val", "swapped") for path in sorted(args.data.glob(f"{split}/pill/label/*"))
    ]:
        pills = read_json(path)
        drugs = [pill.get("instead_of", pill["label"]) for pill in pills]
        kind = next((_STRANGER if pill["stranger"] else _KNOWN for pill in pills if "stranger" in pill), RIGHT)
        if drugs and OFF_PRESCRIPTION not in drugs:
            photo = path.parent.with_name("image") / f"{path.stem}.jpg"
            trials.append((kind, Picture(str(photo), photo), Counter(detector.names[drug] for drug in drugs)))
    inspected = in_parallel(detector.checker.inspect, (picture for _, picture, _ in trials))
    for (kind, _, dose), (inspection, _) in zip(trials, inspected, strict=True):
        tally.add(kind, inspection, dose)
    tally.report("VAIPE-replay")
    wrong = {"all swaps": (_STRANGER, _KNOWN), "strangers": (_STRANGER,), "known drugs": (_KNOWN,)}
    curves = {name: (tally.curve(*kinds), tally.curve(RIGHT)) for name, kinds in wrong.items()}
    plot(args.plot, "A trained detector on VAIPE-replay", curves)


if __name__ == "__main__":
    main()
