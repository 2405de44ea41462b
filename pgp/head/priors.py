"""The prior graphs as tensors, which travel with the weights in checkpoints and exports."""

import networkx as nx
import numpy as np
import torch
from torch import Tensor, nn

from pgp.priors.graphs import PriorGraphs


class Priors(nn.Module):
    cooccurrence: Tensor  # (N, N) eq. 1
    together: Tensor  # (N, N) prescriptions with both drugs; on the diagonal, with the drug
    prescriptions: Tensor  # how many there were
    log_smoothing: Tensor  # scales how far a rare drug's record is doubted; fitted on held-out photos
    log_size: Tensor  # (N,)
    size_component: Tensor  # (N,) sizes compare only within one connected component of the size graph
    shows_doses: Tensor  # false if the training photos do not mix drugs: then no pill may inform another

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("cooccurrence", torch.zeros(classes, classes))
        self.register_buffer("together", torch.zeros(classes, classes))
        self.register_buffer("prescriptions", torch.ones(()))
        self.register_buffer("log_smoothing", torch.zeros(()))
        self.register_buffer("log_size", torch.zeros(classes))
        self.register_buffer("size_component", torch.arange(classes))
        self.register_buffer("shows_doses", torch.tensor(True))

    def fill(self, graphs: PriorGraphs) -> None:
        drugs = range(len(self.log_size))
        counts = np.diag([graphs.coprescription.nodes[drug]["prescriptions"] for drug in drugs])
        self.cooccurrence.copy_(torch.from_numpy(nx.to_numpy_array(graphs.cooccurrence, drugs)))
        self.together.copy_(torch.from_numpy(nx.to_numpy_array(graphs.coprescription, drugs) + counts))
        self.prescriptions.fill_(graphs.coprescription.graph["prescriptions"])
        self.log_smoothing.zero_()
        self.log_size.copy_(torch.tensor([graphs.size.nodes[drug]["log_size"] for drug in drugs]))
        self.shows_doses.fill_(graphs.size.graph["shows_doses"])
        for component in nx.weakly_connected_components(graphs.size):
            self.size_component[list(component)] = min(component)

    def comparable(self) -> Tensor:
        """(N, N): whether two drugs' sizes are known against each other."""
        return self.size_component[:, None] == self.size_component

    def log_size_ratios(self) -> Tensor:
        return self.log_size[:, None] - self.log_size

    def area_ratios(self) -> Tensor:
        """The paper's size graph, (N, N): the row's area over the column's, and 0 where that is unknown."""
        return (2 * self.log_size_ratios()).exp() * self.comparable()
