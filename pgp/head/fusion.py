"""Fuse each pill's appearance with the graphs over its photo's pills. Nothing here knows of YOLO."""

import torch
from torch import Tensor, nn

from .config import HeadConfig
from .messages import Messages
from .priors import Priors
from .transformer import GraphTransformer

_MOST_REFINEMENT = 0.25  # of a box's side, for each of its edges


def condense(probabilities: Tensor, prior: Tensor) -> Tensor:
    """Eq. 2 and 3: a graph over classes (N, N) becomes one over the photo's pills (G, M, M)."""
    return probabilities @ prior @ probabilities.transpose(-1, -2)


def edges_of(mask: Tensor) -> Tensor:
    """(G, M, M): each pill hears every other that the mask (G, M) marks."""
    slots = torch.arange(mask.shape[1], device=mask.device)
    return mask[:, None] & (slots[:, None] != slots)


class Fusion(nn.Module):
    """It starts as the identity, so it cannot hurt early training."""

    def __init__(self, classes: int, config: HeadConfig) -> None:
        super().__init__()
        self.kinds = list(config.graphs)
        self.priors = Priors(classes)
        self.project = None
        if "visual" in self.kinds:
            self.project = nn.Sequential(nn.Linear(config.features, config.embedding), nn.Softplus())
        self.transformer = None
        if self.kinds:
            self.transformer = GraphTransformer(
                len(self.kinds), config.features, config.embedding, config.channels, config.transformer
            )
        self.messages = Messages(config.messages) if config.messages else None
        joined = config.features + (config.embedding if self.kinds else 0)
        self.rename = nn.Linear(joined, classes)
        self.refine = nn.Linear(config.features, 4)  # no graph may move a box, whose crop and size confirm a dose
        for parameter in (*self.rename.parameters(), *self.refine.parameters()):
            nn.init.zeros_(parameter)

    def forward(
        self,
        features: Tensor,
        logits: Tensor,
        boxes: Tensor,
        mask: Tensor,
        class_weights: Tensor,
        whole: Tensor | None = None,
        edge_weights: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The final logits (G, M, N) and boxes (G, M, 4), from those and the features (G, M, H).

        `mask` (G, M) marks the pills that may inform others: not padding, and not a faint candidate.
        `class_weights` (N, H) are the pseudo-classifier's, of which the node attributes are made.
        `whole` (G, M) marks the boxes whose size can be trusted; by default all.
        `edge_weights` (G, M, M) weaken the graph transformer's edges, to explain it.
        """
        # The pseudo-classifier must stay a judge of appearance, and not learn to lean on the graphs.
        logits, class_weights = logits.detach(), class_weights.detach()
        probabilities = logits.softmax(-1)
        edges = edges_of(mask)
        joined = features
        if self.transformer is not None:
            graphs = torch.stack([self._graph(kind, features, probabilities) for kind in self.kinds], 1)
            # Each graph's rows sum to 1, or eq. 1's small weights would be lost among the others.
            graphs = nn.functional.normalize(graphs * edges[:, None], p=1, dim=-1, eps=1e-6)
            if edge_weights is not None:
                graphs = graphs * edge_weights[:, None]
            context = self.transformer(graphs, probabilities @ class_weights)
            joined = torch.cat([features, context], -1)
        final = logits + self.rename(joined)
        if self.messages is not None:
            measured = boxes if whole is None else boxes * whole[..., None]
            listens = boxes.abs().sum(-1, keepdim=True) > 0  # messages to padding would be wasted work
            final = final + self.messages(probabilities, measured, edges & listens, self.priors)
        sides = (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)
        return final, boxes + sides * _MOST_REFINEMENT * (self.refine(features) / 4).tanh()

    def _graph(self, kind: str, features: Tensor, probabilities: Tensor) -> Tensor:
        if kind == "visual":
            assert self.project is not None
            projected = nn.functional.normalize(self.project(features), dim=-1)
            return projected @ projected.transpose(1, 2)
        return condense(
            probabilities, self.priors.cooccurrence if kind == "cooccurrence" else self.priors.area_ratios()
        )
