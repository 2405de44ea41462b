import json
from pathlib import Path

import numpy as np
import pytest
import torch

from pgp import Candidate, Detector, UserError, cli
from pgp.explaining.explainer import Explainer
from pgp.explaining.explanation import Explanation, Neighbour
from pgp.explaining.influence import edge_mask
from pgp.head.pill_head import Nodes
from pgp.photos import read_photo

HEXINVON, ALPHA = Candidate(0, "Hexinvon", 0.9), Candidate(1, "Alpha", 0.6)


@pytest.mark.parametrize(
    ("before", "neighbours", "sentence"),
    [
        (
            ALPHA,
            [("Livolin", 2, 1, 0)],
            "Hexinvon rather than Alpha: usually prescribed with Livolin, and the right size beside it.",
        ),
        (
            ALPHA,
            [("Livolin", -1, 0, 0), ("Avarino", 0, 2, 0)],
            "Hexinvon rather than Alpha: the right size beside Avarino.",
        ),
        (ALPHA, [("Livolin", 0, 0, 0.9)], "Hexinvon rather than Alpha: it lies with Livolin."),
        (ALPHA, [("Livolin", 0.1, 0, 0)], "Hexinvon rather than Alpha: a close call, with no single reason."),
        (
            Candidate(0, "Hexinvon", 0.999),
            [("Livolin", -2, 0, 0), ("Avarino", -1.5, -2, 0)],
            "Hexinvon, by its appearance (99% alone, 90% with the graphs); "
            "but Alpha goes better with Livolin, and its size is odd beside Avarino.",
        ),
        (Candidate(0, "Hexinvon", 0.8), [], "Hexinvon, by its appearance (80% alone, 90% with the graphs)."),
    ],
)
def test_the_sentence_gives_only_reasons_that_counted(before, neighbours, sentence):
    neighbours = [Neighbour(2, *neighbour) for neighbour in neighbours]
    assert Explanation(1, (0, 0, 9, 9), [before], [HEXINVON], "Alpha", neighbours, np.zeros(1)).sentence() == sentence


def test_the_pills_of_detect_are_explained(demo, trained):
    best, photo = trained / "weights/best.pt", demo / "images/val/val000.jpg"
    summary = cli.run("explain", weights=best, source=[photo, "gone.jpg"])
    explained, gone = map(json.loads, (summary.folder / "explanations.jsonl").read_text(encoding="utf-8").splitlines())
    pills = Detector(best, device="cpu")(photo).pills
    assert [pill["after"][0]["name"] for pill in explained["pills"]] == [pill.name for pill in pills]
    np.testing.assert_allclose([pill["box"] for pill in explained["pills"]], [pill.box for pill in pills], atol=1)
    assert summary.failed == 1 and gone["error"] and (summary.folder / "val000.png").is_file()
    with pytest.raises(UserError, match=r"Give the \.pt"):
        cli.run("explain", weights=best.with_suffix(".onnx"), source=photo)


def test_saliency_lies_on_the_pill(demo, trained):
    for explanation in Explainer(trained / "weights/best.pt")(read_photo(demo / "images/val/val000.jpg"), 3):
        left, top, right, bottom = (side // 2 for side in explanation.box)
        assert explanation.saliency[top:bottom, left:right].mean() > 3 * explanation.saliency.mean()


def test_the_edge_mask_keeps_the_edges_that_a_name_needs(trained):
    head = Explainer(Path(trained, "weights/best.pt")).head

    class Swayed(torch.nn.Module):
        """Pill 0 is class 1 only as far as it hears pill 2."""

        transformer, priors = True, head.fusion.priors

        def forward(self, features, logits, *_, edge_weights):
            return logits + 8 * edge_weights[0, 0, 2] * torch.tensor([[[0, 1], [0, 0], [0, 0]]]), None

    head.fusion = Swayed()
    nodes = Nodes(torch.zeros(3, 1), torch.tensor([[3.0, 0]] * 3), torch.zeros(3, 4), torch.ones(3), torch.ones(3))
    assert (edge_mask(head, nodes, torch.tensor([1, 0, 0])) > 0.5).nonzero().tolist() == [[0, 2]]
