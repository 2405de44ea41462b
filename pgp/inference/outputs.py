"""The files that `detect.py` writes."""

import csv
import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TextIO

import cv2
import numpy as np

from pgp.errors import UserError
from pgp.files import atomic, folder_name, spreadsheet_safe, write_text
from pgp.photos import WRITABLE_SUFFIXES, write_photo
from yolov5.boxes import to_cxcywh

from .options import DetectOptions
from .results import Result, Verdict
from .sources import Item


class Summary(NamedTuple):
    folder: Path
    pictures: int
    pills: int
    failed: int
    verdicts: frozenset[Verdict] = frozenset()  # of the photos that were checked


def protect_sources(items: Iterable[Item], folder: Path) -> None:
    """Drawings take their photos' names, and labels/ may be a data set's own."""
    inside = folder.resolve()
    for parent in {item.parent for item in items if isinstance(item, Path)}:
        if parent.resolve().is_relative_to(inside):
            raise UserError(f"{folder} holds the photos themselves, which results could replace. Use another --name.")


def yolo_text(boxes: np.ndarray, classes: np.ndarray, confidences: np.ndarray | None, width: int, height: int) -> str:
    columns = [
        classes,
        to_cxcywh(boxes) / (width, height, width, height),
        *([] if confidences is None else [confidences]),
    ]
    return "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in np.column_stack(columns).tolist())


class FileNames:
    """Hands out names that differ even where letter case does not count: a, a-2, a-3, ..."""

    def __init__(self, separator: str = "-") -> None:
        self._separator = separator
        self._uses: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        name = wanted
        while self._uses[name.casefold()]:
            self._uses[wanted.casefold()] += 1
            name = f"{wanted}{self._separator}{self._uses[wanted.casefold()]}"
        self._uses[name.casefold()] += 1
        return name


class Outputs(ExitStack):
    """One run's files. `render` may run on any thread; `record` is called in order."""

    def __init__(self, folder: Path, options: DetectOptions, names: list[str], codes: dict[str, str]) -> None:
        super().__init__()
        self._folder, self._options, self._codes = folder, options, codes
        self._crop_folders = list(map(FileNames().claim, map(folder_name, names)))
        self._crop_names = FileNames(separator="")
        self._lines = self._open("results.jsonl")
        if options.save_csv:
            self._table, self._counts = (
                csv.writer(self._open(f"{n}.csv", "utf-8-sig")) for n in ("predictions", "counts")
            )
            self._table.writerow(["Image Name", "Prediction", "Confidence"])
            self._counts.writerow(["Image Name", "Drug", "Code", "Count"])
        self._video: cv2.VideoWriter | None = None
        self._video_file = self.enter_context(ExitStack())

    def render(self, result: Result, stem: str) -> tuple[np.ndarray | None, list[np.ndarray]]:
        """Write the labels and a still's drawing. Returns what `record` must write in order: a frame, and crops."""
        width, height = result.width, result.height
        if width is None or height is None:
            return None, []
        read_once = cache(result.pixels)
        options, result = self._options, replace(result, load_pixels=read_once)
        if options.save_txt:
            rows = result.xyxy[::-1]  # least confident first, as in YOLOv5
            text = yolo_text(rows[:, :4], rows[:, 5], rows[:, 4] if options.save_conf else None, width, height)
            write_text(self._folder / "labels" / f"{_with_frame(stem, result)}.txt", text)
        crops = result.crops() if options.save_crop and result.pills else []
        if options.nosave:
            return None, crops
        drawn = result.draw(options.line_thickness, not options.hide_labels, not options.hide_conf)
        if result.frame is not None:
            return drawn, crops
        read_once.cache_clear()  # encoding takes a full-size copy of its own
        suffix = Path(result.source).suffix
        write_photo(self._folder / (stem + (suffix if suffix.lower() in WRITABLE_SUFFIXES else ".jpg")), drawn)
        return None, crops

    def record(self, result: Result, stem: str, frame: np.ndarray | None, crops: list[np.ndarray], rate: float) -> None:
        line = result.to_dict()
        for entry in line["pills"] if self._options.codes else ():
            entry["code"] = self._codes.get(entry["name"])
        print(json.dumps(line | {"saved_as": stem}, ensure_ascii=False), file=self._lines)
        if self._options.save_csv:
            name = stem + Path(result.source).suffix + ("" if result.frame is None else f" frame {result.frame}")
            self._table.writerows(spreadsheet_safe([name, p.label, round(p.confidence, 2)]) for p in result.pills)
            counts = result.counts.items() or [("", "" if result.error else 0)]  # none is not the same as failed
            self._counts.writerows(spreadsheet_safe([name, drug, self._codes.get(drug), n]) for drug, n in counts)
        for pill, crop in zip(result.pills, crops, strict=False):
            name = self._crop_names.claim(f"{self._crop_folders[pill.class_id]}/{_with_frame(stem, result)}")
            write_photo(self._folder / "crops" / f"{name}.jpg", crop, quality=95)
        if frame is not None:
            if result.frame == 1:
                self._start_video(self._folder / f"{stem}.mp4", rate, frame)
            assert self._video is not None
            self._video.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))

    def _open(self, name: str, encoding: str = "utf-8") -> TextIO:
        temporary = self.enter_context(atomic(self._folder / name))
        return self.enter_context(temporary.open("w", encoding=encoding, errors="backslashreplace", newline=""))

    def _start_video(self, path: Path, rate: float, frame: np.ndarray) -> None:
        self._video_file.close()
        temporary = str(self._video_file.enter_context(atomic(path)).absolute())
        self._video = cv2.VideoWriter(
            temporary, cv2.VideoWriter.fourcc(*"mp4v"), rate if rate > 0 else 30, frame.shape[1::-1]
        )
        self._video_file.callback(self._video.release)
        if not self._video.isOpened():
            raise UserError(f"{path} cannot be written as MP4. Run with --nosave.")


def _with_frame(stem: str, result: Result) -> str:
    return stem if result.frame is None else f"{stem}_{result.frame}"
