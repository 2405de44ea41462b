"""The three prior graphs. Their nodes are class ids."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from pgp.datasets.records import UNNAMED, Prescription, Split

from .cooccurrence import cooccurrence, coprescription
from .sizes import fit_sizes

log = logging.getLogger(__name__)

_LEAST_MIXED_SHARE = 0.1  # of the photos with several pills


@dataclass(frozen=True)
class PriorGraphs:
    cooccurrence: nx.Graph  # weight: eq. 1, self-loops included
    coprescription: nx.Graph  # weight: prescriptions with both drugs. Nodes and the graph count `prescriptions`
    size: nx.DiGraph  # weight: the tail's area over the head's, for drugs seen together. Nodes have a `log_size`


def build_graphs(train: Split, names: Sequence[str]) -> PriorGraphs:
    """From the training split alone. With no prescriptions, the drugs that share a photo stand in for one."""
    prescriptions = [prescription for prescription in train.prescriptions if prescription.drugs]
    origin = "prescriptions"
    if not prescriptions:
        together = (frozenset(photo.classes.tolist()) - {UNNAMED} for photo in train.photos)
        prescriptions, origin = [Prescription(drugs) for drugs in together if drugs], "photos (no prescriptions)"

    counts = coprescription(prescriptions, len(names))
    direct = nx.from_numpy_array(counts - np.diag(counts.diagonal()))
    direct.graph["prescriptions"] = len(prescriptions)
    nx.set_node_attributes(direct, dict(enumerate(counts.diagonal().tolist())), "prescriptions")

    log_size, shared_photos = fit_sizes(train.photos, len(names))
    area_ratios = np.exp(2 * (log_size[:, None] - log_size))
    size = nx.from_numpy_array(area_ratios * (shared_photos > 0), create_using=nx.DiGraph)
    nx.set_node_attributes(size, dict(enumerate(log_size.tolist())), "log_size")

    size.graph["shows_doses"] = _shows_doses(train)

    graphs = PriorGraphs(nx.from_numpy_array(cooccurrence(prescriptions, len(names))), direct, size)
    for graph in vars(graphs).values():
        nx.set_node_attributes(graph, dict(enumerate(names)), "name")
    log.info(
        f"Graphs from {len(prescriptions):,} {origin}: {direct.number_of_edges():,} pairs of drugs go together; "
        f"{size.number_of_edges() // 2:,} pairs were seen side by side in {len(train.photos):,} photos"
    )
    if len(names) > 1 and not size.graph["shows_doses"]:
        log.info("The training photos seldom mix drugs, so a model will name each pill by its appearance alone")
    return graphs


def _shows_doses(train: Split) -> bool:
    """Photos of one drug each would teach a model that a pill is whatever lies beside it."""
    named = (photo.classes[photo.classes != UNNAMED] for photo in train.photos)
    mixed = [len(set(classes)) > 1 for classes in named if len(classes) > 1]
    return sum(mixed) > _LEAST_MIXED_SHARE * len(mixed)
