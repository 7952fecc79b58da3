"""Live sources, read in processes that can be killed, and heard by one batched detector."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roadear.monitoring.cameras.watching import Cameras

__all__ = ["Cameras"]


def __getattr__(name: str) -> object:
    """Reader processes import this package too, and would double in size with ONNX Runtime and pydantic."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from roadear.monitoring.cameras.watching import Cameras

    return Cameras
