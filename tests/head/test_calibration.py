import torch

from pgp.head.calibration import Calibration


def test_a_known_distortion_is_undone():
    torch.manual_seed(0)
    evidence, honest = 2 * torch.randn(20_000), 2 * torch.randn(20_000, 5)
    truth = torch.multinomial(honest.softmax(1), 1)[:, 0].masked_fill(torch.rand(20_000) > evidence.sigmoid(), -1)
    distorted = (evidence / 2 - 1).sigmoid(), 3 * honest, honest / 2
    calibration = Calibration()
    calibration.fit(*distorted, truth)
    expected = evidence.sigmoid(), honest.softmax(1), honest.softmax(1)
    torch.testing.assert_close(calibration(*distorted), expected, atol=0.03, rtol=0)


def test_photos_without_a_mistake_do_not_give_certainty():
    logits, calibration = torch.tensor([[2.0, 0]] * 300), Calibration()
    calibration.fit(torch.full((300,), 0.8), logits, logits, torch.zeros(300, dtype=torch.long))
    exists, names, _ = calibration(torch.tensor([0.8]), logits[:1], logits[:1])
    assert 0.95 < (exists * names[0, 0]).item() < 0.999
