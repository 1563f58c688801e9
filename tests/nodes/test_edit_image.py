"""Step1X Edit Image against the four nodes whose work it does."""

import numpy as np
import pytest
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.encoder import cache
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.imaging.photos.painting import orientation_of
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.pipeline import connect, stages
from step1x_edit.engine.releases import MINI
from step1x_edit.nodes.editing.edit_image import Step1XEditImage
from step1x_edit.workbench.client.graphs import node
from support.graphs import case_graph, mini_graph, pictures_of
from support.notices import shown
from support.photos import photo

SOURCE = photo("chelsea", (240, 160))
MASK = torch.zeros(1, 160, 240)
MASK[:, 40:110, 60:150] = 1


def in_one_node(graph):
    shared = graph["encode"]["inputs"] | {name: graph["decode"]["inputs"][name] for name in ("vae", "restore")}
    shared |= {name: graph["sampler"]["inputs"][name] for name in ("seed", "steps", "cfg", "denoise", "speed")}
    kept = {name: graph[name] for name in ("model", "encoder", "vae", "image", "mask") if name in graph}
    return kept | {"edit": node("Step1XEditImage", **shared), "result": node("PreviewImage", images=["edit", 0])}


@pytest.mark.parametrize("case", ["v1p0_plain", "v1p2_quoted"])
def test_it_gives_the_four_nodes_result_on_each_release(server, case):
    graph = case_graph(server, case, restore="off", size=64, steps=3)
    assert pictures_of(server, server.run(in_one_node(graph))) == pictures_of(server, server.run(graph))


def test_it_gives_their_result_with_a_mask_and_a_preset_and_shows_progress_and_previews(server):
    graph = mini_graph(server, SOURCE, speed="fast", steps=8, cfg=2.0, denoise=0.9, seed=5, negative="add fog")
    mask = server.upload(to_png(Image.fromarray(MASK[0].numpy() > 0).convert("RGB")))
    graph["mask"] = node("LoadImageMask", image=mask, channel="red")
    graph["encode"]["inputs"] |= {"mask": ["mask", 0], "mask_grow": 5, "mask_feather": 3, "mask_context": 1.0}
    events = []
    result = server.run(in_one_node(graph), lambda kind, data: events.append((kind, data)))
    assert pictures_of(server, result) == pictures_of(server, server.run(graph))
    assert ("edit", 8, 8) in [(data["node"], data["value"], data["max"]) for kind, data in events if kind == "progress"]
    assert "binary" in dict(events) and "inside the mask" in shown(result.outputs["edit"], "note")[0]


def test_the_defaults_are_the_releases_own(mini):
    image = to_tensor(SOURCE)[None]
    plain = Step1XEditImage.execute(*mini, image, "add fog").result[0]
    stages._recent.clear()
    named = Step1XEditImage.execute(*mini, image, "add fog", steps=MINI.steps, cfg=MINI.cfg, size=MINI.size).result[0]
    assert torch.equal(plain, named)


def test_strength_fades_the_edit_and_the_layer_gives_the_result(mini):
    image = to_tensor(SOURCE)[None]
    whole = Step1XEditImage.execute(*mini, image, "make it night", MASK, size=128).result[0]
    half, changed, layer, _ = Step1XEditImage.execute(
        *mini, image, "make it night", MASK, size=128, strength=0.5
    ).result
    assert (whole - image).abs().max() > 0.2 and torch.allclose(half, (whole + image) / 2, atol=2 / 255)
    assert torch.equal(half[changed == 0], image[changed == 0]) and 0 < (changed == 0).float().mean() < 1
    assert torch.allclose(torch.lerp(image, layer[..., :3], layer[..., 3:]), half, atol=2 / 255)


def test_only_the_stages_that_a_change_affects_run_again(mini, monkeypatch):
    ran = []
    for module, name in ((cache, "read_prompts"), (connect, "encode_pictures"), (stages, "sample")):
        module._recent.clear()
        own = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, own=own, n=name: ran.append(n) or own(*args))

    def run(model=mini[0], picture=SOURCE, instruction="make it night", **settings):
        ran.clear()
        Step1XEditImage.execute(model, *mini[1:], to_tensor(picture)[None], instruction, **{"size": 128} | settings)
        return ran

    assert run() == ["read_prompts", "encode_pictures", "sample"]
    assert run(strength=0.5, restore="whole") == []
    for change in ({"seed": 1}, {"steps": 3}, {"cfg": 2}, {"denoise": 0.5}, {"speed": "fast"}, {"mask": MASK}):
        assert run(**change) == ["sample"], change
    assert run(mask=MASK.flip(1)) == run(model=mini[0].clone()) == ["sample"]
    assert run(instruction="add fog") == ["read_prompts", "sample"]
    assert run(picture=photo("coffee", SOURCE.size)) == ["read_prompts", "encode_pictures", "sample"]


def test_bad_settings_are_named_and_an_empty_instruction_is_refused_before_anything_loads(server, mini):
    for name, value in (("size", 16), ("cfg", 0.5)):
        with pytest.raises(Step1XError, match=f"{name} is {value}. .* or to 0"):
            Step1XEditImage.execute(*mini, to_tensor(SOURCE)[None], "add fog", **{name: value})
    with pytest.raises(Step1XError, match=r"refused the workflow.*instruction is empty"):
        server.run(in_one_node(mini_graph(server, SOURCE, " ")))


def test_a_blackened_mask_region_is_warned_of_but_a_black_object_is_not(mini):
    def warnings(image, mask):
        output = Step1XEditImage.execute(*mini, image, "make it brighter", mask, size=128, steps=2)
        return [warning for warning in shown(output.ui, "warning") if "mask editor" in warning]

    blackened, inside = to_tensor(SOURCE)[None] * (1 - MASK[..., None]), torch.zeros_like(MASK)
    inside[:, 55:95, 80:130] = 1
    assert len(warnings(blackened, MASK)) == 1
    assert warnings(blackened, inside) == warnings(to_tensor(SOURCE)[None], MASK) == []


def test_load_photo_recognises_its_original_in_a_mostly_blackened_copy():
    painted = np.zeros((160, 240), bool)
    painted[:, :190] = True
    copy = Photo(np.dstack([np.asarray(SOURCE), np.full(painted.shape, 255, np.uint8)]) * ~painted[..., None])
    assert orientation_of(copy, Photo(np.asarray(SOURCE))) == 1
    assert orientation_of(copy, Photo(np.asarray(photo("coffee", SOURCE.size)))) is None
