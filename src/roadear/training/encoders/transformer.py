"""The transformer block of ATST-Frame and Whisper, and loading either one's tensors strictly."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn

from roadear.errors import ModelError
from roadear.training.encoders.base import Encoder

_HEAD_WIDTH = 64
"""The same in every published size of both, and not recorded in their tensors."""


class Block(nn.Module):
    """Pre-norm self-attention and MLP. Its parts have the names of ATST-Frame's files."""

    def __init__(self, width: int, *, qkv_bias: bool, eps: float) -> None:
        super().__init__()
        self.heads = max(width // _HEAD_WIDTH, 1)
        self.norm1 = nn.LayerNorm(width, eps)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(width, 3 * width, qkv_bias), "proj": nn.Linear(width, width)}
        )
        self.norm2 = nn.LayerNorm(width, eps)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})

    def forward(self, frames: Tensor) -> Tensor:
        qkv = self.attn["qkv"](self.norm1(frames)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(*qkv.unbind())
        frames = frames + self.attn["proj"](attended.transpose(1, 2).flatten(2))
        output: Tensor = frames + self.mlp["fc2"](nn.functional.gelu(self.mlp["fc1"](self.norm2(frames))))
        return output


class Transformer(Encoder):
    blocks: nn.ModuleList
    norm: nn.LayerNorm

    def groups(self) -> list[list[nn.Parameter]]:
        """The final norm, each block, and the embeddings."""
        upper = [list(part.parameters()) for part in (self.norm, *reversed(self.blocks))]
        taken = {parameter for group in upper for parameter in group}
        return [*upper, [parameter for parameter in self.parameters() if parameter not in taken]]


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def filled(
    build: Callable[[int, int], Transformer], tensors: Mapping[str, Tensor], source: str
) -> Transformer:
    """An encoder of the tensors' width and depth, holding exactly those tensors."""
    depth = len({name.split(".")[0] for name in under("blocks.", tensors)})
    if not depth or "norm.weight" not in tensors:
        raise ModelError(f"{source}: the encoder lacks its blocks or its final norm")
    encoder = build(tensors["norm.weight"].numel(), depth)
    expected = encoder.state_dict()
    for name in sorted(expected.keys() | tensors.keys()):
        if name not in tensors:
            raise ModelError(f"{source}: the encoder lacks the tensor {name}")
        if name not in expected:
            raise ModelError(f"{source}: the encoder has an unknown tensor, {name}")
        if (shape := list(tensors[name].shape)) != list(expected[name].shape):
            raise ModelError(f"{source}: {name} has shape {shape}, not {list(expected[name].shape)}")
        if not tensors[name].isfinite().all():
            raise ModelError(f"{source}: {name} holds NaN or infinity; download the file again")
    encoder.load_state_dict(tensors)
    return encoder
