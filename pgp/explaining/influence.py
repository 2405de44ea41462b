"""How much each pill of one photo sways the name of another. Nodes are those of one photo, unpadded."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pgp.head.fusion import edges_of
from pgp.head.pill_head import Nodes, PillHead

_MASK_STEPS = 100
_MASK_COST = 0.02  # of keeping one edge, against the cross-entropy of the names


def message_margins(head: PillHead, nodes: Nodes, kinds: list[str], names: Tensor, rivals: Tensor) -> Tensor:
    """(n, n): the log odds that these kinds of message from pill j add to pill i's name, against its rival."""
    margins = torch.zeros(len(names), len(names))
    if head.fusion.messages is not None:
        edges = edges_of(head.informs(nodes.objectness[None]))
        _, receiver, sender, terms = head.fusion.messages.terms(
            nodes.logits.softmax(1)[None], (nodes.boxes * nodes.whole[:, None])[None], edges, head.fusion.priors, kinds
        )
        edge = torch.arange(len(terms))
        margins[receiver, sender] = terms[edge, names[receiver]] - terms[edge, rivals[receiver]]
    return margins * head.calibration.shifts[2].exp()


def edge_mask(head: PillHead, nodes: Nodes, names: Tensor) -> Tensor:
    """(n, n), from 0 to 1. As in GNNExplainer: the fewest edges of the graph transformer that keep every name."""
    informs = head.informs(nodes.objectness[None])
    edges = edges_of(informs)
    if head.fusion.transformer is None:
        return torch.zeros(edges.shape[1:])
    logits = torch.zeros(edges.shape, requires_grad=True)
    optimizer = torch.optim.Adam([logits], lr=0.1)
    fixed = nodes.features[None], nodes.logits[None], nodes.boxes[None], informs, head.classifier.weight
    for _ in range(_MASK_STEPS):
        mask = logits.sigmoid() * edges
        final, _ = head.fusion(*fixed, nodes.whole[None], edge_weights=mask)
        optimizer.zero_grad()
        (cross_entropy(final[0], names, reduction="sum") + _MASK_COST * mask.sum()).backward()
        optimizer.step()
    return (logits.sigmoid() * edges)[0].detach()
