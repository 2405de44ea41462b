"""Explain every photo of the sources, and write a sheet for each."""

import json
import logging
from pathlib import Path

from pgp.errors import UserError
from pgp.files import new_run_folder, write_text
from pgp.inference.outputs import FileNames, Summary, protect_sources
from pgp.inference.sources import is_moving, list_items, pictures

from .explainer import Explainer
from .options import ExplainOptions
from .sheet import draw_sheet

log = logging.getLogger(__name__)

_SHEET_SIDE = 1200


def run(options: ExplainOptions) -> Summary:
    items = list_items(options.source)
    if any(map(is_moving, items)):
        raise UserError("Only photos can be explained. Save a frame of the video first.")
    explainer = Explainer(Path(options.weights).expanduser())
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    protect_sources(items, folder)
    lines: list[dict[str, object]] = []
    stems, pills, failed = FileNames(), 0, 0
    for picture in pictures(items):
        try:
            explanations = explainer(picture.read(max(explainer.card.imgsz)), options.max_pills)
        except UserError as error:
            log.error(error)
            lines.append({"source": picture.source, "error": str(error), "pills": []})
            failed += 1
            continue
        log.info(f"{picture.source}:" + ("" if explanations else " no pills"))
        for explanation in explanations:
            log.info(f"  {explanation.number}. {explanation.sentence()}")
        draw_sheet(folder / f"{stems.claim(Path(picture.source).stem)}.png", picture.read(_SHEET_SIDE), explanations)
        lines.append({"source": picture.source, "error": None, "pills": [e.to_dict() for e in explanations]})
        pills += len(explanations)
    write_text(folder / "explanations.jsonl", "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))
    log.info(f"Results are in {folder}")
    return Summary(folder, len(lines), pills, failed)
