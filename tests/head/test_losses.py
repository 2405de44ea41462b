import pytest
import torch

from pgp.configs import BUNDLED, find_config, read_extended
from pgp.datasets.batches import Batch
from pgp.datasets.records import UNNAMED
from pgp.head.loss import choose_samples
from pgp.models.build import build_model
from pgp.models.torch_runner import run_network
from pgp.training.objective import DetectionObjective
from pgp.training.recipe import load_recipe
from yolov5.assign import Targets, assign

SMALL_MODELS = sorted(path.name for path in (BUNDLED / "models").glob("*yolov5[ns]*.yaml"))


def objective(name):
    torch.manual_seed(0)
    model = build_model(read_extended(find_config(name)), 5, name)
    return DetectionObjective(model, load_recipe("hyp.pills.yaml"), 128, None)


def batch(count):
    """Two images, with every pill in the second."""
    corners = 100 * torch.rand(count, 2)
    boxes, zeros = torch.cat([corners, corners + 20], 1), torch.zeros(count, dtype=torch.long)
    images = torch.randint(255, (2, 128, 128, 3), dtype=torch.uint8)
    return Batch(images, Targets(zeros + 1, boxes, torch.arange(count) % 5, zeros + 8))


@pytest.mark.parametrize("count", [0, 1, 300])
@pytest.mark.parametrize("name", SMALL_MODELS)
def test_every_parameter_gets_a_finite_gradient(name, count):
    losses = (module := objective(name))(batch(count))
    sum(losses.values()).backward()
    assert list(losses) == ["box", "obj", "cls", "aux", "fusion"]
    assert [name for name, p in module.named_parameters() if p.grad is None or not p.grad.isfinite().all()] == []


def test_each_named_pill_is_one_node_in_the_graph_of_its_own_photo():
    model, (images, targets) = objective("pgp-yolov5n.yaml").model, batch(4)
    targets = targets._replace(classes=torch.tensor([3, UNNAMED, 0, 3]), source=torch.tensor([8, 8, 9, 11]))
    outputs = run_network(model, images, None)
    outputs = outputs._replace(objectness=torch.randn_like(outputs.objectness))  # candidates everywhere
    samples = choose_samples(model.head, outputs, targets, assign(model.head, outputs, targets, 4))
    nodes, named = samples.source >= 0, samples.truth != UNNAMED
    found = zip(samples.source[nodes & named].tolist(), samples.truth[nodes & named].tolist(), strict=True)
    assert sorted(found) == [(8, 3), (9, 0), (11, 3)]
    false = nodes & ~named
    assert false.any() and (samples.image[false] == 1).all() and (samples.overlap[false] < 0.4).all()


def test_a_pills_node_is_not_an_anchor_that_boxes_something_else():
    model, (images, targets) = objective("pgp-yolov5n.yaml").model, batch(1)
    outputs = run_network(model, images, None)
    positives = assign(model.head, outputs, targets, 4)
    right, astray = positives.anchor[:2]
    boxes, objectness = outputs.boxes.detach().clone(), outputs.objectness.detach().clone()
    boxes[1, right], objectness[1, right] = targets.boxes[0], 0
    boxes[1, astray], objectness[1, astray] = targets.boxes[0] + 15, 9
    samples = choose_samples(model.head, outputs._replace(boxes=boxes, objectness=objectness), targets, positives)
    assert samples.anchor[(samples.source >= 0) & (samples.truth != UNNAMED)].tolist() == [right]
