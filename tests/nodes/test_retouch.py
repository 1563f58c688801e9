"""Step1X Retouch and its routes, on a real server."""

import numpy as np
import pytest
import requests
import tifffile

from step1x_edit import Step1XWarning, open_work
from step1x_edit.engine.imaging.files import from_png
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK
from support.graphs import from_editor_format, input_folder
from support.photo_files import deep, save_tiff
from support.photos import photo
from support.retouching import SIZE, flattened, layers_of

AREA = '{"strokes": [{"radius": 50, "points": [[150, 150], [200, 170]]}]}'
PRESSED = AREA.replace("{", '{"is_pressed": true, ', 1)
ELSEWHERE = '{"strokes": [{"radius": 50, "points": [[550, 350]]}]}'


class Retouching:
    def __init__(self, server, name, pixels):
        self.server, self.name, self.pixels = server, name, pixels
        save_tiff(input_folder(server) / name, pixels)
        schemas = server.request("GET", "/object_info").json()
        self.graph = from_editor_format(PACK / "workflows" / "step1x_retouch.json", schemas)
        self.inputs = {each["class_type"].removeprefix("Step1X"): each["inputs"] for each in self.graph.values()}
        self.inputs["LoadPhoto"] |= {"image": name, "original": name}

    def run(self, instruction="", panel="", release="mini", format="tiff", seed=0):
        self.inputs["LoadRelease"]["release"] = release
        self.inputs["Retouch"] |= {"instruction": instruction, "panel": panel, "size": 128, "steps": 2, "seed": seed}
        self.inputs["SavePhoto"] |= {"format": format, "subfolder": self.name}
        self.result = self.server.run(self.graph)
        return max((self.server.log.parent / "output" / self.name).iterdir(), key=lambda path: path.stat().st_mtime_ns)

    def act(self, do="look", **more):
        address = f"{self.server.url}/step1x_edit/retouch"
        return requests.post(address, json={"image": self.name, "do": do} | more).json()

    def keep(self, *given, **named):
        self.run(*given, **named)
        return self.act("keep", edit=self.act()["shown"])["edits"][-1]["id"]


@pytest.fixture
def retouching(server, request):
    pixels = deep(photo("coffee", SIZE))
    pixels[0, : len(request.node.name), 0] = list(request.node.name.encode())  # so that each test has its own work
    return Retouching(server, f"{request.node.name[5:40]}.tif", pixels)


def test_kept_edits_come_out_without_a_model_and_as_layers(retouching):
    first = retouching.keep("invert the colours", AREA)
    assert retouching.result.warnings == []
    retouching.act("fade", edit=first, strength=0.5)
    flat = tifffile.imread(retouching.run(release="v1.1"))  # whose files are not there
    assert np.array_equal(flat[:, 400:], retouching.pixels[:, 400:]) and not np.array_equal(flat, retouching.pixels)
    layered = retouching.run(format="psd")
    assert [each[0] for each in layers_of(layered)] == ["Original", "invert the colours"]
    assert np.abs(flattened(layered) * 65535 - flat).max() <= 1.01
    retouching.act("hide", edit=first)
    assert np.array_equal(tifffile.imread(retouching.run()), retouching.pixels)


def test_tries_can_be_flipped_and_the_same_run_adds_none(retouching):
    for seed in (0, 1, 0):
        retouching.run("invert the colours", PRESSED, seed=seed)
    state = retouching.act()
    first, second = (each["id"] for each in state["tries"])
    assert state["shown"] == first and retouching.act("show", edit=second)["shown"] == second
    assert retouching.act("delete", edit=second)["shown"] == first
    assert len(retouching.act("undo")["tries"]) == 2


def test_an_outdated_edit_runs_again_in_its_own_place(retouching):
    first, second = retouching.keep("invert the colours", AREA), retouching.keep("make it night", AREA)
    assert [each["isOutdated"] for each in retouching.act("hide", edit=first)["edits"]] == [False, True]
    retouching.act("fade", edit=second, strength=0.4)
    retouching.run(panel=f'{{"again": "{second}"}}')
    edits = retouching.act("keep", edit=retouching.act()["shown"])["edits"]
    assert [(each["strength"], each["isOutdated"]) for each in edits[1:]] == [(0.4, False)]


def test_run_does_not_repeat_a_try_that_was_kept_or_discarded(retouching):
    for verdict, kept in (("delete", 0), ("keep", 1)):
        retouching.run("invert the colours", PRESSED)
        retouching.act(verdict, edit=retouching.act()["shown"])
        saved = tifffile.imread(retouching.run("invert the colours", AREA))
        assert "no new try" in " ".join(retouching.result.notes)
        assert retouching.act()["tries"] == [] and np.array_equal(saved, retouching.pixels) != kept


def test_a_corrected_try_is_not_made_again_and_a_try_elsewhere_is_not_lost(retouching):
    retouching.run("invert the colours", ELSEWHERE)
    retouching.run("invert the colours", AREA)
    shown = retouching.act()["shown"]
    retouching.act("paint", edit=shown, stroke={"radius": 60, "points": [[250, 250]]})
    retouching.run("invert the colours", PRESSED)
    assert retouching.act()["shown"] == shown and len(retouching.act("keep", edit=shown)["tries"]) == 1


def test_what_python_saves_is_not_hidden_by_comfyuis_cache(retouching, server):
    retouching.keep("invert the colours", AREA)
    retouching.run()
    earlier = open_work(input_folder(server) / retouching.name)
    earlier.hide(0).save_work()
    assert np.array_equal(tifffile.imread(retouching.run()), retouching.pixels)
    retouching.keep("make it night", ELSEWHERE)
    with pytest.warns(Step1XWarning, match='lacks: "make it night"'):
        earlier.save_work()


def test_a_brushed_area_takes_the_place_of_the_mask_input(retouching):
    retouching.graph["all"] = node("SolidMask", value=1.0, width=SIZE[0], height=SIZE[1])
    retouching.inputs["Retouch"]["mask"] = ["all", 0]
    saved = tifffile.imread(retouching.run("invert the colours", AREA))
    assert np.array_equal(saved[:, 400:], retouching.pixels[:, 400:])
    retouching.run("invert the colours")
    assert "is the mask input" in " ".join(retouching.result.notes)


def test_other_nodes_get_the_picture_that_the_panel_shows(retouching, server):
    key = next(key for key, each in retouching.graph.items() if each["class_type"] == "Step1XRetouch")
    retouching.graph["stock"] = node("PreviewImage", images=[key, 0])
    retouching.run("invert the colours", AREA)
    stock = from_png(server.fetch(retouching.result.outputs["stock"]["images"][0]))
    query = {"image": retouching.name, "side": "after", "right": SIZE[0], "bottom": SIZE[1]}
    shown = from_png(server.request("GET", "/step1x_edit/retouch", params=query).content)
    assert np.abs(np.asarray(stock, int) - np.asarray(shown)).max() <= 1


def test_a_request_reaches_only_the_work_on_a_photo_in_comfyuis_folders(retouching, tmp_path):
    kept = retouching.keep("invert the colours", AREA)
    outside = save_tiff(tmp_path / "outside.tif", retouching.pixels)
    for image in (str(outside), f"../../../../../../..{outside}", retouching.act()["work"]):
        assert list(retouching.act(image=image)) == ["error"]
    assert "no longer there" in str(retouching.act("delete", edit="../retouch")["error"])
    assert "error" in retouching.act("fade", edit=kept, strength=2)
