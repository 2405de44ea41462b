"""What a training run leaves in its folder."""

import logging
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from pgp.files import write_text
from pgp.models.checkpoint import Stored

from .loop import Row, Trainer

log = logging.getLogger(__name__)

_FINAL_RESULTS = """weights/best.onnx metrics.json classes.csv results.png *_curve.png confusion_matrix.png
    reliability.png val_batch?_*.jpg""".split()


@dataclass(frozen=True)
class RunFolder:
    path: Path
    trainer: Trainer[Any]  # whose objective holds the network as `model`
    blank: Stored[Any]  # the run's checkpoint, but for the weights
    columns: list[str]  # of results.csv
    photos: int  # in the training split

    @property
    def best(self) -> Path:
        return self.path / "weights/best.pt"

    @property
    def last(self) -> Path:
        return self.path / "weights/last.pt"

    def begin(self) -> bool:
        """Write the settings, if there is anything left to train."""
        trainer = self.trainer
        if trainer.finished:
            remedy = "--patience" if trainer.out_of_patience else "--epochs"
            log.info(f"This run ended after {len(trainer.history)} epochs. To train on, resume with a higher {remedy}.")
            return False
        # A new run in a used folder must not seem to have the old one's scores or export.
        for pattern in [] if trainer.history else _FINAL_RESULTS:
            for file in self.path.glob(pattern):
                file.unlink()
        for name, settings in (("opt", trainer.options), ("hyp", trainer.hyp)):
            write_text(
                self.path / f"{name}.yaml", yaml.safe_dump(asdict(settings), sort_keys=False, allow_unicode=True)
            )
        return True

    def end(self) -> None:
        trainer = self.trainer
        if trainer.out_of_patience:
            patience = trainer.options.patience
            log.info(f"Stopped early: no better score in the {patience} epochs since epoch {trainer.best_epoch}")
        # There is no best.pt if a resumed run was cut short by --epochs, or if its last.pt was moved alone.
        if trainer.best_epoch is None or not self.best.exists():
            self._averaged().save(self.best)

    def save_epoch(self) -> None:
        """last.pt goes last: a kill before it repeats this epoch, which writes the same files again."""
        trainer, epoch = self.trainer, len(self.trainer.history) - 1
        averaged = self._averaged()
        state = {"options": asdict(trainer.options), "hyp": asdict(trainer.hyp), **trainer.state_dict()}
        state["photos"] = self.photos
        resumable = replace(averaged, training=state)
        if trainer.best_epoch == epoch:
            averaged.save(self.best)
        if trainer.options.save_period > 0 and epoch % trainer.options.save_period == 0:
            resumable.save(self.best.with_name(f"epoch{epoch}.pt"))
        write_text(self.path / "results.csv", _table(self.columns, trainer.history))
        resumable.save(self.last)

    def _averaged(self) -> Stored[Any]:
        return replace(self.blank, weights=self.trainer.average.model.model.state_dict())


def _table(columns: list[str], history: list[Row]) -> str:
    rows = [columns, *([f"{row.get(column, math.nan):.5g}" for column in columns] for row in history)]
    return "".join(",".join(f"{cell:>20}" for cell in row) + "\n" for row in rows)
