"""`pgpnet identify`."""

import json
import logging

from pgp.files import new_run_folder, write_text

from .gallery import Gallery
from .options import IdentifyOptions
from .ranking import Ranking

log = logging.getLogger(__name__)


def run(options: IdentifyOptions) -> Ranking:
    gallery = Gallery(options.gallery)
    gallery.refuse_results(options.project, options.name)
    ranking = gallery.identify(options.front, options.back)
    log.info(ranking.table(options.top))
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    write_text(
        folder / "candidates.json", json.dumps(ranking.to_dict(options.top), ensure_ascii=False, indent=2) + "\n"
    )
    log.info(f"Compare the imprints yourself, in {ranking.save(folder / 'candidates.jpg', options.top)}")
    return ranking
