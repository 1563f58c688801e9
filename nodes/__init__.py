"""The nodes. Each validates its inputs, calls plain functions and wraps the result."""

from comfy_api.latest import ComfyExtension, io

from ..model import native
from .decode import Step1XDecode, Step1XRestore
from .download import Step1XDownload
from .encode import Step1XConnector, Step1XEncode
from .lists import Step1XLoadFolder, Step1XPairInstructions
from .loaders import Step1XLoadEncoder, Step1XLoadModel, Step1XLoadVAE
from .sampling import Step1XGuidance, Step1XSampler, Step1XScheduler

NODES: list[type[io.ComfyNode]] = [
    Step1XLoadModel,
    Step1XLoadEncoder,
    Step1XLoadVAE,
    Step1XDownload,
    Step1XEncode,
    Step1XConnector,
    Step1XSampler,
    Step1XGuidance,
    Step1XScheduler,
    Step1XDecode,
    Step1XRestore,
    Step1XLoadFolder,
    Step1XPairInstructions,
]


class Step1XExtension(ComfyExtension):
    async def on_load(self) -> None:
        native.register()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES
