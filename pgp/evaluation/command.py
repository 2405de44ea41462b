"""Score a model on one split of a data set."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pgp.datasets.config import DataConfig, load_data_config
from pgp.datasets.photo_set import Example, PhotoSet
from pgp.datasets.records import UNNAMED, Split, name_key
from pgp.datasets.splits import read_split
from pgp.errors import UserError
from pgp.files import new_run_folder
from pgp.inference.outputs import protect_sources
from pgp.models.runner import Found, Runner, Selection, input_size, load_runner

from .assessment import assess
from .challenge import Challenge
from .options import ValOptions
from .predictions import find_all
from .report import report, save_json, save_text

log = logging.getLogger(__name__)


def run(options: ValOptions) -> dict[str, float]:
    data = load_data_config(options.data)
    runner = load_runner(Path(options.weights).expanduser(), options.device, options.half)
    _compare_names(runner.card.names, data, options.weights)
    size = max(input_size(runner.card.imgsz if options.imgsz is None else [options.imgsz], runner.card.stride))
    log.info(f"Data: {data.root}")
    split = read_split(data, options.task)
    is_challenge = data.format == "vaipe" and any(photo.prescription for photo in split.photos)
    challenge = Challenge.of(split, _selection(runner, options)) if is_challenge else None
    if not (split.has_labels or challenge):
        raise UserError(f"The {options.task} split has no labels to score, nor prescriptions for a submission.")
    photos = (
        PhotoSet(split, options.task, size, "auto") if challenge else scored_photos(split, options.task, size, "auto")
    )
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    protect_sources((example.photo.path for example in photos.examples), folder)
    photos.list_left_out(folder)
    figures: dict[str, float] = {}
    if challenge:
        scored = photos.only(lambda photo: split.has_labels and UNNAMED not in photo.classes)
        rest = photos.only(lambda photo: not split.has_labels or UNNAMED in photo.classes)
        deque(challenge.overhear(_find(runner, rest, options)), maxlen=0)
        figures = evaluate(runner, scored, options, folder, challenge) if scored else {}
        challenge.save(folder)
    else:
        figures = evaluate(runner, photos, options, folder)
    log.info(f"Results are in {folder}")
    return figures


def scored_photos(split: Split, name: str, size: int, cache: str) -> PhotoSet:
    """As in the paper, a photo is not scored if it holds a pill whose drug is not known."""
    named = [photo for photo in split.photos if UNNAMED not in photo.classes]
    if len(named) < len(split.photos):
        log.info(f"{name}: {len(split.photos) - len(named):,} photos with an off-prescription pill are not scored")
    return PhotoSet(replace(split, photos=named), name, size, cache)


def evaluate(
    runner: Runner, photos: PhotoSet, options: ValOptions, folder: Path, challenge: Challenge | None = None
) -> dict[str, float]:
    card, found = runner.card, _find(runner, photos, options)
    assessment = assess(
        challenge.overhear(found) if challenge else found, _selection(runner, options), len(card.names), card.conf_thres
    )
    predictions, scores, naming = assessment.predictions, assessment.scores, assessment.naming
    figures = report(assessment, challenge.figures() if challenge else {}, card.names, folder, options.verbose)
    if options.save_txt:
        save_text(predictions, folder, options.save_conf)
    if options.save_json:
        save_json(predictions, folder / f"{Path(options.weights).stem}_predictions.json")
    if not options.noplots:
        from . import plots  # matplotlib is slow to import

        plots.plot_curves(folder, scores, card.names)
        plots.plot_confusion(folder, naming, card.names)
        plots.plot_reliability(folder, naming)
        plots.plot_batches(folder, photos, predictions, card)
    return figures


def _selection(runner: Runner, options: ValOptions) -> Selection:
    return Selection(options.conf_thres, options.iou_thres, options.max_det, runner.card.per_class_nms)


def _find(runner: Runner, photos: PhotoSet, options: ValOptions) -> Iterator[tuple[Example, Found]]:
    selection = _selection(runner, options)
    return find_all(
        lambda batch: runner(batch.images.numpy(), selection), photos, runner.card.stride, options.batch_size
    )


def _compare_names(names: list[str], data: DataConfig, weights: str) -> None:
    if len(names) != len(data.names):
        raise UserError(
            f"{weights} knows {len(names)} classes, and {data.file} has {len(data.names)}. "
            "Give the data that the model was trained on."
        )
    if differing := [index for index, name in enumerate(names) if name_key(name) != name_key(data.names[index])]:
        first = differing[0]
        log.warning(
            f"Classes are matched by id, and {len(differing)} are named differently: {first} is {names[first]!r} in "
            f"the model and {data.names[first]!r} in {data.file}"
        )
