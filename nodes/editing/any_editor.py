"""Step1X Prepare and Step1X Restore, which go before and after any other editing model."""

from dataclasses import replace
from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ...engine.common.options import EDGE_OPTIONS, MASK_OPTIONS, RESTORING_OPTIONS, EditOptions
from ...engine.pipeline.inputs import check_images, selections_for
from ...engine.pipeline.prepare import Crops, prepare
from ...engine.pipeline.results import restore_batch
from .. import inputs
from ..common import CATEGORY
from ..photos.upstream import check_loaders
from ..widgets import widget, with_options

CropType = io.Custom("STEP1X_CROP")


class Step1XPrepare(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XPrepare",
            display_name="Step1X Prepare",
            category=CATEGORY,
            description="Gets your photo ready for any editing model, such as Qwen-Image-Edit or FLUX.2. It gives the "
            "photo, or the crop around your mask, at a size that the model takes. Step1X Restore puts the result back.",
            has_intermediate_output=True,
            inputs=[
                io.Image.Input("image", tooltip="The image to edit, or a batch of images."),
                inputs.mask(),
                io.Float.Input(
                    "megapixels",
                    default=1.0,
                    min=0.05,
                    max=4.0,
                    step=0.05,
                    tooltip="The size that the editing model works at. Most are trained at 1, which is 1024 x 1024.",
                ),
                io.Int.Input(
                    "multiple",
                    default=32,
                    min=1,
                    max=128,
                    advanced=True,
                    tooltip="The width and the height are multiples of this, so that the model need not crop or "
                    "scale the image again. 32 suits Qwen-Image-Edit and FLUX.2.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    display_name="image", tooltip="Connect it to the editing model, with no scaling node in between."
                ),
                io.Mask.Output(
                    display_name="mask",
                    tooltip="Your mask for this image, for a model that takes one. Without a mask, it is all white.",
                ),
                CropType.Output(display_name="crop", tooltip="Connect it to crop on Step1X Restore."),
                io.Int.Output(display_name="width", tooltip="The width of the prepared image."),
                io.Int.Output(display_name="height", tooltip="The height of the prepared image."),
            ],
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, [*MASK_OPTIONS, "require_mask"])

    @classmethod
    def execute(
        cls, image: Tensor, megapixels: float, multiple: int, mask: Tensor | None = None, **widgets: Any
    ) -> io.NodeOutput:
        check_loaders(cls, "image")
        images, masks, crops = prepare(image, mask, EditOptions.of(widgets), megapixels, multiple)
        return io.NodeOutput(images, masks, crops, images.shape[2], images.shape[1])


class Step1XRestore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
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
                widget("restore", advanced=None),
                widget("strength"),
                io.String.Input(
                    "instruction",
                    default="",
                    optional=True,
                    tooltip="What the editor was asked to do, if you know. It helps to tell a wanted change of colour "
                    "from an unwanted one, and a wanted blur from lost detail.",
                ),
                widget(
                    "fill_transparent",
                    tooltip="Turn this on if the editor filled the transparent parts of the original. When it is "
                    "off, they stay transparent.",
                ),
                CropType.Input(
                    "crop", optional=True, tooltip="Connect Step1X Prepare, if the editor got its image from there."
                ),
                io.Mask.Input(
                    "mask",
                    optional=True,
                    tooltip="Connect a mask to keep the edit only in the painted area. If you use Step1X Prepare, "
                    "connect the mask there instead.",
                ),
            ],
            outputs=inputs.result_outputs(),
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, [*EDGE_OPTIONS, *RESTORING_OPTIONS])

    @classmethod
    def execute(
        cls,
        source: Tensor,
        edited: Tensor,
        instruction: str = "",
        crop: Crops | None = None,
        mask: Tensor | None = None,
        **widgets: Any,
    ) -> io.NodeOutput:
        check_images(source)
        check_images(edited, "edited")
        check_loaders(cls, "source", "edited")
        options = EditOptions.of(widgets)
        selections = selections_for(source, mask, replace(options, fill_transparent=False), crops=False)
        if crop and any(selections):
            raise Step1XError(Notice("restore.crop_and_mask"))
        selections = crop.selections_in(source) if crop else selections
        made = restore_batch(source, edited, options, instruction, selections, may_be_reframed=True)
        return io.NodeOutput(made.images, made.masks, made.layers)
