"""Several processes under torchrun. With one, everything here does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed, nn

# The others wait while one reads a slow disk or validates. A failure need not wait this out: torchrun ends them all.
_PATIENCE = timedelta(hours=6)


@dataclass(frozen=True)
class Team:
    rank: int
    size: int

    @classmethod
    def from_environment(cls) -> Team:
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    @property
    def leads(self) -> bool:
        """Only the leader validates, prints and writes."""
        return self.rank == 0

    @contextmanager
    def joined(self, device: torch.device) -> Iterator[None]:
        if self.size > 1:
            nccl = device.type == "cuda" and distributed.is_nccl_available()
            distributed.init_process_group("nccl" if nccl else "gloo", timeout=_PATIENCE)
        yield
        if self.size > 1:
            distributed.destroy_process_group()

    def synchronised(self, module: nn.Module) -> nn.Module:
        """The module with the leader's weights, averaging its gradients over the team."""
        # Batch-norm statistics stay apart: they do not enter training, and only the leader's are saved.
        return nn.parallel.DistributedDataParallel(module, broadcast_buffers=False) if self.size > 1 else module

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values / self.size

    def leaders[Value](self, value: Value) -> Value:
        """The value that the leader passed."""
        holder = [value]
        if self.size > 1:
            distributed.broadcast_object_list(holder)
        return holder[0]
