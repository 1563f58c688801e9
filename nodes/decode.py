"""Step1X Decode and Step1X Restore, which blend an edit back into the original image."""

from collections.abc import Sequence

import comfy.sd
from comfy_api.latest import io
from torch import Tensor

from ..engine.imaging.restore import Finishing
from ..engine.pipeline.decode import decode
from ..engine.pipeline.encode import EncodedEdit
from ..engine.pipeline.inputs import check_images
from ..engine.pipeline.results import Results, layers_of, restore_batch
from ..engine.sampling.sample import Latent
from . import inputs
from .common import CATEGORY, Edit, messages
from .photos.upstream import check_loaders


def _outputs() -> list[io.Output]:
    return [inputs.image_output(), inputs.changed_output(), inputs.layer_output()]


def _wrapped(sources: Tensor | None, results: Results, warnings: Sequence[str] = ()) -> io.NodeOutput:
    layers = layers_of(sources, results)
    return io.NodeOutput(
        results.images, results.masks, layers, ui=messages([*warnings, *results.warnings], results.notes)
    )


class Step1XDecode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDecode",
            display_name="Step1X Decode",
            category=CATEGORY,
            description="Turns the sampler's result into an image and blends the edited part back into your "
            "original, so the rest keeps its full resolution. Use it in place of VAE Decode.",
            has_intermediate_output=True,
            inputs=[
                io.Latent.Input("latent", tooltip="Connect the output of Step1X Sampler, or of any other sampler."),
                io.Vae.Input("vae", tooltip="Connect the same VAE as for Step1X Connector."),
                Edit.Input(
                    "edit",
                    tooltip="Connect the edit output of Step1X Encode Instruction. It carries your original image and "
                    "mask to this node.",
                ),
                inputs.restore(),
                inputs.strength(),
            ],
            outputs=_outputs(),
        )

    @classmethod
    def execute(
        cls, latent: Latent, vae: comfy.sd.VAE, edit: EncodedEdit, restore: str = "auto", strength: float = 1.0
    ) -> io.NodeOutput:
        return _wrapped(edit.source, decode(latent["samples"], vae, edit, restore, strength))


class Step1XRestore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XRestore",
            display_name="Step1X Restore",
            category=CATEGORY,
            description="Cleans up an edit made by any model. It lines the result up with the original, removes "
            "unwanted colour shifts, and takes everything that was not edited from the original.",
            has_intermediate_output=True,
            inputs=[
                io.Image.Input("source", tooltip="The original image, before the edit."),
                io.Image.Input(
                    "edited",
                    tooltip="The image after the edit. It can have any resolution. If the editor cropped it, it is "
                    "put back in its place.",
                ),
                inputs.restore(),
                inputs.strength(),
                io.String.Input(
                    "instruction",
                    default="",
                    optional=True,
                    tooltip="What the editor was asked to do, if you know. It helps to tell a wanted change of colour "
                    "from an unwanted one, and a wanted blur from lost detail.",
                ),
                inputs.fill_transparent(
                    "Turn this on if the editor filled the transparent parts of the original. When it is off, they "
                    "stay transparent."
                ),
            ],
            outputs=_outputs(),
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def execute(
        cls,
        source: Tensor,
        edited: Tensor,
        restore: str = "auto",
        strength: float = 1.0,
        instruction: str = "",
        fill_transparent: bool = False,
    ) -> io.NodeOutput:
        check_images(source)
        check_images(edited, "edited")
        finishing = Finishing(instruction, strength, may_be_reframed=True, fill_transparent=fill_transparent)
        results = restore_batch(source, edited, restore, finishing=finishing)
        return _wrapped(source, results, check_loaders(cls, "source", "edited"))
