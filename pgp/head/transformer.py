"""The graph transformer network (eq. 4): learned two-step paths over several kinds of edge, then a GCN."""

import torch
from torch import Tensor, nn


class GraphTransformer(nn.Module):
    """With `paths` off it is the GCN alone, on the mean of the graphs."""

    def __init__(self, kinds: int, inputs: int, width: int, channels: int, paths: bool) -> None:
        super().__init__()
        # Two soft choices of edge kind for each channel. The last kind is the identity, which allows one-step paths.
        self.choices = nn.Parameter(torch.randn(2, channels, kinds + 1)) if paths else None
        self.norm = nn.LayerNorm(inputs, elementwise_affine=False)  # class weights are too faint to learn from
        self.gcn = nn.Linear(inputs, width)
        self.merge = nn.Linear((channels if paths else 1) * width, width)

    def forward(self, graphs: Tensor, attributes: Tensor) -> Tensor:
        """Non-negative adjacencies (G, kinds, M, M) and node attributes (G, M, inputs) to embeddings (G, M, width)."""
        nodes = self.gcn(self.norm(attributes))[:, None]
        nodes = torch.cat([nodes, torch.ones_like(nodes[..., :1])], -1)  # the ones become each node's degree
        if self.choices is None:
            reached = graphs.mean(1, keepdim=True) @ nodes
        else:
            # Q1 (Q2 X) is the meta-path Q1 Q2 applied to X, at a cost of M squared and not M cubed.
            first, second = self.choices.softmax(-1)
            reached = _step(first, graphs, _step(second, graphs, nodes))
        total = reached + nodes
        embeddings = (total[..., :-1] / total[..., -1:]).relu()
        return self.merge(embeddings.transpose(1, 2).flatten(2))


def _step(choice: Tensor, graphs: Tensor, nodes: Tensor) -> Tensor:
    """Q X for each channel, where Q mixes the graphs and the identity as `choice` (channels, kinds + 1) says."""
    mixed = torch.einsum("ck,gkij->gcij", choice[:, :-1], graphs)
    return mixed @ nodes + choice[:, -1, None, None] * nodes
