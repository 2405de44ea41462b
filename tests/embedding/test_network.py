import math

import pytest
import torch
from torch.nn import functional

from pgp.embedding.augment import warped
from pgp.embedding.network import Architecture, EmbeddingNetwork
from pgp.embedding.objective import MultiHeadMetricLearning
from pgp.embedding.pooling import Bilinear, CompactBilinear


@pytest.fixture
def features():
    torch.manual_seed(0)
    return (torch.randn(12, 1, 256) + torch.randn(12, 49, 256)).relu()


def test_bilinear_inner_products_are_the_squared_kernel(features):
    pooled = Bilinear(256).products(features)
    torch.testing.assert_close(pooled[0] @ pooled[1], ((features[0] @ features[1].T) ** 2).mean())


def test_cbps_inner_products_approximate_the_bilinear_ones(features):
    def inner_products(pooling):
        return (pooled := pooling.products(features)) @ pooled.T

    exact = inner_products(Bilinear(256))
    errors = [(inner_products(CompactBilinear(256, width)) / exact - 1).abs().mean() for width in (128, 8192)]
    assert errors[1] < 0.05 and errors[1] < errors[0] / 3


def test_cbp_is_the_tensor_sketch(features):
    pooling = CompactBilinear(256, 512)
    sketches = [
        torch.zeros(12, 49, 512).index_add(2, bins, features * signs)
        for bins, signs in zip(pooling.bins, pooling.signs, strict=True)
    ]
    convolved = torch.fft.irfft(torch.fft.rfft(sketches[0]) * torch.fft.rfft(sketches[1])).mean(1)
    torch.testing.assert_close(pooling.products(features), convolved, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("backbone", "side"),
    [("mobilenetv3_small_050", 64), ("test_convnext", 64), ("test_vit", 160), ("swin_tiny_patch4_window7_224", 224)],
)
def test_any_kind_of_backbone_gives_every_trained_parameter_a_gradient(backbone, side):
    model = EmbeddingNetwork(Architecture(backbone, channels=8, hidden=8, width=4))
    model.fit_to(side)
    embeddings = model.train()(torch.rand(2, 3, side, side))
    embeddings.sum().backward()
    assert embeddings.shape == (2, 4)
    assert all(parameter.grad is not None for parameter in model.parameters() if parameter.requires_grad)


def test_eq_1_by_hand():
    objective = MultiHeadMetricLearning(EmbeddingNetwork(Architecture("test_resnet", width=2, classes=2)), None)
    objective.model.classifier.weight.data = torch.eye(2) / 64
    objective.arcface.weight.data = torch.eye(2)
    angles, classes = torch.tensor([0.3, 0.7, 1.1]), torch.tensor([0, 0, 1])
    embeddings = torch.stack([angles.cos(), angles.sin()], 1)
    with_margin = [[math.cos(0.8), math.sin(0.3)], [math.cos(1.2), math.sin(0.7)], [math.cos(1.1), math.sin(0.6)]]
    near, far = math.cos(0.4), math.cos(0.8)
    expected = {
        "softmax": functional.cross_entropy(embeddings, classes),
        "arcface": 0.1 * functional.cross_entropy(64 * torch.tensor(with_margin), classes),
        "triplet": 1 - near + (far + near) / 2,
        "contrastive": 1 - near + (far + near + near) / 3,
    }
    for name, loss in objective.losses(embeddings, classes).items():
        assert loss.item() == pytest.approx(float(expected[name]), rel=1e-4), name


def test_a_batch_cannot_collapse_into_one_embedding():
    torch.manual_seed(0)
    model = EmbeddingNetwork(Architecture("test_resnet", hidden=16, width=32, classes=4))
    for name, parameter in model.project.named_parameters():
        parameter.data += 5 * name.endswith("bias")
    embeddings = functional.normalize(model.train()(torch.rand(16, 3, 32, 32)))
    assert abs((embeddings @ embeddings.T).mean()) < 0.05


def test_warping_never_mirrors():
    torch.manual_seed(0)
    images = torch.zeros(200, 3, 48, 48)
    images[:, 0, 21:27, 21:27] = images[:, 1, 21:27, 31:37] = images[:, 2, 31:37, 21:27] = 1
    dots, places = warped(images, 48), torch.arange(48.0)
    x, y = ((dots.sum(axis) * places).sum(2) / dots.sum((2, 3)) for axis in (2, 3))
    assert ((x[:, 1] - x[:, 0]) * (y[:, 2] - y[:, 0]) > (y[:, 1] - y[:, 0]) * (x[:, 2] - x[:, 0])).all()
