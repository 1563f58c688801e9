"""Step1X Edit Image: the whole edit in one node."""

from typing import Any

from comfy_api.latest import io

from ...engine.common.options import EditOptions
from ...engine.edit import edit
from .. import inputs
from ..common import CATEGORY
from ..photos.skipping import skipping_in_a_folder
from ..widgets import with_options
from .whole import EditingNode, main_inputs, output_of, outputs


class Step1XEditImage(EditingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XEditImage",
            display_name="Step1X Edit Image",
            category=CATEGORY,
            description="Edits your image as the instruction says, and gives it back at its full size with the rest "
            "unchanged. It does the work of Step1X Encode Instruction, Connector, Sampler and Decode.",
            has_intermediate_output=True,
            inputs=[*main_inputs("The image to edit, or a batch of images."), inputs.mask()],
            outputs=outputs(),
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, EditOptions.options())

    @classmethod
    @skipping_in_a_folder
    def execute(cls, *given: Any, **named: Any) -> io.NodeOutput:
        return output_of(edit(cls.job(*given, **named)))
