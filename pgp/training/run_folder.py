"""What a training run leaves in its folder."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from pgp.files import write_text
from pgp.models.card import ModelCard
from pgp.models.checkpoint import Checkpoint

from .loop import Row, Trainer
from .objective import DetectionObjective

# YOLOv5's columns in YOLOv5's order, and then ours, so that programs that read by position still work.
COLUMNS = """epoch train/box_loss train/obj_loss train/cls_loss metrics/precision metrics/recall
    metrics/mAP_0.5 metrics/mAP_0.5:0.95 val/box_loss val/obj_loss val/cls_loss x/lr0 x/lr1 x/lr2
    train/aux_loss train/fusion_loss""".split()

_FINAL_RESULTS = """weights/best.onnx metrics.json classes.csv results.png *_curve.png confusion_matrix.png
    reliability.png val_batch?_*.jpg""".split()


@dataclass(frozen=True)
class RunFolder:
    path: Path
    trainer: Trainer[DetectionObjective]
    card: ModelCard
    spec: dict[str, Any]
    photos: int  # in the training split

    @property
    def best(self) -> Path:
        return self.path / "weights/best.pt"

    @property
    def last(self) -> Path:
        return self.path / "weights/last.pt"

    @property
    def is_complete(self) -> bool:
        """Whether the last epoch has been trained, and the export made since."""
        exported = self.best.with_suffix(".onnx")
        both_exist = exported.exists() and self.last.exists()
        return self.trainer.finished and both_exist and exported.stat().st_mtime >= self.last.stat().st_mtime

    def clear_earlier_results(self) -> None:
        """A new run in a used folder must not seem to have the old one's scores or export."""
        for pattern in _FINAL_RESULTS:
            for file in self.path.glob(pattern):
                file.unlink()

    def averaged(self) -> Checkpoint:
        return Checkpoint(self.card, self.spec, self.trainer.average.model.model.state_dict())

    def save_settings(self) -> None:
        for name, settings in (("opt", self.trainer.options), ("hyp", self.trainer.objective.hyp)):
            write_text(
                self.path / f"{name}.yaml", yaml.safe_dump(asdict(settings), sort_keys=False, allow_unicode=True)
            )

    def save_epoch(self) -> None:
        """last.pt goes last: a kill before it repeats this epoch, which writes the same files again."""
        trainer, epoch = self.trainer, len(self.trainer.history) - 1
        averaged = self.averaged()
        state = {"options": asdict(trainer.options), "hyp": asdict(trainer.objective.hyp), **trainer.state_dict()}
        state["photos"] = self.photos
        resumable = replace(averaged, training=state)
        if trainer.best_epoch == epoch:
            averaged.save(self.best)
        if trainer.options.save_period > 0 and epoch % trainer.options.save_period == 0:
            resumable.save(self.best.with_name(f"epoch{epoch}.pt"))
        write_text(self.path / "results.csv", _table(trainer.history))
        resumable.save(self.last)


def _table(history: list[Row]) -> str:
    rows = [COLUMNS, *([f"{row.get(column, math.nan):.5g}" for column in COLUMNS] for row in history)]
    return "".join(",".join(f"{cell:>20}" for cell in row) + "\n" for row in rows)
