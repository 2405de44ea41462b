"""The `pgp` section of a model YAML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

GRAPHS = ("cooccurrence", "size", "visual")
MESSAGES = ("cooccurrence", "coprescription", "size")


@dataclass(frozen=True)
class HeadConfig:
    pool: Mapping[int, int]  # layer: how many points a side are read from it, over each box
    features: int  # H
    graphs: Sequence[str]
    transformer: bool  # off: one GCN on the mean of the graphs
    channels: int
    embedding: int
    aux_loss: float  # its gain; 0 turns it off
    messages: Sequence[str]

    def __post_init__(self) -> None:
        for key, known in (("graphs", GRAPHS), ("messages", MESSAGES)):
            if not set(getattr(self, key)) <= set(known):
                raise ValueError(f"`{key}` must be a list drawn from {', '.join(known)}")
