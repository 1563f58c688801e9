"""The nodes. Each validates its inputs, calls plain functions and wraps the result."""

from pathlib import Path

from comfy_api.latest import ComfyExtension, io

from ..model import native
from . import web_files
from .assess import Step1XAssess
from .bounds import bounded
from .decode import Step1XDecode, Step1XRestore
from .download import Step1XDownload, Step1XDownloadJudge
from .encode import Step1XConnector, Step1XEncode
from .judges import Step1XEncoderAsJudge, Step1XLoadJudge
from .lists import Step1XLoadFolder, Step1XPairInstructions
from .loaders import Step1XLoadEncoder, Step1XLoadModel, Step1XLoadVAE
from .measure import Step1XMeasure
from .reflect import Step1XReflect, Step1XThink
from .sampling import Step1XGuidance, Step1XSampler, Step1XScheduler
from .score import Step1XAsk, Step1XBestOf, Step1XScore
from .train import Step1XTrainLoRA

_NODES: list[type[io.ComfyNode]] = [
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
    Step1XLoadJudge,
    Step1XEncoderAsJudge,
    Step1XDownloadJudge,
    Step1XScore,
    Step1XAsk,
    Step1XBestOf,
    Step1XThink,
    Step1XReflect,
    Step1XMeasure,
    Step1XAssess,
    Step1XTrainLoRA,
]
NODES = [bounded(node) for node in _NODES]


class Step1XExtension(ComfyExtension):
    async def on_load(self) -> None:
        native.register()
        web_files.serve(Path(__file__).absolute().parent.parent)

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES
