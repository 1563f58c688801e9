"""The workflow for Krita AI Diffusion. It is in API format, because the plugin misreads switches in the editor's."""

from step1x_edit.engine.hub.catalogue import DEFAULT_RELEASE
from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import node


def krita_workflow() -> Graph:
    parts = {name: ["3", slot] for slot, name in enumerate(("model", "clip", "vae"))}
    from_krita = {"image": ["1", 0], "seed": ["1", 3], "instruction": ["4", 0], "mask": ["6", 0]}
    return {
        "1": node("ETN_KritaCanvas"),
        "2": node("ETN_KritaSelection", context="entire image", padding=0),
        "3": node("Step1XLoadRelease", release=DEFAULT_RELEASE),
        "4": node("ETN_Parameter", name="Instruction", type="prompt (positive)", default=""),
        # Without a selection Krita's mask is white, and an empty one is what lets restoring find the change.
        "5": node("SolidMask", value=0.0, width=64, height=64),
        "6": node("ComfySwitchNode", switch=["2", 1], on_false=["5", 0], on_true=["2", 0]),
        "7": node("Step1XEditImage", **parts, **from_krita),
        "8": node(
            "ETN_KritaOutput",
            **{"images": ["7", 2], "x": ["2", 2], "y": ["2", 3], "name": ["4", 0]},
            batch_mode="default",
            resize_canvas=False,
        ),
    }
