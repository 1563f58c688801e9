"""IMAGE and MASK tensors that are made only when another node reads them.

As floats, a 24 MP photo takes 288 MB, and an edit's three outputs take 768 MB. This pack's nodes need none of that:
they pass on the photo's own pixels and a patch. To every other node, these behave as the ordinary tensors would.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from .arrays import Array, by_strips, converted

Frame = Callable[[], Array]
"""Returns one image of a batch, in 8 or 16 bits or as floats. What it returns is never changed."""

_ABOUT_THE_SHAPE = (
    *(getattr(Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device")),
    *(Tensor.__len__, Tensor.size, Tensor.dim, Tensor.numel, Tensor.element_size),
)


class Deferred(Tensor):
    _frames: Sequence[Frame]
    _made: Tensor | None
    _key: object

    @staticmethod
    def __new__(cls: type["Deferred"], frames: Sequence[Frame], shape: Sequence[int]) -> "Deferred":
        """`shape` is that of one image. A frame without alpha is opaque in a batch that has it."""
        tensor: Deferred = Tensor._make_wrapper_subclass(
            cls, (len(frames), *shape), dtype=torch.float32, device=torch.device("cpu")
        )
        vars(tensor).update(_frames=frames, _made=None, _key=object())
        if refuse := getattr(
            torch._C, "_set_storage_access_error_msg", None
        ):  # or C code would crash on a null pointer
            with torch._C.DisableTorchFunctionSubclass():
                refuse(tensor, "Step1X-Edit makes this image when PyTorch first reads it. Call .clone() on it first.")
        return tensor

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _ABOUT_THE_SHAPE and args[0]._made is None:
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **kwargs or {})
        return cls.__torch_dispatch__(func, types, args, kwargs)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        """PyTorch calls this for the operations that do not come through Python."""
        args, kwargs = tree_map_only(Deferred, Deferred._tensor, (args, kwargs or {}))
        return func(*args, **kwargs)

    def _tensor(self) -> Tensor:
        if self._made is None:
            values = np.empty(tuple(self.shape), np.float32)
            for frame, own in zip(self._frames, values, strict=True):
                if (pixels := frame()).shape != own.shape:
                    own[..., 3], own = 1, own[..., :3]
                by_strips(lambda strip: converted(strip, np.float32), pixels, out=own)
            self._made = torch.from_numpy(values)
        return self._made


def frames_of(images: Tensor) -> Sequence[Frame] | None:
    """Returns None for an ordinary tensor, and for one that another node has changed in place."""
    if not isinstance(images, Deferred):
        return None
    if (made := images._made) is not None and not (
        len(made) == len(images._frames) and all(map(_holds, made.detach(), images._frames))
    ):
        return None
    return images._frames


def key_of(images: Tensor) -> Hashable | None:
    """Returns a key that stands for the tensor's values without reading them, if there is one."""
    return images._key if isinstance(images, Deferred) and frames_of(images) else None


def _holds(image: Tensor, frame: Frame) -> bool:
    def rows_match(values: Array, strip: Array) -> Array:
        return (values == converted(strip, np.float32)).reshape(len(strip), -1).all(axis=1, keepdims=True)

    return image.shape == (pixels := frame()).shape and bool(by_strips(rows_match, image.numpy(), pixels).all())
