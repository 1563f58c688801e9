"""The ComfyUI nodes. Each one declares its inputs and outputs, and leaves the real work to plain functions."""

from pathlib import Path

from comfy_api.latest import ComfyExtension, io

from ..engine.dit import comfy_model, proof
from . import routes, web_files
from .assess import Step1XAssess
from .common import home
from .download import Step1XDownload, Step1XDownloadJudge
from .editing.any_editor import Step1XPrepare, Step1XRestore
from .editing.choose import Step1XChoose
from .editing.decode import Step1XDecode
from .editing.drafts import Step1XDraft, Step1XFinishDraft
from .editing.edit_image import Step1XEditImage
from .editing.encode import Step1XConnector, Step1XEncode
from .editing.reflect import Step1XReflect
from .editing.sampling import Step1XGuidance, Step1XSampler, Step1XScheduler
from .editor import examples
from .judges import Step1XEncoderAsJudge, Step1XLoadJudge
from .lists import Step1XLoadFolder, Step1XPairInstructions
from .loaders import Step1XLoadEncoder, Step1XLoadModel, Step1XLoadVAE
from .lora import Step1XLoadLoRA
from .measure import Step1XMeasure
from .old_packs import replacements
from .old_packs.stand_ins import Step1XOldAllInOne, Step1XOldGenerate, Step1XOldLoader
from .photos.compare import Step1XCompare
from .photos.loaders import Step1XLoadMask, Step1XLoadPhoto
from .photos.saver import Step1XSavePhoto
from .release import Step1XLoadRelease
from .retouch.node import Step1XRetouch
from .running import wrapped
from .sam3 import Step1XLoadSAM3
from .score import Step1XAsk, Step1XBestOf, Step1XScore
from .think import Step1XThink
from .train import Step1XTrainLoRA

_NODES: list[type[io.ComfyNode]] = [
    Step1XLoadRelease,
    Step1XEditImage,
    Step1XRetouch,
    Step1XDraft,
    Step1XFinishDraft,
    Step1XLoadModel,
    Step1XLoadEncoder,
    Step1XLoadVAE,
    Step1XLoadLoRA,
    Step1XDownload,
    Step1XEncode,
    Step1XConnector,
    Step1XSampler,
    Step1XGuidance,
    Step1XScheduler,
    Step1XDecode,
    Step1XPrepare,
    Step1XRestore,
    Step1XLoadPhoto,
    Step1XLoadMask,
    Step1XLoadSAM3,
    Step1XSavePhoto,
    Step1XCompare,
    Step1XLoadFolder,
    Step1XPairInstructions,
    Step1XLoadJudge,
    Step1XEncoderAsJudge,
    Step1XDownloadJudge,
    Step1XScore,
    Step1XAsk,
    Step1XBestOf,
    Step1XThink,
    Step1XChoose,
    Step1XReflect,
    Step1XMeasure,
    Step1XAssess,
    Step1XTrainLoRA,
    Step1XOldLoader,
    Step1XOldGenerate,
    Step1XOldAllInOne,
]
_MAY_ASK: list[type[io.ComfyNode]] = [
    *(Step1XLoadRelease, Step1XOldLoader, Step1XOldAllInOne, Step1XLoadSAM3, Step1XLoadJudge),
    *(Step1XDownload, Step1XDownloadJudge, Step1XMeasure, Step1XAssess),
    *(Step1XScore, Step1XAsk, Step1XBestOf, Step1XThink, Step1XChoose, Step1XReflect),
]
NODES = [wrapped(node, may_ask=node in _MAY_ASK) for node in _NODES]


class Step1XExtension(ComfyExtension):
    async def on_load(self) -> None:
        comfy_model.register()
        proof.keep_verdicts_in(home() / "pass_checks")
        routes.serve()
        web_files.serve(Path(__file__).absolute().parent.parent)
        examples.provide()
        await replacements.register()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES
