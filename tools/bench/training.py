"""Estimate, on fake tensors, the VRAM that a training step of the full-size model needs besides its weights."""

import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from step1x_edit.model_loaders.dit import build_model
from step1x_edit.workbench.training.lora.adapters import new_adapters, tensors_of
from step1x_edit.workbench.training.lora.frozen import trainable
from step1x_edit.workbench.training.lora.learner import activation_bytes, learning

from . import synthetic
from .traced import Peak

_CPU = torch.device("cpu")


def step_gb(size: int = 1024, rank: int = 64) -> dict[str, float]:
    """In bf16, with a fused attention kernel."""
    with FakeTensorMode(allow_non_fake_inputs=True), learning():
        model = build_model(synthetic.placeholders(synthetic.dit_shapes(), "cpu"), "synthetic", "bf16")
        dit = model.model.diffusion_model.requires_grad_(False)
        adapters = new_adapters(dit, rank, rank, 0, _CPU)
        patched, trained = trainable(model, adapters), [*tensors_of(adapters).values()]
        patched.patch_model(load_weights=False)
        for tensor in (tensor for tensor in trained if tensor.requires_grad):
            tensor.grad = torch.zeros_like(tensor)
        with Peak(_CPU, [*dit.parameters(), *trained, *(t.grad for t in trained if t.grad is not None)]) as peak:
            x = torch.empty(1, 16, size // 8, size // 8, dtype=torch.bfloat16)
            states = torch.empty(1, synthetic.TEXT_ROWS, synthetic.QWEN_7B.width, dtype=torch.bfloat16)
            inputs = {"ref_latents": [x], "text_length": torch.tensor([synthetic.TEXT_LENGTH])}
            options = patched.model_options["transformer_options"]
            dit(x, torch.ones(1), states, transformer_options=options, **inputs).float().square().mean().backward()
    tokens, blocks = 2 * (size // 16) ** 2 + synthetic.TEXT_ROWS, synthetic.DOUBLE_BLOCKS + synthetic.SINGLE_BLOCKS
    found = {
        "activations": peak.bytes,
        "declared_activations": activation_bytes(tokens, blocks, dit.hidden_size, 2),
        "adapters_gradients_and_moments": 4 * sum(tensor.nbytes for tensor in trained),
    }
    return {name: round(value / 2**30, 2) for name, value in found.items()}
