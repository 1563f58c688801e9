"""ComfyUI's real dynamic-VRAM patcher on a CPU, with stand-ins for comfy-aimdo's allocators.

The device cpu:0 plays the card. Every other layer stays on it, and the rest are streamed through one buffer, which is
filled with NaN before each use. Code that keeps a streamed weight for too long therefore gives NaN.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import comfy.memory_management
import comfy.model_management
import comfy.model_patcher
import comfy.ops
import comfy_aimdo.host_buffer
import comfy_aimdo.model_vbar
import comfy_aimdo.torch
import comfy_aimdo.vram_buffer
import pytest
import torch

CARD = torch.device("cpu", 0)


class AddressSpace:
    def __init__(self, size, device):
        self.regions = []

    def alloc(self, size):
        self.regions.append(torch.empty(size, dtype=torch.uint8))
        return self, len(self.regions) - 1, size

    def fault(self, number, size):
        """A signature if the layer has a place on the card."""
        return None if number % 2 else b"resident"

    def tensor(self, number, size):
        return self.regions[number]

    def loaded_size(self):
        return sum(map(len, self.regions[::2]))

    def prioritize(self): ...

    def unpin(self, number, size): ...

    def free_memory(self, size):
        return 0


class StreamBuffer:
    uses = 0

    def __init__(self, size, device):
        with torch.inference_mode():
            self.memory = torch.empty(2**26, dtype=torch.uint8)
        self.end = 0

    def size(self):
        return len(self.memory)

    def get(self, size, offset):
        if offset == 0:
            StreamBuffer.uses += 1
            self.memory[: self.end], self.end = 255, 0
        self.end = max(self.end, offset + size)
        return self, offset, size

    def tensor(self, offset, size):
        return self.memory[offset : offset + size]


class Stream(nullcontext):
    def wait_stream(self, other): ...


@contextmanager
def dynamic_vram():
    """Models that are built inside get the dynamic patcher."""
    manager, cast, is_cpu = comfy.model_management, comfy.ops.cast_bias_weight, comfy.model_management.is_device_cpu

    def cast_to_the_card(layer, input=None, **options):
        # A tensor that is made on cpu:0 says that it is on the CPU, so the layer is told where its input really is.
        return cast(layer, input, **options | ({"device": CARD} if hasattr(layer, "_v") else {}))

    manager.unload_all_models()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(comfy_aimdo.model_vbar, "ModelVBAR", AddressSpace)
        patch.setattr(comfy_aimdo.vram_buffer, "VRAMBuffer", StreamBuffer)
        patch.setattr(comfy_aimdo.host_buffer, "HostBuffer", lambda *sizes: SimpleNamespace(size=0))
        patch.setattr(comfy_aimdo.torch, "aimdo_to_tensor", lambda place, device: place[0].tensor(*place[1:]))
        # As ComfyUI's main.py does when it finds comfy-aimdo.
        patch.setattr(comfy.model_patcher, "CoreModelPatcher", comfy.model_patcher.ModelPatcherDynamic)
        patch.setattr(comfy.memory_management, "aimdo_enabled", True)
        patch.setattr(manager.args, "disable_pinned_memory", True)
        for name, value in {"NUM_STREAMS": 1, "STREAMS": {CARD: [Stream()]}, "STREAM_AIMDO_CAST_BUFFERS": {}}.items():
            patch.setattr(manager, name, value)
        for name in ("get_torch_device", "text_encoder_device"):
            patch.setattr(manager, name, lambda: CARD)
        patch.setattr(manager, "is_device_cpu", lambda device: device != CARD and is_cpu(device))
        patch.setattr(comfy.ops, "cast_bias_weight", cast_to_the_card)
        StreamBuffer.uses = 0
        try:
            yield StreamBuffer
        finally:
            manager.unload_all_models()
