import pytest
import torch

from roadear.training.optimiser import Soap


def test_soap_solves_a_noisy_fit_with_correlated_and_dead_inputs():
    torch.manual_seed(0)
    mixing = torch.logspace(0, -1, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
    mixing[:, 0] = 0
    truth, layer = torch.nn.Linear(12, 5).requires_grad_(False), torch.nn.Linear(12, 5)
    optimiser = Soap([{"params": layer.parameters(), "lr": 0.03}], [layer.weight])
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, 400)
    for _ in range(400):
        inputs = torch.randn(64, 12) @ mixing
        optimiser.zero_grad()
        (layer(inputs) - truth(inputs) + 0.05 * torch.randn(64, 5)).square().mean().backward()
        optimiser.step()
        schedule.step()
    assert layer(inputs).detach() == pytest.approx(truth(inputs), abs=0.02)
