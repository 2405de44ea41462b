"""Detect the pills of every source, and write the results."""

import logging
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pgp.errors import UserError
from pgp.files import new_run_folder
from pgp.machine import keep_freed_memory
from pgp.parallel import in_parallel

from .codes import read_codes
from .detector import Detector
from .options import DetectOptions
from .outputs import FileNames, Outputs, Summary, protect_sources
from .results import CAUTION, Result, Verdict
from .sources import Item, Picture, list_items, pictures

log = logging.getLogger(__name__)


class _Job(NamedTuple):
    number: int  # of the source, from 1
    picture: Picture
    stem: str  # of its output files


def run(options: DetectOptions) -> Summary:
    items = list_items(options.source)
    if len(items) == 1 and isinstance(items[0], Path) and not items[0].exists():
        raise UserError(f"{items[0]} does not exist. Give a photo, a video or a folder to --source.")
    keep_freed_memory()
    keywords = "gallery prescription device imgsz conf_thres iou_thres max_det classes agnostic_nms half".split()
    detector = Detector(options.weights, **{name: getattr(options, name) for name in keywords})
    if detector.gallery:
        detector.gallery.refuse_results(options.project, options.name)
    codes = read_codes(Path(options.codes).expanduser(), detector.names) if options.codes else {}
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    protect_sources(items, folder)

    def work(job: _Job) -> tuple[_Job, Result, np.ndarray | None, list[np.ndarray], float]:
        start = time.perf_counter()
        result = detector.examine(job.picture)
        return job, result, *outputs.render(result, job.stem), time.perf_counter() - start

    seen = pills = failed = 0
    interrupted, verdicts = False, set[Verdict]()
    with Outputs(folder, options, detector.names, codes) as outputs:
        try:
            for job, result, frame, crops, seconds in in_parallel(work, _jobs(items, options.vid_stride)):
                outputs.record(result, job.stem, frame, crops, job.picture.frames_per_second)
                seen, pills, failed = seen + 1, pills + len(result.pills), failed + bool(result.error)
                place = f"{job.number}/{len(items)} {result.source}" + (
                    f" frame {result.frame}" if result.frame else ""
                )
                if result.error:
                    log.error(result.error)
                elif result.check:
                    verdicts.add(result.check.verdict)
                    log.info(f"{place}: {result}\n{result.check}")
                else:
                    log.info(f"{place}: {result.width}x{result.height}, {result}, {1000 * seconds:.0f} ms")
        except KeyboardInterrupt:  # what is done so far is kept, and it is how a webcam run ends
            interrupted = not isinstance(items[-1], int)
    failures = f", and {failed} failed" if failed else ""
    log.info(f"{pills} pills in {seen - failed} pictures{failures}. Results are in {folder}")
    if options.prescription is not None:
        log.info(CAUTION)
    if interrupted:
        raise KeyboardInterrupt
    return Summary(folder, seen, pills, failed, frozenset(verdicts))


def _jobs(items: Iterable[Item], frame_stride: int) -> Iterator[_Job]:
    stems = FileNames()
    for number, item in enumerate(items, 1):
        stem = None
        for picture in pictures([item], frame_stride):
            stem = stem or stems.claim(Path(picture.source).stem)
            yield _Job(number, picture, stem)
