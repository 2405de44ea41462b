"""Galleries: each photo against its true dose, and against every single edit of that."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pgp import Detector, Gallery
from pgp.checking.inspection import Inspection
from pgp.datasets.config import load_data_config
from pgp.datasets.epillid import HOLDOUT, read_epillid
from pgp.inference.sources import Source, one_picture
from pgp.parallel import in_parallel

from ..enrolment import enrol_set, without
from .epillid import composed_doses, look_alike_groups
from .tally import RIGHT, Tally, plot

Photographed = tuple[Source, Counter[str]]
_ENROLLED, _STRANGER = "replaced, enrolled", "replaced, not enrolled"


def try_edits(gallery: Gallery, doses: list[Photographed], tally: Tally) -> None:
    checker, drugs = Detector(gallery=gallery).checker, gallery.names

    def inspected(chosen: list[Photographed]) -> list[tuple[Inspection, Counter[str]]]:
        return list(in_parallel(lambda pair: (checker.inspect(one_picture(pair[0]))[0], pair[1]), chosen))

    def replacements(dose: Counter[str], drug: str) -> Iterator[Counter[str]]:
        rest = dose - Counter({drug: dose[drug]})
        return (rest + Counter({other: dose[drug]}) for other in drugs if other != drug)

    for inspection, dose in inspected(doses):
        edits = {
            RIGHT: [dose],
            _ENROLLED: [edited for drug in dose for edited in replacements(dose, drug)],
            "one more": [dose + Counter([drug]) for drug in drugs],
            "one fewer": [fewer for drug in dose if (fewer := dose - Counter([drug]))],
        }
        for kind, edited in ((kind, edited) for kind, all_edited in edits.items() for edited in all_edited):
            tally.add(kind, inspection, edited)
    for drug in sorted({drug for _, dose in doses for drug in dose}):
        with without(gallery, drug):
            for inspection, dose in inspected([pair for pair in doses if drug in pair[1]]):
                for edited in replacements(dose, drug):
                    tally.add(_STRANGER, inspection, edited)


def on_labelled_set(name: str, split: str, folder: Path) -> Tally:
    gallery, data, tally = Gallery(folder), load_data_config(name), Tally()
    photos = enrol_set(gallery, data, split)
    doses = [(photo.path, Counter(data.names[drug] for drug in photo.classes)) for photo in photos]
    try_edits(gallery, [(path, dose) for path, dose in doses if dose and dose.keys() <= set(gallery.names)], tally)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="*", default=[], help="YOLO-format sets that the embedder was not trained on")
    parser.add_argument("--split", default="val", help="train has the training photos that nothing was enrolled from")
    parser.add_argument("--epillid", help="its folder")
    parser.add_argument("--fold", type=int, default=HOLDOUT)
    parser.add_argument("--galleries", type=int, default=14, help="of ten drugs of ePillID, with ten doses each")
    parser.add_argument("--plot", type=Path, default=Path("doses-galleries.png"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tallies = {Path(n).name: on_labelled_set(n, args.split, Path(scratch, Path(n).name)) for n in args.data}
        if args.epillid:
            data, rng = read_epillid(args.epillid), np.random.default_rng(0)
            photos = data.folds[args.fold]
            types = np.resize(rng.permutation(np.unique([photo.pill_type for photo in photos])), (args.galleries, 10))
            for title, groups in {
                "ePillID": types.tolist(),
                "ePillID, look-alikes": look_alike_groups(data, photos),
            }.items():
                tallies[title] = Tally()
                for number, group in enumerate(groups):
                    gallery = Gallery(Path(scratch, f"{title} {number}"))
                    try_edits(gallery, composed_doses(gallery, data, photos, group, rng), tallies[title])
    for title, tally in tallies.items():
        tally.report(title)
    curves = {title: (tally.curve(_STRANGER), tally.curve(RIGHT)) for title, tally in tallies.items()}
    plot(args.plot, "Galleries, with the true pill not enrolled", curves)


if __name__ == "__main__":
    main()
