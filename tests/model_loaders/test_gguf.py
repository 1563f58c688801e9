"""Loading GGUF files through the ComfyUI-GGUF pack, which this project does not install."""

import importlib.util
import os
import sys
from pathlib import Path

import comfy.sd
import folder_paths
import pytest
import torch

from step1x_edit.engine.dit import comfy_model
from step1x_edit.model_loaders.dit import build_model
from support import parity
from support.pipeline import encode, lora_for, noise_pictures, sampled


@pytest.mark.skipif("STEP1X_GGUF_PACK" not in os.environ, reason="STEP1X_GGUF_PACK names no copy of ComfyUI-GGUF")
@pytest.mark.parametrize("name", ["v1p0", "v1p2"])
def test_q8_with_a_lora_computes_what_the_file_holds(name, clip, vae, tmp_path, monkeypatch):
    import gguf

    spec = importlib.util.spec_from_file_location("gguf_pack", Path(os.environ["STEP1X_GGUF_PACK"], "__init__.py"))
    pack = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(pack)
    writer, held = gguf.GGUFWriter(tmp_path / "model.gguf", "flux"), {}
    for key, tensor in parity.weights(name).items():
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        data = gguf.quants.quantize(tensor.float().numpy(), kind)
        writer.add_tensor(key, data, raw_dtype=kind)
        held[key] = torch.tensor(gguf.quants.dequantize(data, kind))
    for write in (
        writer.write_header_to_file,
        writer.write_kv_data_to_file,
        writer.write_tensors_to_file,
        writer.close,
    ):
        write()
    monkeypatch.setitem(folder_paths.folder_names_and_paths, "diffusion_models", ([str(tmp_path)], set()))
    comfy_model.register()

    models = pack.NODE_CLASS_MAPPINGS["UnetLoaderGGUF"]().load_unet("model.gguf")[0], build_model(held, "x")
    lora = lora_for(models[1], ["double_blocks.0.img_mod.lin", "single_blocks.0.linear1"])
    edit = encode(models[0], clip, noise_pictures(), 'write "A"')
    results = [sampled(comfy.sd.load_lora_for_models(model, None, lora, 1.0, 0.0)[0], edit, vae) for model in models]
    assert parity.error(*results) < 2e-3  # the pack dequantises in fp16
