"""The speed turbo and its drafts, in a real server and from the command line."""

import io
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image

from step1x_edit.engine import redraw
from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.common.recent import Recent
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.imaging.filters import blurred
from step1x_edit.engine.imaging.restoring import planning
from step1x_edit.engine.imaging.tensors import from_array, to_tensor
from step1x_edit.engine.releases import BUILT_IN, MINI_SCENES
from step1x_edit.engine.turbo import drafting, refining
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.nodes.editing.drafts import Step1XDraft
from step1x_edit.nodes.editing.edit_image import Step1XEditImage
from step1x_edit.workbench.client.graphs import Choosing, Models, node
from support import parity
from support.browser import chromium, screenshot
from support.graphs import case_graph, clients_graph, pictures_of
from support.judges import likes_bright, rating
from support.notices import shown
from support.photos import photo, psnr
from support.published import MARKUP
from support.redraw import disc, grainy
from support.tools import from_tools

make_case = from_tools("miniature.scenes.cases").make_case
ONE_OF_TWO, ADDING = make_case("left_yellow", 42), make_case("add_white", 502)
SETTINGS = EditOptions(steps=MINI_SCENES.steps, cfg=MINI_SCENES.cfg, size=MINI_SCENES.size, speed="turbo")


def scene_graph(server, case, image=None, choosing=None, **settings):
    image = image or server.upload(to_png(Image.fromarray(case.photo())))
    return clients_graph(
        Models("mini-scenes", "mini", "mini"), image, case.instruction, replace(SETTINGS, **settings), choosing
    )


def result_of(server, graph):
    result = server.run(graph)
    return np.asarray(pictures_of(server, result)[0]), result.notes


@pytest.fixture
def scenes(mini):
    return load_model(BUILT_IN["mini-scenes"].model_file), *mini[1:]


@pytest.mark.sweep
def test_a_small_object_in_24_megapixels_is_edited_as_well_as_by_exact_and_the_rest_is_untouched(server):
    case = make_case("left_yellow", 44, is_small=True, size=(4900, 4900))
    Image.fromarray(source := case.photo()).save(file := io.BytesIO(), "PNG", compress_level=0)
    name = server.upload(file.getvalue())
    (ball,) = set(case.edited.balls) - set(case.scene.balls)
    # Exact also keeps some of the test codec's ringing around the other balls, so only its edit is checked.
    exact = case.check(result_of(server, scene_graph(server, case, name, speed="exact"))[0])
    assert exact.is_done and exact.is_sharp
    edited, notes = result_of(server, scene_graph(server, case, name))
    assert edited.shape == source.shape and case.check(edited).passes
    changed = np.argwhere((edited != source).any(-1))
    # The area that is drawn again reaches about two of the model's tokens, of 306 pixels each here, from the ball.
    assert np.hypot(*(changed - (ball.y * 4900, ball.x * 4900)).T).max() < 612 and len(changed) < 0.03 * 24e6
    assert any("in one crop" in note for note in notes)


@pytest.mark.sweep
def test_the_draft_is_shown_and_cancel_works_in_each_stage(server):
    events = []
    server.run(scene_graph(server, ONE_OF_TWO, seed=1), lambda kind, data: events.append((kind, data)))
    images = [
        Image.open(io.BytesIO(d["bytes"][d["bytes"].index(b"\xff\xd8") :])) for kind, d in events if kind == "binary"
    ]
    assert [image.size for image in images].count((1024, 1024)) == 1  # the steps' own previews are smaller
    # These are the lengths of the draft's progress bar, the draft's preview, and the refining's.
    for seed, total in enumerate((72, 1, 22), 2):

        def cancel(kind, data, total=total):
            if kind == "progress" and data["node"] == "edit" and data["max"] == total:
                server.cancel(data["prompt_id"])

        with pytest.raises(Step1XError, match="cancelled"):
            server.run(scene_graph(server, ONE_OF_TWO, seed=seed, steps=200), cancel)
    assert ONE_OF_TWO.check(result_of(server, scene_graph(server, ONE_OF_TWO, seed=4))[0]).passes


@pytest.mark.sweep
def test_picking_finishes_the_previewed_draft_without_drafting_again(server):
    graph = scene_graph(server, ADDING, seed=7)
    inputs = {name: value for name, value in graph["edit"]["inputs"].items() if name not in ("speed", "strength")}
    picking = graph | {
        "draft": node("Step1XDraft", **inputs, tries=2),
        "seen": node("PreviewImage", images=["draft", 1]),
    }
    picking["edit"] = node("Step1XFinishDraft", drafts=["draft", 0], pick=0)
    first = server.run(picking)
    assert "result" not in first.outputs and "Set pick" in shown(first.outputs["edit"], "note")[0]
    picking["edit"]["inputs"]["pick"], ran = 2, []
    second = server.run(picking, lambda kind, data: kind == "executing" and ran.append(data["node"]))
    assert "draft" not in ran and "edit" in ran
    (finished,) = pictures_of(server, second)
    other, picked = (psnr(finished.resize((256, 256)), draft) for draft in pictures_of(server, first, "seen"))
    assert picked > other + 6
    assert np.array_equal(finished, result_of(server, scene_graph(server, ADDING, seed=8))[0])
    picking["edit"]["inputs"]["pick"] = 3
    with pytest.raises(Step1XError, match="There is no draft 3"):
        server.run(picking)


@pytest.mark.sweep
def test_best_of_judges_drafts_and_finishes_only_the_winner_and_reflect_takes_turbo_too(server, endpoint):
    def centre(picture):
        return np.argwhere(np.asarray(picture).min(-1) > 225).mean(axis=0) / picture.size[::-1]

    endpoint.answer = lambda call: (
        rating(round(10 * centre(call.pictures[-1])[1], 2), 10) if call.kind == "sc" else likes_bright(call)
    )
    result = server.run(scene_graph(server, ADDING, choosing=Choosing("loopback", 3, rubric="builtin")))
    *others, rightmost = sorted(centre(call.pictures[-1])[1] for call in endpoint.calls if call.kind == "sc")
    finished = centre(pictures_of(server, result)[0])[1]  # in a crop, the test model draws a ball at its usual size
    assert abs(finished - rightmost) < 0.1 and rightmost > others[-1] + 0.2
    assert sum("of the work of 3 exact edits" in note for note in result.notes) == 1
    endpoint.answer = likes_bright
    result = server.run(scene_graph(server, ONE_OF_TWO, choosing=Choosing("loopback", rounds=1, rubric="builtin")))
    assert any("Turbo refined" in note for note in result.notes)


@pytest.mark.sweep
def test_a_new_strength_samples_nothing_again_and_a_batch_takes_a_way_for_each_image(scenes, monkeypatch):
    image = from_array(ONE_OF_TWO.photo())[None]
    whole = Step1XEditImage.execute(*scenes, image, ONE_OF_TWO.instruction, speed="turbo").result[0]
    with monkeypatch.context() as patched:
        for module in (drafting, refining):
            patched.setattr(module, "sample_steps", None)
        half = Step1XEditImage.execute(*scenes, image, ONE_OF_TWO.instruction, speed="turbo", strength=0.5).result[0]
    assert (half - (image + whole) / 2).abs().max() < 2 / 255
    without_yellow = from_array(replace(ONE_OF_TWO, scene=replace(ONE_OF_TWO.scene, balls=())).photo())[None]
    both = Step1XEditImage.execute(*scenes, torch.cat([image, without_yellow]), ONE_OF_TWO.instruction, speed="turbo")
    assert both.result[0][:1].equal(whole)
    assert "Image 2: Turbo made the edit again at full size, because the draft changed nothing" in str(both.ui)


@pytest.mark.sweep
def test_with_a_mask_only_its_area_changes_and_keeps_the_photos_detail(mini):
    image, mask = to_tensor(photo("chelsea", (900, 600)))[None], torch.zeros(1, 600, 900)
    mask[:, 200:400, 300:600] = 1
    turbo, exact = (
        Step1XEditImage.execute(
            *mini, image, "make it black and white", mask, speed=speed, size=256, mask_feather=0
        ).result[0]
        for speed in ("turbo", "exact")
    )
    assert turbo[mask == 0].equal(image[mask == 0]) and psnr(turbo[mask == 1], exact[mask == 1], 1) > 30


@pytest.mark.sweep
def test_a_grey_mask_counts_once_and_a_new_grey_is_not_taken_from_the_cache(mini):
    image, mask = to_tensor(photo("chelsea", (450, 300)))[None], torch.zeros(1, 300, 450)
    mask[:, 80:220, 120:220] = 1
    for grey in (0.3, 0.6):
        mask[:, 80:220, 220:330] = grey
        turbo, exact = (
            Step1XEditImage.execute(
                *mini, image, "make it black and white", mask, speed=speed, size=256, mask_feather=0, mask_grow=0
            ).result[0]
            for speed in ("turbo", "exact")
        )
        assert psnr(turbo[mask == grey], exact[mask == grey], 1) > 40


def test_a_change_of_tone_keeps_the_16_bits_of_a_small_photo(mini):
    pixels = to_tensor(photo("chelsea", (300, 200)))
    image = (0.99 * pixels + torch.rand(pixels.shape, generator=torch.manual_seed(0)) / 255)[None]
    result = Step1XEditImage.execute(*mini, image, "make it black and white", speed="turbo", size=256).result[0]
    assert len(result.unique()) > 10_000


@pytest.mark.sweep
def test_the_images_of_a_batch_have_their_own_seeds(scenes):
    images = from_array(ADDING.photo())[None].repeat(2, 1, 1, 1)
    both = Step1XEditImage.execute(*scenes, images, ADDING.instruction, seed=7, speed="turbo").result[0]
    second = Step1XEditImage.execute(*scenes, images[:1], ADDING.instruction, seed=8, speed="turbo").result[0]
    assert both[1:].equal(second) and not both[:1].equal(second)


def test_denoise_0_is_made_at_speed_exact_and_has_no_drafts(mini):
    image = to_tensor(photo("chelsea", (150, 100)))[None]
    made = Step1XEditImage.execute(*mini, image, "make it black and white", speed="turbo", size=128, denoise=0.0)
    assert psnr(made.result[0], image, 1) > 25 and "needs a denoise above 0" in str(made.ui)
    with pytest.raises(Step1XError, match="needs a denoise above 0"):
        Step1XDraft.execute(
            2, image=image, instruction="make it black and white", model=mini[0], clip=mini[1], vae=mini[2], denoise=0.0
        )


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["v1p0_plain", "v1p2_quoted"])
def test_it_runs_on_the_real_architecture_and_a_size_too_small_to_draft_is_said(server, name):
    graph = case_graph(server, name, speed="exact", restore="whole")
    settings = EditOptions(
        steps=2, size=128, speed="turbo", restore="whole", preamble=graph["encode"]["inputs"]["preamble"]
    )
    models = Models(parity.file_name(parity.CASES[name]["version"]), "qwen.safetensors", "ae.safetensors")
    result = server.run(clients_graph(models, graph["image"]["inputs"]["image"], "add a hat", settings))
    assert any("refined the whole draft" in note for note in result.notes)
    result = server.run(
        clients_graph(models, graph["image"]["inputs"]["image"], "add a hat", replace(settings, size=64))
    )
    assert any("was made at speed exact" in warning for warning in result.warnings)


@pytest.mark.sweep
def test_the_commands_take_turbo_and_compare_every_speed_on_a_page(step1x, server, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    Image.fromarray(ONE_OF_TWO.photo()).save(photos / "a <b>.png")
    (photos / "broken.png").write_text(MARKUP)
    model = ["--model", "mini-scenes", "--server", server.url]
    command = [
        "edit",
        photos / "a <b>.png",
        ONE_OF_TWO.instruction,
        "-o",
        tmp_path / "out.png",
        "--speed",
        "turbo",
        *model,
    ]
    step1x(*command)
    assert ONE_OF_TWO.check(np.asarray(Image.open(tmp_path / "out.png"))).passes
    assert "--save-latent" in step1x(*command, "--save-latent", tmp_path / "x.latent", status=1)
    command = ["compare", photos, ONE_OF_TWO.instruction, "-o", tmp_path / "page", *model]
    assert "1 of 2 images failed" in step1x(*command, status=1)
    assert str(photos) not in (tmp_path / "page" / "index.html").read_text()
    assert {file.parent.name for file in (tmp_path / "page").glob("*/*.png")} == {"exact", "balanced", "fast", "turbo"}
    assert "not an empty folder" in step1x(*command, status=1)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto((tmp_path / "page" / "index.html").as_uri())
        screenshot(page, "compare", full_page=True)
        assert "a <b>.png" in page.inner_text("body") and "dB" in page.inner_text("body")
        assert page.locator("img").evaluate_all("all => all.filter(image => image.naturalWidth).length") == 10


@pytest.mark.sweep
def test_a_change_that_cannot_be_carried_over_after_all_is_drawn(scenes, monkeypatch):
    case = make_case("darker", 3)
    image = from_array(case.photo())[None]
    assert "nothing to redraw" in str(Step1XEditImage.execute(*scenes, image, case.instruction, speed="turbo").ui)
    # The draft is cached, so only the last step declines.
    monkeypatch.setattr(planning, "with_detail_all_over", lambda *_: None)
    monkeypatch.setattr("step1x_edit.engine.pipeline.results._recent", Recent(0, lambda _: 1))
    said = str(Step1XEditImage.execute(*scenes, image, case.instruction, speed="turbo").ui)
    assert "Turbo refined the whole draft" in said and "nothing to redraw" not in said


@pytest.mark.sweep
def test_a_masked_change_of_tone_keeps_the_photos_detail(mini):
    source = grainy(np.array(photo("coffee", (1200, 900))), 4)
    area = disc(source, 0.5, 0.5, 0.12)
    inputs = {"mask": torch.from_numpy(area).float()[None], "speed": "turbo"}
    made = (
        Step1XEditImage.execute(*mini, from_array(source)[None], "make it darker", **inputs).result[0][0].numpy() * 255
    )
    ours, theirs = ((each - blurred(each, 1))[area] for each in (made, source.astype(np.float32)))
    assert (ours * theirs).sum() / (theirs**2).sum() > 0.8 * made[area].mean() / source[area].mean()


@pytest.mark.sweep
def test_redraw_sharpens_a_changed_part_of_a_large_photo_and_changes_nothing_else(scenes, monkeypatch):
    image = from_array(ONE_OF_TWO.photo())[None]
    edit = partial(Step1XEditImage.execute, *scenes, image, ONE_OF_TWO.instruction, speed="turbo")
    (plain, changed), made = edit().result[:2], edit(redraw=True)
    sharper = made.result[0]
    assert "2.0 times the resolution" in str(made.ui) and sharper[changed == 0].equal(image[changed == 0])
    before, after = (
        each.diff(dim=2).abs()[changed[:, :, 1:] > 0].flatten().topk(300).values.mean() for each in (plain, sharper)
    )
    assert after > 1.2 * before and ONE_OF_TWO.check(sharper[0].numpy()).passes
    monkeypatch.setattr(refining, "sample_steps", None)
    assert (edit(redraw=True, strength=0.5).result[0] - (image + sharper) / 2).abs().max() < 2 / 255


@pytest.mark.sweep
def test_a_close_up_that_loses_the_object_is_not_used(scenes, monkeypatch):
    edit = partial(
        Step1XEditImage.execute, *scenes, from_array(ADDING.photo())[None], ADDING.instruction, seed=7, speed="turbo"
    )
    monkeypatch.setattr(redraw, "refine", lambda job, source, *_: source)
    made = edit(redraw=True)
    assert "showed something else" in str(made.ui) and made.result[0].equal(edit().result[0])
