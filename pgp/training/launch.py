"""What every training run does first: find the run to resume, its device, its team and its folder."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from pgp.devices import choose_device
from pgp.errors import UserError
from pgp.files import new_run_folder
from pgp.machine import keep_freed_memory
from pgp.models.checkpoint import Stored

from .distributed import Team
from .loop import Trainer
from .options import LoopOptions
from .resume import find_run
from .run_folder import RunFolder


@dataclass(frozen=True)
class Launch[Options: LoopOptions, Saved: Stored]:
    options: Options  # of a resumed run, those that it began with
    team: Team
    device: torch.device
    resumed: Saved | None
    path: Path | None  # of a resumed run

    @classmethod
    def of(cls, options: Options, load: Callable[[Path], Saved]) -> Launch[Options, Saved]:
        team = Team.from_environment()
        if not team.leads:
            logging.getLogger("pgp").setLevel(logging.ERROR)
        resumed, path = None, None
        if options.resume:
            options, resumed, path = find_run(options, load)
        device = choose_device(options.device)
        if (total := options.batch_size) > 0 and total % team.size:
            raise UserError(f"--batch-size {total} is the total, and must divide among {team.size} processes.")
        if device.type == "cpu":
            keep_freed_memory()
        torch.backends.cudnn.benchmark = True  # batches come in few shapes
        return cls(options, team, device, resumed, path)

    def folder(self, trainer: Trainer[Any], blank: Stored[Any], columns: list[str], photos: int) -> RunFolder:
        """The resumed run's, with the trainer put back as it was, or else a new one. The team must have joined."""
        options, path = self.options, self.path
        if self.resumed and self.resumed.training:
            trainer.load_state_dict(self.resumed.training)
        if path is None and self.team.leads:
            path = new_run_folder(options.project, options.name, options.exist_ok)
        return RunFolder(self.team.leaders(path) or Path(), trainer, blank, columns, photos)
