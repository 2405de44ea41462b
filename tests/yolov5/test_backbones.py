import pytest
import timm
import torch

from pgp import UserError
from pgp.configs import find_config, read_extended
from pgp.models.build import build_model
from yolov5.backbones import TimmStage

NETWORK = "mobilenetv4_conv_small"


@pytest.mark.parametrize("name", [NETWORK, "resnet18"])
def test_the_stages_together_are_timms_own_network(name, no_hub):
    whole = timm.create_model(name, True).eval()
    features = images = torch.rand(1, 3, 64, 64)
    mean, deviation = (torch.tensor(whole.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    for expected, strides in zip(
        whole.forward_intermediates((images - mean) / deviation, intermediates_only=True)[1:],
        [(1, 4), (4, 8), (8, 16), (16, 32)],
        strict=True,
    ):
        stage = TimmStage(name, *strides).eval()
        stage.load_imagenet()
        features = stage(features)
        torch.testing.assert_close(features, expected)
        assert stage.width == expected.shape[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["hf-hub:someone/model", 4], "no model"), (["resnet19", 4], "no model"), ([NETWORK, 6], "its strides are")],
)
def test_a_faulty_row_is_named(arguments, message):
    spec = read_extended(find_config("finder.yaml"))
    spec["backbone"][0][3] = arguments
    with pytest.raises(UserError, match=message):
        build_model(spec, 1, "finder.yaml")
