"""Lightning checkpoints as tensors and JSON, so that loading one never runs code."""

import json
from pathlib import Path
from typing import Any

from lightning.pytorch.plugins.io import CheckpointIO
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from roadear.errors import ModelError
from roadear.files import atomic_path

FORMAT_VERSION = "1"


class SafeCheckpoints(CheckpointIO):
    """A safetensors file, with the tree that holds the tensors as JSON in its header."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        tensors: dict[str, Tensor] = {}

        def pack(value: Any) -> Any:
            if isinstance(value, Tensor):
                tensors[name := str(len(tensors))] = value.detach().cpu().contiguous().clone()
                return {"tensor": name}
            if isinstance(value, dict):  # As pairs, because optimisers use integer keys.
                return {"pairs": [[key, pack(item)] for key, item in value.items()]}
            if isinstance(value, tuple):
                return {"tuple": pack(list(value))}
            return [pack(item) for item in value] if isinstance(value, list) else value

        tree = json.dumps(pack(checkpoint))
        with atomic_path(Path(path)) as scratch:
            save_file(tensors, scratch, {"format_version": FORMAT_VERSION, "tree": tree})

    def load_checkpoint(
        self, path: str | Path, map_location: Any = None, weights_only: bool | None = None
    ) -> dict[str, Any]:
        try:
            with safe_open(path, "pt") as file:

                def unpack(node: dict[str, Any]) -> Any:
                    if "tensor" in node:
                        return file.get_tensor(node["tensor"]).clone()
                    return tuple(node["tuple"]) if "tuple" in node else dict(node["pairs"])

                if (version := file.metadata()["format_version"]) != FORMAT_VERSION:
                    raise ModelError(f"{path}: checkpoint of format version {version}; upgrade roadear")
                return dict(json.loads(file.metadata()["tree"], object_hook=unpack))
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path}: damaged checkpoint ({error}); delete it to start again") from None

    def remove_checkpoint(self, path: str | Path) -> None:
        Path(path).unlink(missing_ok=True)
