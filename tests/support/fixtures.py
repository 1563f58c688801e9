import json
import shutil
from functools import cache

import pytest
import torch

from step1x_edit.model_loaders import miniature
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.encoder import load_encoder
from step1x_edit.model_loaders.vae import load_vae
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.install import home_folder
from step1x_edit.workbench.client.launch import private_server
from support import judges, layouts, parity
from support.miniature import CODEC_FILE, MODEL_FILE


@pytest.fixture(autouse=True)
def _inference_mode(request):
    """As ComfyUI runs every node."""
    with torch.inference_mode(request.node.get_closest_marker("gradients") is None):
        yield


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A ComfyUI models folder that holds the parity weights in each published layout."""
    root = tmp_path_factory.mktemp("comfy") / "models"
    for name in ("v1p0", "v1p1", "v1p2"):
        layouts.save(parity.weights(name), root / "diffusion_models" / f"{name}.safetensors")
    layouts.save(parity.weights("encoder"), root / "text_encoders" / "qwen.safetensors")
    layouts.save(parity.weights("vae"), root / "vae" / "ae.safetensors")
    pipeline = root / "diffusers" / "pipeline-v1p2"
    transformer = layouts.dit_to_diffusers(parity.weights("v1p2"))
    layouts.save_sharded(transformer, pipeline / "transformer", "diffusion_pytorch_model")
    layouts.save_sharded(parity.weights("encoder"), pipeline / "text_encoder", "model")
    layouts.diffusers_vae(parity.weights("vae")).bfloat16().save_pretrained(pipeline / "vae")
    (pipeline / "model_index.json").write_text(json.dumps({"_class_name": "Step1XEditPipelineV1P2"}))
    (root / "loras").mkdir()
    return root


@pytest.fixture(scope="session")
def model_for(models):
    return cache(lambda version: load_model(models / "diffusion_models" / parity.file_name(version)))


@pytest.fixture(scope="session")
def clip(models):
    return load_encoder(models / "text_encoders" / "qwen.safetensors")


@pytest.fixture(scope="session")
def vae(models):
    return load_vae(models / "vae" / "ae.safetensors")


@pytest.fixture(scope="session")
def mini():
    return load_model(MODEL_FILE), miniature.load_mini_encoder(), load_vae(CODEC_FILE)


@pytest.fixture(scope="session")
def server(models):
    arguments = ["--cpu", "--preview-method", "latent2rgb"]
    with private_server(models, arguments=arguments, environment={"HF_HUB_OFFLINE": "1"}) as running:
        yield running


@pytest.fixture
def endpoint():
    """A judge on loopback. The server and the commands know it as `loopback`."""
    with judges.running_endpoint() as running:
        (home_folder() / "judges.yaml").write_text(running.settings())
        yield running
    (home_folder() / "judges.yaml").unlink(missing_ok=True)
    shutil.rmtree(home_folder() / "replies", ignore_errors=True)


@pytest.fixture(scope="session")
def smolvlm():
    return judges.from_hub("HuggingFaceTB/SmolVLM-256M-Instruct")


@pytest.fixture(scope="session")
def dinov2():
    return judges.from_hub("facebook/dinov2-small")


@pytest.fixture(scope="session")
def small_clip(tmp_path_factory):
    return judges.small_clip(tmp_path_factory.mktemp("metrics") / "small-clip")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Small datasets in the benchmarks' published forms."""
    from support.published import Published

    return Published(tmp_path_factory.mktemp("data"))


@pytest.fixture
def step1x(capsys):
    """Runs a command in this process, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        ended = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return (
            json.loads(printed.out) if "--json" in arguments and not status else printed.err if status else printed.out
        )

    return run
