"""The training loop: optimiser, mixed precision, DDP, the weight average, early stopping and exact resume.

It knows nothing of detection. It is given a module that turns a batch into named losses.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, Protocol

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from pgp.errors import UserError
from yolov5.ema import MovingAverage
from yolov5.hyperparameters import Optimisation
from yolov5.optimizer import Schedule, build_optimizer

from .distributed import Team
from .options import LoopOptions

log = logging.getLogger(__name__)

Row = dict[str, float]  # one epoch's figures; after a validation, `fitness` is among them
_MOST_GRADIENT_NORM = 10.0


class Batches(Protocol):
    def __len__(self) -> int: ...

    def epoch(self, epoch: int) -> Iterator[Any]: ...


class Trainer[Network: nn.Module]:
    def __init__(
        self, objective: Network, batches: Batches, hyp: Optimisation, options: LoopOptions, team: Team, fp16: bool
    ) -> None:
        self.objective, self.batches, self.hyp, self.options, self.team = objective, batches, hyp, options, team
        self.synchronised = team.synchronised(objective)
        self.average = MovingAverage(objective, hyp.ema_ramp)
        self.schedule = Schedule(hyp, options.epochs, len(batches), options.batch_size, options.cos_lr)
        self.optimizer = build_optimizer(objective, hyp, options.batch_size * self.schedule.full_accumulation)
        self.scaler = torch.amp.GradScaler("cuda", enabled=fp16)
        self.history: list[Row] = []

    def fit(self, validate: Callable[[Network], Row], save: Callable[[], None]) -> None:
        """Train the epochs that remain. `validate` gets the averaged module."""
        while not self.team.leaders(self.finished):
            epoch = len(self.history)
            row = {"epoch": epoch, **self._train_epoch(epoch)}
            is_last = epoch == self.options.epochs - 1
            if self.team.leads and (is_last or not self.options.noval):
                row |= validate(self.average.model)
            self.history.append(row)
            if self.team.leads:
                save()

    @property
    def best_epoch(self) -> int | None:
        """The latest of the fittest, so that a run that still scores zero is not stopped."""
        scores = [(row["fitness"], epoch) for epoch, row in enumerate(self.history) if "fitness" in row]
        return max(scores)[1] if scores else None

    @property
    def out_of_patience(self) -> bool:
        best = self.best_epoch
        return best is not None and not self.options.noval and 0 < self.options.patience < len(self.history) - best

    @property
    def finished(self) -> bool:
        return len(self.history) >= self.options.epochs or self.out_of_patience

    def state_dict(self) -> dict[str, Any]:
        """Everything but the averaged weights. Random generators need no state: each epoch seeds its own."""
        return {
            "live_weights": self.objective.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "scaler": self.scaler.state_dict(),
            "updates": self.average.updates,
            "history": self.history,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.objective.load_state_dict(state["live_weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        self.average.updates, self.history = state["updates"], state["history"]

    def _train_epoch(self, epoch: int) -> Row:
        torch.manual_seed(np.random.SeedSequence([self.options.seed, epoch, self.team.rank]).generate_state(1)[0])
        self.objective.train()
        title, count = f"Epoch {epoch}/{self.options.epochs - 1}", len(self.batches)
        bar = tqdm(self.batches.epoch(epoch), title, count, leave=False, disable=None if self.team.leads else True)
        norms = [module for module in self.objective.modules() if isinstance(module, nn.BatchNorm2d)]
        totals: Row = {}
        waiting, start = 0, time.perf_counter()
        for index, batch in enumerate(bar):
            self.schedule.apply(self.optimizer, epoch, index)
            for norm in norms:
                norm.momentum = self.schedule.norm_momentum(epoch, index)
            waiting += 1
            # An epoch ends on a step, so that a checkpoint has no gradients to keep.
            steps = waiting >= self.schedule.accumulation(epoch, index) or index == count - 1
            for name, value in self._learn(batch, steps, epoch).items():
                totals[name] = totals.get(name, 0) + value
            waiting *= not steps
            bar.set_postfix_str(_listed({name: total / (index + 1) for name, total in totals.items()}), refresh=False)
        device = next(self.objective.parameters()).device
        summed = self.team.mean(torch.tensor(list(totals.values()), device=device))
        means = dict(zip(totals, (summed / count).tolist(), strict=True))
        log.info(f"{title}  {_listed(means)}  ({time.perf_counter() - start:.1f} s)")
        rates = {f"x/lr{index}": float(group["lr"]) for index, group in enumerate(self.optimizer.param_groups)}
        return {f"train/{name}_loss": mean for name, mean in means.items()} | rates

    def _learn(self, batch: Any, steps: bool, epoch: int) -> Row:
        """Add one batch's gradients, and take a step if it is time to."""
        alone = not steps and isinstance(self.synchronised, nn.parallel.DistributedDataParallel)
        with self.synchronised.no_sync() if alone else nullcontext():  # type: ignore[operator]
            losses = self.synchronised(batch)
            terms = torch.stack(list(losses.values()))
            self.scaler.scale(terms.sum() * self.options.batch_size).backward()
        values = dict(zip(losses, terms.tolist(), strict=True))
        if broken := [name for name, value in values.items() if not math.isfinite(value)]:
            raise _not_finite(f"{' and '.join(broken)} loss", epoch, values)
        if steps:
            self.scaler.unscale_(self.optimizer)
            norm = nn.utils.clip_grad_norm_(self.objective.parameters(), _MOST_GRADIENT_NORM)
            if not self.scaler.is_enabled() and not norm.isfinite():  # the scaler expects this, and skips the step
                raise _not_finite("gradient", epoch, values)
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.optimizer.zero_grad()
            self.average.update()
        return values


def _not_finite(what: str, epoch: int, losses: Row) -> UserError:
    return UserError(
        f"In epoch {epoch} the {what} is no longer finite ({_listed(losses)}). "
        "Training has stopped, and last.pt is as the last whole epoch left it. Try --noamp, or a lower lr0."
    )


def _listed(losses: Row) -> str:
    return "  ".join(f"{name} {value:.4f}" for name, value in losses.items() if value)
