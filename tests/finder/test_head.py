import numpy as np
import pytest
import timm
import torch

from pgp import UserError, cli
from pgp.configs import find_config, read_extended
from pgp.finder.judge import Judge
from pgp.finder.loss import _hardest, judging_losses
from pgp.models.build import build_model
from pgp.models.runner import Selection, load_runner
from pgp.training.recipe import load_recipe
from yolov5.assign import Targets
from yolov5.head import AnchorOutputs
from yolov5.nms import Thresholds

NETWORK = "mobilenetv4_conv_small"


@pytest.fixture
def model():
    return build_model(read_extended(find_config("finder.yaml")), 1, "finder.yaml")


def proposing(boxes, objectness):
    images = torch.zeros(len(boxes), 3, 64, 64)
    return AnchorOutputs(torch.tensor(boxes).float(), torch.tensor(objectness).logit(), torch.empty(0), [images])


def test_the_judge_sees_its_own_box_in_the_middle_at_true_proportions():
    judge, images, crops = Judge(NETWORK, 96).eval(), torch.zeros(2, 3, 200, 300), []
    images[1, :, 80:110, 100:160] = 1
    judge.stem.register_forward_pre_hook(lambda _, inputs: crops.append(inputs[0]))
    box = torch.tensor([[100.0, 80, 160, 110]])
    assert torch.equal(judge(images, torch.tensor([1]), box)[1], box)  # untrained, it moves nothing
    expected = torch.zeros(96, 96)
    expected[33:63, 18:78] = 1
    assert torch.equal(crops[0][0, 0].round(), expected)


def test_the_judge_outweighs_the_anchor_and_corrected_twins_become_one(model):
    def judge(images, image, boxes):
        is_coin = boxes[:, 0] == 40
        return torch.where(is_coin, 0.001, 0.729).logit(), torch.where(is_coin[:, None], boxes, boxes[1:2])

    model.head.judge.forward = judge
    boxes = [[0, 0, 20, 20], [12, 0, 32, 20], [40, 40, 60, 60]]
    found = model.head.detect(proposing([boxes] * 2, [[0.01] * 3, [0.125, 0.064, 0.9]]), Thresholds.of(0.25, 0.45, 9))
    assert found.image.tolist() == [1] and found.boxes[0].tolist() == pytest.approx([-0.8, -0.8, 20.8, 20.8])
    assert float(found.objectness) == pytest.approx(0.5 * 0.81)


def test_a_heap_does_not_crowd_out_the_other_photos_or_the_mistakes():
    torch.manual_seed(0)
    image = torch.tensor([0] * 200 + [1] * 2 + [1] * 20)
    is_right, scores = torch.arange(222) < 202, torch.tensor([0.9] * 202 + [0.8] + [0.01] * 19)
    draws = torch.stack([_hardest(image, scores, is_right, 8) for _ in range(200)])
    assert (is_right[draws].sum(1) == 4).all() and (draws == 202).any(1).float().mean() > 0.95
    assert (draws == 200).sum() > 8 * (draws < 200).sum() / 200


def test_a_batch_without_pills_still_teaches_the_judge(model):
    none = Targets(torch.empty(0).long(), torch.empty(0, 4), torch.empty(0).long(), torch.empty(0).long())
    losses = judging_losses(model.head, proposing([[[0, 0, 20, 20]]], [[1e-6]]), none, load_recipe("hyp.finder.yaml"))
    assert (losses["cls"].item(), losses["fusion"].item()) == pytest.approx((0.1 * np.log(2), 0))


def test_it_has_one_class(quick):
    with pytest.raises(UserError, match="finds one class, and the data has 3"):
        cli.run("train", **quick | {"cfg": "finder.yaml"})


def test_it_trains_in_stages_from_imagenet_and_exports_with_its_own_defaults(tiny_set, no_hub):
    data = tiny_set({f"photo{index}": "0 0.4 0.4 0.3 0.3" for index in range(4)}, names=["pill"])
    flags = {"data": data, "hyp": "hyp.finder.yaml", "imgsz": 64, "freeze": 1, "epochs": 1, "noplots": True}
    best = cli.run(
        "train", cfg="finder.yaml", weights=cli.run("train", cfg="finder-proposer.yaml", **flags).best, **flags
    ).best
    for stem in ("model.0", "model.18.judge.stem"):
        imagenet = timm.create_model(NETWORK, True).conv_stem.weight
        torch.testing.assert_close(torch.load(best)["weights"][f"{stem}.conv_stem.weight"], imagenet)

    exported = cli.run("export", weights=best, conf_thres=0.6, look_closer=True, dynamic=True)
    runner = load_runner(exported)
    assert (runner.card.conf_thres, runner.card.looks_closer) == (0.6, True)
    images = np.random.default_rng(0).integers(0, 255, (2, 64, 96, 3), np.uint8)
    assert [len(found.boxes) for found in runner(images, Selection(-1, 0.45, 3))] == [3, 3]
    assert [len(found.boxes) for found in runner(images, Selection(0.99, 0.45, 3))] == [0, 0]
