import math
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

from pgp import cli
from pgp.configs import find_config, read_extended
from pgp.datasets.records import UNNAMED, LabelledPhoto, Prescription, Split
from pgp.head.padding import Padding
from pgp.head.pill_head import Nodes
from pgp.models.build import build_model
from pgp.models.checkpoint import load_checkpoint
from pgp.priors.cooccurrence import cooccurrence, coprescription
from pgp.priors.graphs import build_graphs
from pgp.priors.sizes import fit_sizes


def prescription(drugs, diagnoses):
    return Prescription(frozenset(drugs), frozenset(diagnoses))


def photo(*pills):
    """From (class, side) pairs."""
    boxes = np.array([[0, 0, side, side] for _, side in pills], float)
    return LabelledPhoto(Path(), boxes, np.array([label for label, _ in pills]))


FOUR = [prescription([0, 1], "A"), prescription([0], "A"), prescription([1, 2], "B"), prescription([2], "AB")]


def test_eq_1_matches_an_example_worked_by_hand():
    # A is on 3 prescriptions and B on 2. Every idf is ln 2.
    #   drug 0: tf = (2/3, 0)    p = (1, 0)
    #   drug 1: tf = (1/3, 1/2)  p = (2/5, 3/5)
    #   drug 2: tf = (1/3, 1)    p = (1/4, 3/4)      drug 3 is never prescribed
    expected = [[1, 2 / 5, 1 / 4, 0], [2 / 5, 13 / 25, 11 / 20, 0], [1 / 4, 11 / 20, 5 / 8, 0], [0, 0, 0, 0]]
    np.testing.assert_allclose(cooccurrence(FOUR, 4), expected)


@pytest.mark.parametrize("seed", range(5))
def test_eq_1_equals_the_papers_formula_with_its_idf(seed):
    rng = np.random.default_rng(seed)
    all_ = [prescription(rng.choice(5, 2).tolist(), rng.choice(list("ABCD"), 2)) for _ in range(40)]

    def impact(drug, diagnosis):
        cases = [p for p in all_ if diagnosis in p.diagnoses]
        idf = math.log(len(all_) / sum(drug in p.drugs for p in all_))
        return sum(drug in p.drugs for p in cases) / len(cases) * idf

    impacts = np.array([[impact(drug, diagnosis) for diagnosis in "ABCD"] for drug in range(5)])
    shares = impacts / impacts.sum(1, keepdims=True)
    np.testing.assert_allclose(cooccurrence(all_, 5), shares @ shares.T)


def test_direct_coprescription_counts():
    assert coprescription(FOUR, 3).tolist() == [[2, 1, 0], [1, 2, 1], [0, 1, 2]]


def test_sizes_do_not_depend_on_the_distance_or_on_the_first_photo():
    photos = [photo((0, 10), (1, 20), (UNNAMED, 99)), photo((1, 100), (2, 300)), photo((3, 7), (4, 7)), photo((5, 9))]
    sizes = np.exp(fit_sizes(photos, 6).log_size)
    np.testing.assert_allclose(sizes / sizes[[0, 0, 0, 3, 3, 5]], [1, 2, 6, 1, 1, 1], rtol=1e-4)
    disagreeing = np.exp(fit_sizes([photo((0, 10), (1, 10)), photo((0, 10), (1, 40))], 2).log_size)
    assert disagreeing[1] / disagreeing[0] == pytest.approx(2, rel=1e-4)


def test_without_prescriptions_shared_photos_stand_in():
    graphs = build_graphs(Split([photo((0, 10), (1, 20), (UNNAMED, 5)), photo((2, 10))]), ["a", "b", "c"])
    assert list(graphs.coprescription.edges) == [(0, 1)]
    assert graphs.cooccurrence.has_edge(0, 1) and not graphs.cooccurrence.has_edge(0, 2)
    assert graphs.size[1][0]["weight"] == pytest.approx(4, rel=1e-4)


def test_the_command_exports_the_graphs_that_a_checkpoint_holds(demo, trained):
    folder = cli.run("graphs", data=demo)
    exported = nx.read_graphml(folder / "cooccurrence.graphml", node_type=int)
    stored = load_checkpoint(trained / "weights/best.pt").model().head.fusion.priors
    np.testing.assert_allclose(stored.cooccurrence, nx.to_numpy_array(exported, range(6)), rtol=1e-5)
    assert exported.nodes[5]["name"] == "Viên nang xanh"
    assert stored.prescriptions == 96  # the training split's alone
    assert {path.stem for path in folder.glob("*.png")} == {"cooccurrence", "coprescription", "size"}


@pytest.mark.parametrize(("mixed", "swayed"), [(0, False), (1, False), (10, True)])
def test_photos_of_one_drug_each_do_not_teach_that_neighbours_are_alike(mixed, swayed):
    photos = [photo((0, 9), (0, 9)), photo((1, 9), (1, 9))] * 10 + [photo((0, 9), (1, 9))] * mixed
    head = build_model(read_extended(find_config("pgp-yolov5n.yaml")), 2, "").head
    head.fusion.priors.fill(build_graphs(Split(photos), ["a", "b"]))
    head.fusion.messages.trust.data.fill_(1)
    logits = torch.tensor([[0.1, 0], [0, 9]])
    nodes = Nodes(torch.zeros(2, 128), logits, torch.tensor([[0.0, 0, 9, 9]] * 2), torch.ones(2), torch.ones(2))
    assert (head.reason(nodes, Padding(torch.tensor([0, 0]), 1))[0][0].argmax() == 1) == swayed
