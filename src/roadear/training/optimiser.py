"""Optimisers that treat the hidden weight matrices as matrices, and leave the rest to AdamW."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_SPREAD_MEMORY = 0.99
_EARLY_TURNS = (5, 10, 20)
_TURN_STEPS = 40


class _MatrixOptimiser(torch.optim.AdamW):
    def __init__(self, groups: list[dict[str, Any]], matrices: Iterable[nn.Parameter]) -> None:
        super().__init__(groups, betas=(0.9, 0.98), weight_decay=0)
        self._matrices = set(matrices)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        ours = [(g, weight) for g in self.param_groups for weight in g["params"] if weight in self._matrices]
        with torch.no_grad():
            for group, weight in ours:
                update = self._update(weight.grad, self.state[weight])
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"])
                weight.grad = None  # AdamW passes over a parameter without a gradient.
        super().step()
        return loss

    def _update(self, gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        raise NotImplementedError


class Muon(_MatrixOptimiser):
    """Steps each matrix along its orthogonalised momentum, scaled to the size of an Adam step.

    PyTorch's own Muon takes no convolutions, and computes in bfloat16, which most processors emulate.
    """

    def _update(self, gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(gradient))
        direction = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
        update = _orthogonalised(direction.flatten(1))
        return update * (0.2 * math.sqrt(max(update.shape)))


class Soap(_MatrixOptimiser):
    """Adam along the principal axes of each matrix's gradients (Vyas et al., arXiv:2409.11321)."""

    def _update(self, gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        gradient = gradient.flatten(1)
        if not state:
            rows, columns = (torch.eye(size, device=gradient.device) for size in gradient.shape)
            state.update(step=torch.zeros(()), left=rows, right=columns, rows=0 * rows, columns=0 * columns)
            state.update(momentum=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        step, left, right = int(state["step"].add_(1)), state["left"], state["right"]
        state["rows"].lerp_(gradient @ gradient.T, 1 - _SPREAD_MEMORY)
        state["columns"].lerp_(gradient.T @ gradient, 1 - _SPREAD_MEMORY)
        turned = left.T @ gradient @ right
        momentum = state["momentum"].lerp_(turned, 1 - _MOMENTUM)
        square = state["square"].lerp_(turned.square(), 1 - _SPREAD_MEMORY)
        update = left @ (momentum / (square.sqrt() + 1e-12)) @ right.T
        if step % _TURN_STEPS == 0 or step in _EARLY_TURNS:
            state.update(left=_axes(state["rows"]), right=_axes(state["columns"]))
            down, across = state["left"].T @ left, right.T @ state["right"]
            state.update(momentum=down @ momentum @ across, square=down.square() @ square @ across.square())
        return update * (math.sqrt(1 - _SPREAD_MEMORY**step) / (1 - _MOMENTUM**step))


def _axes(covariance: Tensor) -> Tensor:
    """In double precision, as dead units make the matrix singular."""
    axes: Tensor = torch.linalg.eigh(covariance.double()).eigenvectors.float().contiguous()
    return axes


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
