import math
from dataclasses import replace

import pytest
import torch

from pgp.training.recipe import load_recipe
from yolov5.assign import Targets, assign
from yolov5.autoanchor import refit_anchors
from yolov5.ema import MovingAverage
from yolov5.head import Detect
from yolov5.loss import box_errors, class_loss, locating_losses
from yolov5.optimizer import Schedule, build_optimizer

HYP = load_recipe("hyp.scratch-low.yaml")
LN2 = math.log(2)


def silent_head():
    """One square anchor of 16, 128 and 512 px on each level of a 64 px image, and every logit zero."""
    head = Detect(2, torch.tensor([[[16.0, 16]], [[128, 128]], [[512, 512]]]), [1, 1, 1], [8, 16, 32])
    for parameter in head.parameters():
        parameter.data.zero_()
    return head, head(*(torch.zeros(1, 1, side, side) for side in (8, 4, 2)))


def one_target(box, label=1):
    return Targets(torch.tensor([0]), torch.tensor([box]).float(), torch.tensor([label]), torch.tensor([0]))


@pytest.mark.parametrize(
    ("centre", "cells"),
    [
        ((18, 30), {(2, 3), (1, 3), (2, 4)}),
        ((20, 28), {(2, 3)}),  # dead centre
        ((2, 62), {(0, 7)}),  # both neighbours would lie outside
    ],
)
def test_positives_are_the_centre_cell_and_its_nearer_neighbours(centre, cells):
    head, outputs = silent_head()
    x, y = centre
    positives = assign(head, outputs, one_target([x - 8, y - 8, x + 8, y + 8]), tolerance=4)
    assert sorted(positives.anchor.tolist()) == sorted(row * 8 + column for column, row in cells)


@pytest.mark.parametrize("box", [[50.0, 50, 60, 50], [50.0, 50, 50, 60], [8000.0, 8000, 8000, 8000]])
def test_a_collapsed_box_has_a_finite_gradient(box):
    predicted = torch.tensor([box], requires_grad=True)
    box_errors(predicted, torch.tensor([[40.0, 40, 70, 70]])).sum().backward()
    assert predicted.grad.isfinite().all()


def test_an_anchor_four_times_too_small_does_not_match():
    head, outputs = silent_head()
    assert not len(assign(head, outputs, one_target([0, 20, 64, 36]), tolerance=4).anchor)


def test_losses_match_an_example_worked_by_hand():
    head, outputs = silent_head()
    targets = one_target([16, 24, 24, 32])  # concentric with the anchor, at a quarter of its area: CIoU 0.25
    positives = assign(head, outputs, targets, tolerance=4)
    losses = locating_losses(head, outputs, targets, positives, HYP, size=64)
    assert losses["box"].item() == pytest.approx(0.05 * 0.75)
    assert losses["obj"].item() == pytest.approx((64 / 640) ** 2 * (4 + 1 + 0.4) * LN2)
    assert class_loss(head, outputs, targets, positives, HYP).item() == pytest.approx(0.5 * 2 / 80 * LN2)
    focal = class_loss(head, outputs, targets, positives, replace(HYP, fl_gamma=2))
    assert focal.item() == pytest.approx(0.5 * 2 / 80 * LN2 * 0.5**2 * (0.25 + 0.75) / 2)


def test_an_object_of_unknown_class_teaches_boxes_but_no_class():
    head, outputs = silent_head()
    targets = one_target([16, 24, 24, 32], label=-1)
    positives = assign(head, outputs, targets, tolerance=4)
    assert locating_losses(head, outputs, targets, positives, HYP, size=64)["box"] > 0
    assert class_loss(head, outputs, targets, positives, HYP) == 0


def test_anchors_are_refitted_only_when_they_miss():
    head, _ = silent_head()
    original = head.anchors.clone()
    assert refit_anchors(head, torch.full((50, 2), 20.0), 4) == (1, 1)
    assert torch.equal(head.anchors, original)
    assert refit_anchors(head, torch.tensor([[3.0, 60]] * 50), 4) == (0, 1)


def test_moving_average_follows_yolov5s_decay():
    model = torch.nn.Linear(1, 1, bias=False)
    model.weight.data.fill_(0)
    average = MovingAverage(model, ramp=2000)
    average.updates = 1999
    model.weight.data.fill_(1)
    average.update()
    assert average.model.weight.item() == pytest.approx(1 - 0.9999 * (1 - 1 / math.e))


def test_schedule_warms_up_then_decays():
    optimizer = build_optimizer(torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2)), HYP, 64)
    schedule = Schedule(HYP, epochs=100, batches_per_epoch=10, batch_size=16, cosine=False)

    def rates(epoch):
        schedule.apply(optimizer, epoch, 0)
        return [group["lr"] for group in optimizer.param_groups]

    assert [group["weight_decay"] for group in optimizer.param_groups] == [0, 0.0005, 0]
    assert rates(0) == [0.1, 0, 0]
    assert rates(50) == pytest.approx([0.00505] * 3)
    assert (schedule.accumulation(0, 0), schedule.accumulation(10, 0)) == (1, 4)
