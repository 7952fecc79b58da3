"""Muon for the hidden weight matrices, and AdamW for the rest."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95


class Muon(torch.optim.AdamW):
    """Steps each matrix along its orthogonalised momentum, scaled to the size of an Adam step.

    PyTorch's own Muon takes no convolutions, and computes in bfloat16, which most processors emulate.
    """

    def __init__(self, groups: list[dict[str, Any]], matrices: Iterable[nn.Parameter]) -> None:
        super().__init__(groups, betas=(0.9, 0.98), weight_decay=0)
        self._matrices = set(matrices)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        ours = [(g, weight) for g in self.param_groups for weight in g["params"] if weight in self._matrices]
        with torch.no_grad():
            for group, weight in ours:
                state = self.state[weight]
                if not state:
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
                direction = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                update = _orthogonalised(direction.flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)
                weight.grad = None  # AdamW passes over a parameter without a gradient.
        super().step()
        return loss


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
