import math
from dataclasses import replace

import pytest
import torch
from torchvision.ops import roi_align

from pgp.configs import find_config, read_extended
from pgp.head.aux_loss import aux_loss, neighbour_sets
from pgp.head.config import HeadConfig
from pgp.head.fusion import Fusion, condense
from pgp.head.messages import Messages
from pgp.head.padding import Padding
from pgp.head.pooling import pool
from pgp.head.priors import Priors
from pgp.head.transformer import GraphTransformer

CONFIG = HeadConfig(**read_extended(find_config("pgp-yolov5n.yaml"))["pgp"])
CLASSES = 7
BELIEFS = torch.tensor([[[0.8, 0.2], [0.5, 0.5]]])


def pills(count):
    corners = 100 * torch.rand(count, 2)
    boxes = torch.cat([corners, corners + 10 + 20 * torch.rand(count, 2)], 1)
    return torch.randn(count, CONFIG.features), torch.randn(count, CLASSES), boxes


@pytest.fixture
def fuse():
    """A fusion module with nothing left at zero, called on flat pills and the photo of each."""
    torch.manual_seed(0)
    fusion, class_weights = Fusion(CLASSES, CONFIG), torch.randn(CLASSES, CONFIG.features)
    for tensor in fusion.state_dict().values():
        tensor.copy_(0.3 * torch.rand(tensor.shape))

    def call(fields, photo, informs=None):
        padding = Padding(torch.tensor(photo, dtype=torch.long), max(photo, default=0) + 1)
        mask = torch.ones(len(photo), dtype=torch.bool) if informs is None else torch.tensor(informs)
        return [padding.unpad(output) for output in fusion(*map(padding.pad, (*fields, mask)), class_weights)]

    return call


def test_eq_2_matches_an_example_worked_by_hand():
    # Row 0 of P A is (0.9, 0.44) and row 1 is (0.75, 0.35).
    condensed = condense(BELIEFS, torch.tensor([[1.0, 0.5], [0.5, 0.2]]))
    torch.testing.assert_close(condensed, torch.tensor([[[0.808, 0.67], [0.67, 0.55]]]))


def test_eq_3_matches_an_example_worked_by_hand():
    priors = Priors(2)
    priors.log_size[0], priors.size_component[1] = math.log(2), 0  # twice the side, four times the area
    # A = [[1, 4], [1/4, 1]], so row 0 of P A is (0.85, 3.4) and row 1 is (0.625, 2.5).
    torch.testing.assert_close(condense(BELIEFS, priors.area_ratios()), torch.tensor([[[1.36, 2.125], [1.0, 1.5625]]]))


def test_eq_7_matches_an_example_worked_by_hand():
    # The nearest and furthest of drug 0 are 1 and 2; of drug 1 they are 0 and 2.
    graph = torch.tensor([[9, 0.8, 0.1], [0.8, 9, 0.3], [0.1, 0.3, 9]])
    beliefs = torch.tensor([[[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0.1, 0.1, 0.8]]])  # the last is padding
    # Present: drug 0 1 - 0.3 * 0.7 = 0.79; drug 1 1 - 0.8 * 0.5 = 0.6; drug 2 1 - 0.9 * 0.8 = 0.28.
    first, second = 0.7 * 0.6 - 0.3 * 0.28, 0.5 * 0.79 - 0.5 * 0.28
    loss = aux_loss(
        beliefs.log(), torch.tensor([[0, 1, 0]]), torch.tensor([[True, True, False]]), *neighbour_sets(graph)
    )
    assert loss.item() == pytest.approx(-(first + second) / 2)


def test_eq_7_is_finite_for_300_certain_pills():
    logits = (100 * torch.eye(12)[torch.arange(300) % 12][None]).requires_grad_()
    loss = aux_loss(logits, logits.argmax(2), torch.ones(1, 300, dtype=torch.bool), *neighbour_sets(torch.rand(12, 12)))
    loss.backward()
    assert loss.item() == pytest.approx(-5) and logits.grad.isfinite().all()


def test_neighbours_exclude_the_class_and_ties_fall_at_random():
    torch.manual_seed(0)
    furthest = sum(neighbour_sets(torch.eye(30))[1] for _ in range(100))
    assert torch.equal(furthest > 0, ~torch.eye(30, dtype=torch.bool))


def test_the_transformer_walks_the_product_of_its_two_graphs():
    torch.manual_seed(0)
    transformer = GraphTransformer(kinds=2, inputs=3, width=4, channels=1, paths=True)
    graphs, attributes = torch.rand(1, 2, 5, 5), torch.randn(1, 5, 3)
    kinds = torch.cat([graphs[0], torch.eye(5)[None]])
    first, second = (torch.einsum("k,kij->ij", choice[0].softmax(0), kinds) for choice in transformer.choices)
    paths = first @ second + torch.eye(5)
    nodes = transformer.gcn(transformer.norm(attributes))
    expected = transformer.merge((paths / paths.sum(1, keepdim=True) @ nodes).relu())
    torch.testing.assert_close(transformer(graphs, attributes), expected)


def test_a_graph_of_small_weights_is_heard_as_well_as_any():
    torch.manual_seed(0)
    fusion, fields = Fusion(CLASSES, replace(CONFIG, messages=[])), [field[None] for field in pills(4)]
    torch.nn.init.normal_(fusion.rename.weight)
    graph, class_weights = torch.rand(CLASSES, CLASSES) ** 4, 0.1 * torch.randn(CLASSES, CONFIG.features)

    def logits(cooccurrence):
        fusion.priors.cooccurrence.copy_(cooccurrence)
        return fusion(*fields, torch.ones(1, 4, dtype=torch.bool), class_weights)[0]

    torch.testing.assert_close(logits(graph / 200), logits(graph), atol=1e-4, rtol=0)
    assert (logits(graph / 200) - logits(graph.flip(0) / 200)).abs().max() > 0.01


def test_fusion_starts_as_the_identity():
    features, logits, boxes = (field[None] for field in pills(5))
    mask, class_weights = torch.ones(1, 5, dtype=torch.bool), torch.randn(CLASSES, CONFIG.features)
    torch.testing.assert_close(Fusion(CLASSES, CONFIG)(features, logits, boxes, mask, class_weights), (logits, boxes))


def test_a_photos_output_depends_on_its_own_pills_and_on_no_others(fuse):
    own, before, after = pills(3), pills(9), pills(1)
    alone = fuse(own, [0] * 3)
    among_others = fuse([torch.cat(fields) for fields in zip(before, own, after, strict=True)], [0] * 9 + [2] * 3 + [3])
    torch.testing.assert_close([output[9:12] for output in among_others], alone)
    assert not torch.allclose(fuse([field[:2] for field in own], [0, 0])[0], alone[0][:2], atol=1e-3)


def test_a_faint_candidate_is_named_but_informs_no_other(fuse):
    fields = pills(4)
    with_faint = fuse(fields, [0] * 4, informs=[True, True, True, False])
    torch.testing.assert_close([output[:3] for output in with_faint], fuse([field[:3] for field in fields], [0] * 3))


@pytest.mark.parametrize("count", [0, 1, 300])
def test_any_number_of_pills(fuse, count):
    logits, boxes = fuse(pills(count), [0] * count)
    assert (logits.shape, boxes.shape) == ((count, CLASSES), (count, 4))
    assert logits.isfinite().all() and boxes.isfinite().all()


def messages_to_first_pill(kind, priors, beliefs, sides):
    messages = Messages([kind])
    messages.trust.data[:3] = 1
    boxes = torch.tensor([[[0, 0, side, side] for side in sides]]).float()
    return messages(torch.tensor([beliefs]), boxes, ~torch.eye(len(sides), dtype=torch.bool)[None], priors)[0, 0]


def test_a_message_is_the_log_lift_and_copies_count_once():
    priors = Priors(3)
    priors.together.copy_(torch.tensor([[4.0, 0, 4], [0, 5, 0], [4, 0, 4]]))
    priors.prescriptions.fill_(9)
    unsure, third = [0.5, 0.5, 0], [0.0, 0, 1]
    once = messages_to_first_pill("coprescription", priors, [unsure, third], [10, 10])
    # Drug 2's chance is 4.5 / 10. Given drug 0 it is (4 + 2 * 0.45) / 6, and given drug 1, 2 * 0.45 / 7.
    assert once[:2].exp().tolist() == pytest.approx([4.9 / 6 / 0.45, 2 / 7], rel=1e-4)
    torch.testing.assert_close(messages_to_first_pill("coprescription", priors, [unsure, *[third] * 3], [10] * 4), once)


@pytest.mark.parametrize(("side", "drug"), [(10, 0), (20, 1)])
def test_seen_size_tells_twins_apart(side, drug):
    priors = Priors(3)
    priors.log_size.copy_(torch.tensor([1.0, 2, 3]).log())
    priors.size_component.zero_()
    assert messages_to_first_pill("size", priors, [[0.5, 0.5, 0], [0.0, 0, 1]], [side, 30]).argmax() == drug
    unmeasured = messages_to_first_pill("size", priors, [[0.5, 0.5, 0], [0.0, 0, 1]], [side, 0])
    assert unmeasured[0] == unmeasured[1]


@pytest.mark.parametrize("points", [1, 3, 4])
def test_pooling_equals_roi_align(points):
    torch.manual_seed(points)
    features, image = torch.randn(3, 5, 14, 15), torch.tensor([2, 0, 1, 2])
    boxes = pills(4)[2] / 10
    expected = roi_align(features, torch.cat([image[:, None], boxes], 1), points, sampling_ratio=1, aligned=True)
    pooled = pool(features, image, boxes, points)
    torch.testing.assert_close(pooled, expected.permute(0, 2, 3, 1).flatten(1), atol=1e-4, rtol=0)
